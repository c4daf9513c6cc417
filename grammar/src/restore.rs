//! Walks a document and its shape together.

use serde_json::{Map, Number, Value};

use crate::documents::PARAMETER;
use crate::shape::look_up;
use crate::{DOCUMENTS, Row, Shape};

type Object = Map<String, Value>;

/// A value that could not be restored, by its JSON pointer.
#[derive(Debug, PartialEq)]
pub enum Doubt {
    /// It reads as a boolean or a number, at a position that may hold text as well.
    Type(String),
    /// A number is due, and the digits give no certain one: `0755` may be octal, and 64 bits hold only so many.
    Digits(String),
}

pub struct Restored {
    /// False if the object came with a real boolean or number, which shows that nothing was done to it.
    pub was_stringified: bool,
    pub doubts: Vec<Doubt>,
}

/// The caller bounds the depth of `content`.
pub fn restore(document_type: &str, content: &mut Value) -> Restored {
    let shape = look_up(DOCUMENTS, document_type).unwrap_or(Shape::Unknown);
    let was_stringified = !any_scalar(content, &|scalar| scalar.is_boolean() || scalar.is_number());
    let mut walk = Walk::default();
    if was_stringified {
        walk.variables = variables(content);
        walk.restore(content, shape);
    }
    let is_ssms_own = matches!(walk.member(shape, &Object::new(), "schemaVersion"), Shape::Text);
    if let Some(version) = content.get_mut("schemaVersion").filter(|_| is_ssms_own) {
        restore_schema_version(version);
    }
    Restored { was_stringified, doubts: walk.doubts }
}

/// An unquoted `2.0` may arrive as `2.0`, `2` or `"2"`.
fn restore_schema_version(version: &mut Value) {
    if version.is_number() {
        *version = version.to_string().into();
    }
    if let Value::String(text) = version
        && text.parse::<u8>().is_ok()
    {
        text.push_str(".0");
    }
}

fn any_scalar(value: &Value, test: &impl Fn(&Value) -> bool) -> bool {
    match value {
        Value::Array(items) => items.iter().any(|item| any_scalar(item, test)),
        Value::Object(members) => members.values().any(|member| any_scalar(member, test)),
        scalar => test(scalar),
    }
}

/// The shape of each variable, under the name by which `aws:updateVariable` knows it.
fn variables(content: &Value) -> Vec<(String, Shape)> {
    let declared = content["variables"].as_object().into_iter().flatten();
    let shape = |variable: &Value| Some(Walk::default().member(PARAMETER, variable.as_object()?, "default"));
    declared.filter_map(|(name, variable)| Some((format!("variable:{name}"), shape(variable)?))).collect()
}

/// Generous, because the text may come from a template's parameter, as somebody typed it.
fn boolean(text: &str) -> Option<bool> {
    [true, false].into_iter().find(|value| text.trim().eq_ignore_ascii_case(if *value { "true" } else { "false" }))
}

fn is_digits(text: &str) -> bool {
    let digits = text.trim().trim_start_matches(['-', '+']);
    !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit())
}

fn number(text: &str) -> Option<Number> {
    let text = text.trim();
    text.starts_with(|first: char| first == '-' || first.is_ascii_digit()).then(|| text.parse().ok())?
}

/// Whether a stack could have made this text of a boolean or a number.
fn may_be_stringified(text: &str) -> bool {
    matches!(text, "true" | "false") || (text == text.trim() && number(text).is_some())
}

fn needs_its_shape(scalar: &Value) -> bool {
    scalar.as_str().is_some_and(|text| boolean(text).is_some() || is_digits(text) || number(text).is_some())
}

#[derive(Default)]
struct Walk {
    variables: Vec<(String, Shape)>,
    pointer: String,
    doubts: Vec<Doubt>,
}

impl Walk {
    fn restore(&mut self, value: &mut Value, shape: Shape) {
        match value {
            Value::Array(items) => {
                for (index, item) in items.iter_mut().enumerate() {
                    self.restore_at(&index.to_string(), item, shape);
                }
            }
            Value::Object(members) => {
                // Most members hold plain text, and looking up their shapes would be wasted.
                let shape_of = |(name, member): (&String, &Value)| {
                    any_scalar(member, &needs_its_shape).then(|| self.member(shape, members, name))
                };
                let shapes: Vec<_> = members.iter().map(shape_of).collect();
                for ((name, member), shape) in members.iter_mut().zip(shapes) {
                    if let Some(shape) = shape {
                        self.restore_at(&name.replace('~', "~0").replace('/', "~1"), member, shape);
                    }
                }
            }
            Value::String(text) => {
                if let Some(restored) = self.scalar(text, shape) {
                    *value = restored;
                }
            }
            _ => {}
        }
    }

    fn restore_at(&mut self, segment: &str, value: &mut Value, shape: Shape) {
        let length = self.pointer.len();
        self.pointer.extend(["/", segment]);
        self.restore(value, shape);
        self.pointer.truncate(length);
    }

    /// Nothing, if the text stays: `{{ Param }}` does wherever it is.
    fn scalar(&mut self, text: &str, shape: Shape) -> Option<Value> {
        let doubt = match shape {
            Shape::Text | Shape::AllText => return None,
            Shape::Boolean => return boolean(text).map(Value::Bool),
            Shape::BooleanOr(other) => return boolean(text).map(Value::Bool).or_else(|| self.scalar(text, *other)),
            Shape::Number => match number(text) {
                Some(number) if !(number.is_f64() && is_digits(text)) => return Some(number.into()),
                _ => is_digits(text).then(|| Doubt::Digits(self.pointer.clone())),
            },
            _ => may_be_stringified(text).then(|| Doubt::Type(self.pointer.clone())),
        };
        self.doubts.extend(doubt);
        None
    }

    /// The shape of the member `name`, in an `object` that has `shape`.
    fn member(&self, shape: Shape, object: &Object, name: &str) -> Shape {
        let text = |sibling: &str| {
            let found = object.iter().find(|(name, _)| name.eq_ignore_ascii_case(sibling));
            found.and_then(|(_, value)| value.as_str()).unwrap_or_default()
        };
        let input = |service, operation| Row::find(service, operation).map_or(Shape::Unknown, |row| row.member(name));
        let found = match shape {
            Shape::AllText => shape,
            Shape::Map(values) => *values,
            Shape::BooleanOr(other) => self.member(*other, object, name),
            Shape::Members(table, rest) => look_up(table, name).unwrap_or_else(|| self.member(*rest, object, name)),
            Shape::Input(service, operation) => input(service, operation),
            Shape::NamedInput => input(text("Service"), text("Api")),
            Shape::Api(row) => row.member(name),
            _ => Shape::Unknown,
        };
        match found {
            Shape::ChosenBy(sibling, _, _) if text(sibling).contains("{{") => Shape::Unknown,
            Shape::ChosenBy(sibling, table, otherwise) => look_up(table, text(sibling)).unwrap_or(*otherwise),
            Shape::VariableValue => {
                let variable = self.variables.iter().find(|(name, _)| name == text("Name"));
                variable.map_or(Shape::Unknown, |(_, shape)| *shape)
            }
            _ => found,
        }
    }
}
