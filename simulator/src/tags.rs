//! Tags on documents.

use serde_json::json;

use crate::error::{Answer, ApiError, refuse};
use crate::input::Input;
use crate::store::{Context, Document, Store};

fn tagged<'a>(store: &'a mut Store, input: Input) -> Result<&'a mut Document, ApiError> {
    if input.required("ResourceType")? != "Document" {
        return refuse("InvalidResourceType", "");
    }
    store.documents.get_mut(input.required("ResourceId")?).ok_or(ApiError::new("InvalidResourceId", ""))
}

/// Adds all of a call's `Tags`, or none.
pub(crate) fn apply(document: &mut Document, context: &Context, input: Input) -> Result<(), ApiError> {
    let mut tags = document.tags.clone();
    for tag in input.list("Tags") {
        tags.insert(tag.required("Key")?.to_owned(), tag.required("Value")?.to_owned());
    }
    if tags.len() > if context.settings.unverified.thousand_tags_allowed { 1000 } else { 50 } {
        return refuse("TooManyTagsError", "");
    }
    document.tags = tags;
    Ok(())
}

/// Only AWS services write `aws:` keys. [`crate::Simulator::call`] may, in order to stand in for one.
pub(crate) fn check_no_system_keys(input: Input) -> Result<(), ApiError> {
    let mut keys = input.list("Tags").filter_map(|tag| tag.text("Key")).chain(input.texts("TagKeys"));
    if keys.any(|key| key.to_lowercase().starts_with("aws:")) {
        return refuse("ValidationException", "Tag keys that begin with aws: are reserved");
    }
    Ok(())
}

pub(crate) fn add(store: &mut Store, context: &Context, input: Input) -> Answer {
    apply(tagged(store, input)?, context, input)?;
    Ok(json!({}))
}

pub(crate) fn remove(store: &mut Store, _: &Context, input: Input) -> Answer {
    let keys = input.texts("TagKeys");
    tagged(store, input)?.tags.retain(|key, _| !keys.contains(&key.as_str()));
    Ok(json!({}))
}

pub(crate) fn list(store: &mut Store, _: &Context, input: Input) -> Answer {
    Ok(json!({"TagList": tagged(store, input)?.tag_list()}))
}
