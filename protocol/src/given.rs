//! The properties in a request.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::Properties;

/// One property that cannot be read does not spoil the request: the rollback of its refusal brings it again.
#[derive(Default)]
pub struct Given {
    /// Null stands in for each value that is unreadable.
    pub values: Properties,
    /// Such as one that is nested too deeply for the parser.
    pub unreadable: BTreeMap<String, serde_json::Error>,
}

impl<'de> Deserialize<'de> for Given {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut given = Self::default();
        for (name, raw) in BTreeMap::<String, &RawValue>::deserialize(deserializer)? {
            let value = serde_json::from_str(raw.get()).unwrap_or_else(|error| {
                given.unreadable.insert(name.clone(), error);
                Value::Null
            });
            given.values.insert(name, value);
        }
        Ok(given)
    }
}
