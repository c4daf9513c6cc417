//! State Manager associations, as far as they bear on documents. None ever runs.

use serde_json::{Value, json};
use tokio::time::Instant;

use crate::error::{Answer, ApiError, refuse};
use crate::input::Input;
use crate::store::{Association, Context, Store};

impl Association {
    fn summary(&self) -> Value {
        json!({
            "AssociationId": self.id,
            "AssociationName": self.name,
            "Name": self.document,
            "DocumentVersion": self.version,
        })
    }

    fn exists(&self) -> bool {
        self.unlisted_from.is_none()
    }
}

pub(crate) fn create(store: &mut Store, context: &Context, input: Input) -> Answer {
    let document = store.document(input.required("Name")?)?;
    document.select(context, input)?;
    let association = Association {
        document: document.name.clone(),
        id: format!("00000000-0000-4000-8000-{:012}", store.associations.len() + 1),
        version: input.text("DocumentVersion").unwrap_or("$DEFAULT").to_owned(),
        name: input.text("AssociationName").map(str::to_owned),
        unlisted_from: None,
    };
    let answer = json!({"AssociationDescription": association.summary()});
    store.associations.push(association);
    Ok(answer)
}

pub(crate) fn delete(store: &mut Store, context: &Context, input: Input) -> Answer {
    let id = input.required("AssociationId")?;
    let Some(association) = store.associations.iter_mut().find(|found| found.id == id && found.exists()) else {
        return refuse("AssociationDoesNotExist", "");
    };
    association.unlisted_from = Some(Instant::now() + context.settings.association_lag);
    Ok(json!({}))
}

pub(crate) fn list(store: &mut Store, _: &Context, input: Input) -> Answer {
    let listed = store.associations.iter().filter(|found| found.unlisted_from.is_none_or(|time| Instant::now() < time));
    let mut found: Vec<Value> = listed.map(Association::summary).collect();
    for filter in input.list("AssociationFilterList") {
        let (key, value) = (filter.required("key")?, filter.required("value")?);
        found.retain(|summary| summary[key] == value);
    }
    let (page, next) = input.page(found, 50, 50)?;
    Ok(json!({"Associations": page, "NextToken": next}))
}

/// What deleting a document does about its associations.
pub(crate) fn release(store: &mut Store, context: &Context, document: &str) -> Result<(), ApiError> {
    for association in store.associations.iter_mut().filter(|found| found.document == document && found.exists()) {
        if context.settings.unverified.associations_block_deletion {
            return refuse("AssociatedInstances", "");
        }
        association.unlisted_from = Some(Instant::now());
    }
    Ok(())
}
