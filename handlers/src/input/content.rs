//! Declared content: the bytes to store, and what counts as the same.

use serde_json::Value;

use super::model::{Format, Model};
use crate::digest::sha256;

pub struct Content {
    pub text: String,
    pub format: Format,
    /// What SSM reports as the `Hash` of `text`.
    pub hash: String,
    /// An object is compared by meaning. Equal objects render to equal text, so the object itself is not kept.
    pub is_object: bool,
}

impl Content {
    /// Nothing, if the model has no content of a usable type.
    pub fn of(model: &Model) -> Result<Option<Self>, String> {
        let Some(declared) = &model.content else { return Ok(None) };
        let format = model.document_format.unwrap_or_else(|| default_format(model.document_type(), declared));
        let text = match declared {
            Value::String(text) => text.clone(),
            Value::Object(_) => render(declared, format)?,
            _ => return Ok(None),
        };
        Ok(Some(Self { hash: hex::encode(sha256(&text)), text, format, is_object: declared.is_object() }))
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        self.format == other.format && if other.is_object { self.text == other.text } else { self.is(&other.text) }
    }

    /// Whether `text`, in this content's format, is this content.
    pub fn is(&self, text: &str) -> bool {
        let renders_alike = |object| render(&object, self.format).is_ok_and(|rendered| rendered == self.text);
        self.text == text || (self.is_object && parse_object(text, self.format).is_some_and(renders_alike))
    }
}

fn render(object: &Value, format: Format) -> Result<String, &'static str> {
    match format {
        Format::Json => Ok(object.to_string()),
        Format::Yaml => serde_saphyr::to_string(object).or(Err("/Content: it cannot be written as YAML; use a string")),
        Format::Text => Err("/Content: TEXT content must be a string"),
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
