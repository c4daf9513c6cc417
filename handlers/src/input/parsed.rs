//! One set of properties, read as far as it can be. The declared model, the previous one and a delete's are read alike.

use protocol::{Given, Properties};

use super::content::{Content, too_deep};
use super::model::Model;
use super::schema;

pub struct Parsed {
    /// As they were given, with types restored.
    pub properties: Properties,
    pub model: Model,
    /// Nothing, if there is none of a usable type.
    pub content: Result<Option<Content>, String>,
}

impl Parsed {
    pub fn of(given: Option<&Given>) -> Self {
        let mut properties = schema::normalize(given.map(|given| &given.values));
        let mut declared = properties.remove("Content");
        let mut model = Model::salvage(&properties);
        let content = declared.as_mut().map_or(Ok(None), |declared| Content::of(declared, &model));
        model.content.clone_from(&declared);
        properties.extend(declared.map(|declared| ("Content".into(), declared)));
        Self { properties, model, content }
    }
}

/// A fault for each property that could not be read at all.
pub fn unreadable(given: Option<&Given>) -> Vec<String> {
    let fault = |(name, error): (&String, &serde_json::Error)| match error.to_string() {
        cause if cause.starts_with("recursion limit") => format!("/{name}: {}", too_deep()),
        cause => format!("/{name}: it holds a number or a character that cannot be represented ({cause})"),
    };
    given.iter().flat_map(|given| &given.unreadable).map(fault).collect()
}
