//! Content that is given as an object. Each error continues "/Content: ".

use grammar::Doubt;
use serde_json::{Number, Value};

use super::BYTE_ORDER_MARK;
use crate::failure::some_of;
use crate::input::model::Format;

/// Real documents stay under 20, and YAML readers give up at 50 or 64.
const NESTING_LIMIT: usize = 50;

pub fn too_deep() -> String {
    format!("it is nested more than {NESTING_LIMIT} levels deep, which is this type's limit")
}

fn is_deeper_than(value: &Value, levels: usize) -> bool {
    match value {
        Value::Array(_) | Value::Object(_) if levels == 0 => true,
        Value::Array(items) => items.iter().any(|item| is_deeper_than(item, levels - 1)),
        Value::Object(members) => members.values().any(|member| is_deeper_than(member, levels - 1)),
        _ => false,
    }
}

/// Gives whether the object may have been stringified.
pub fn restore(document_type: &str, object: &mut Value) -> Result<bool, String> {
    if is_deeper_than(object, NESTING_LIMIT) {
        return Err(too_deep());
    }
    let restored = grammar::restore(document_type, object);
    let (mut types, mut digits) = (vec![], vec![]);
    for doubt in restored.doubts {
        match doubt {
            Doubt::Type(pointer) => types.push(format!("/Content{pointer}")),
            Doubt::Digits(pointer) => digits.push(format!("/Content{pointer}")),
        }
    }
    // The paths come last, because a long message loses its end.
    let causes = [
        (
            "a stack turns booleans and numbers into strings, and nothing says which type these values had, so pass \
            Content as a string (`Content: |`, or `Content: !Sub |`), which keeps every type",
            types,
        ),
        ("write these numbers in plain decimal, with no leading zero or plus sign and within 64 bits", digits),
    ];
    let faults = causes.into_iter().filter(|(_, paths)| !paths.is_empty());
    let faults: Vec<_> = faults.map(|(cause, paths)| format!("{cause}: {}", some_of(paths))).collect();
    if faults.is_empty() { Ok(restored.was_stringified) } else { Err(faults.join("; and ")) }
}

pub fn render(object: &Value, format: Format) -> Result<String, &'static str> {
    match format {
        Format::Json => Ok(object.to_string()),
        Format::Yaml => serde_saphyr::to_string(object).or(Err("it cannot be written as YAML; use a string")),
        Format::Text => Err("TEXT content must be a string"),
    }
}

pub fn parse_object(text: &str, format: Format) -> Option<Value> {
    let text = text.trim_start_matches(BYTE_ORDER_MARK);
    match format {
        Format::Json => serde_json::from_str(text).ok(),
        Format::Yaml => serde_saphyr::from_str(text).ok(),
        Format::Text => None,
    }
    .filter(Value::is_object)
}

/// Where the grammar keeps `"60"` as text, a stack's template may have had `60`. Another tool will have stored that.
pub fn means_the_same(declared: &Value, live: &Value, was_stringified: bool) -> bool {
    let same = |(declared, live)| means_the_same(declared, live, was_stringified);
    match (declared, live) {
        (Value::Array(declared), Value::Array(live)) => {
            declared.len() == live.len() && declared.iter().zip(live).all(same)
        }
        (Value::Object(declared), Value::Object(live)) => {
            declared.keys().eq(live.keys()) && declared.values().zip(live.values()).all(same)
        }
        (Value::Number(declared), Value::Number(live)) => is_same_number(declared, live),
        (Value::String(text), Value::Bool(_) | Value::Number(_)) => was_stringified && live.to_string().eq(text),
        _ => declared == live,
    }
}

/// JavaScript and Go write `25.0` as `25`.
fn is_same_number(one: &Number, other: &Number) -> bool {
    if one.is_f64() || other.is_f64() { one.as_f64() == other.as_f64() } else { one == other }
}
