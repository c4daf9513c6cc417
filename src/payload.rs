//! A Lambda payload that cannot fail to deserialize: the runtime would report a crash, where the protocol wants an event.

use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

pub struct Payload(Option<Box<RawValue>>);

impl Payload {
    /// Empty, if the payload was not JSON.
    pub fn text(&self) -> &str {
        self.0.as_deref().map_or("", RawValue::get)
    }
}

impl<'de> Deserialize<'de> for Payload {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(Box::<RawValue>::deserialize(deserializer).ok()))
    }
}
