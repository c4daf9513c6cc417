//! One set of properties, read as far as it can be. The declared model, the previous one and a delete's are read alike.

use protocol::{Given, Properties};

use super::content::{Content, too_deep};
use super::model::Model;
use super::schema;

pub struct Parsed {
    /// As they were given, with types restored.
    pub properties: Properties,
    /// A fault for each property that could not be read at all.
    pub unreadable: Vec<String>,
    /// Without the content, of which a second tree would be most of the memory that an invocation takes.
    pub model: Model,
    /// Nothing, if there is none of a usable type.
    pub content: Result<Option<Content>, String>,
}

impl Parsed {
    pub fn of(given: Option<&Given>) -> Self {
        let (mut properties, errors) = given.map(Given::read).unwrap_or_default();
        schema::normalize(&mut properties);
        let mut declared = properties.remove("Content");
        let model = Model::salvage(&properties);
        let content = declared.as_mut().map_or(Ok(None), |declared| Content::of(declared, &model));
        properties.extend(declared.map(|declared| ("Content".into(), declared)));
        Self { properties, unreadable: errors.iter().map(fault).collect(), model, content }
    }
}

fn fault((name, error): &(&str, serde_json::Error)) -> String {
    match error.to_string() {
        cause if cause.starts_with("recursion limit") => format!("/{name}: {}", too_deep()),
        cause => format!("/{name}: it holds a number or a character that cannot be represented ({cause})"),
    }
}
