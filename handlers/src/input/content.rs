//! Declared content: the bytes to store, and what counts as the same.

use serde_json::Value;

use super::model::{Format, Model};
use crate::digest::sha256;

pub struct Content {
    pub text: String,
    pub format: Format,
    /// What SSM reports as the `Hash` of `text`.
    pub hash: String,
    /// Present if it was declared as an object, which is compared by meaning.
    object: Option<Value>,
}

impl Content {
    /// Nothing, if the model has no content of a usable type.
    pub fn of(model: &Model) -> Result<Option<Self>, String> {
        let Some(declared) = &model.content else { return Ok(None) };
        let format = model.document_format.unwrap_or_else(|| default_format(model.document_type(), declared));
        let text = match (declared, format) {
            (Value::String(text), _) => text.clone(),
            (Value::Object(_), Format::Json) => declared.to_string(),
            (Value::Object(_), Format::Yaml) => serde_saphyr::to_string(declared)
                .map_err(|_| "/Content: the object cannot be written as YAML; give it as a string")?,
            (Value::Object(_), Format::Text) => return Err("/Content: TEXT content must be a string".into()),
            _ => return Ok(None),
        };
        let object = declared.is_object().then(|| declared.clone());
        Ok(Some(Self { hash: hex::encode(sha256(&text)), text, format, object }))
    }

    pub fn is_object(&self) -> bool {
        self.object.is_some()
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        let both_objects = self.is_object() && other.is_object();
        self.format == other.format && if both_objects { self.object == other.object } else { self.is(&other.text) }
    }

    /// Whether `text`, in this content's format, is this content.
    pub fn is(&self, text: &str) -> bool {
        self.text == text || (self.is_object() && self.object == parse_object(text, self.format))
    }
}

pub fn default_format(document_type: &str, content: &Value) -> Format {
    match content.as_str() {
        _ if document_type == "ChangeCalendar" => Format::Text,
        Some(text) if !text.trim_start_matches('\u{feff}').trim_start().starts_with('{') => Format::Yaml,
        _ => Format::Json,
    }
}

pub fn parse_object(text: &str, format: Format) -> Option<Value> {
    match format {
        Format::Json => serde_json::from_str(text).ok(),
        Format::Yaml => serde_saphyr::from_str(text).ok(),
        Format::Text => None,
    }
    .filter(Value::is_object)
}
