//! The properties in a request.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::Properties;

/// Kept as text, which takes a tenth of the memory of a tree. And so one property that cannot be read does not spoil
/// the request: the rollback of its refusal brings it again.
#[derive(Default, Deserialize)]
pub struct Given(BTreeMap<String, Box<RawValue>>);

impl Given {
    /// Null stands in for a value that is unreadable.
    pub fn get(&self, name: &str) -> Option<Value> {
        self.0.get(name).map(|raw| serde_json::from_str(raw.get()).unwrap_or_default())
    }

    /// Every property, and the error of each that is unreadable, such as one that is nested too deeply for the parser.
    pub fn read(&self) -> (Properties, Vec<(&str, serde_json::Error)>) {
        let (mut properties, mut errors) = (Properties::new(), vec![]);
        for (name, raw) in &self.0 {
            let value = serde_json::from_str(raw.get()).map_err(|error| errors.push((name.as_str(), error)));
            properties.insert(name.clone(), value.unwrap_or_default());
        }
        (properties, errors)
    }
}
