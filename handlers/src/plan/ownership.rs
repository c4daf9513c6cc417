//! Who may take over, update and delete a document.

use std::collections::BTreeSet;

use protocol::ErrorCode;

use super::matching::holds_content;
use super::{Observed, Planned, step};
use crate::digest::fingerprint;
use crate::failure::Failure;
use crate::input::model::{Model, Policy, Requirement};
use crate::input::{Apply, ApplyKind, Delete};
use crate::ssm::{Document, Tags};
use crate::stored::{Owner, Record, ReleasedBy};

/// What `AWS::SSM::Document` and `Custom::SSM-Document` put on their documents.
const OTHER_TYPES_TAG_PREFIXES: [&str; 2] = ["aws:cloudformation:", "aws-cloudformation:"];

/// Fingerprint of the stack tags of other resource types.
pub fn other_types_tags(tags: &Tags) -> Option<String> {
    let is_theirs = |key: &String| OTHER_TYPES_TAG_PREFIXES.iter().any(|prefix| key.starts_with(prefix));
    let theirs: Vec<_> = tags.iter().filter(|(key, _)| is_theirs(key)).collect();
    (!theirs.is_empty()).then(|| fingerprint(&theirs))
}

pub fn requires_fingerprint(requires: Option<&[Requirement]>) -> Option<String> {
    requires.map(|requires| fingerprint(&requires.iter().collect::<BTreeSet<_>>()))
}

/// The document, if it exists as far as READ, UPDATE and DELETE are concerned, and its record if it has one.
pub fn find(observed: &Observed) -> Planned<(&Document, Option<Record>)> {
    let document = observed.document()?.ok_or_else(Failure::absent)?;
    // A bare name also finds Amazon's documents.
    if !document.owner.bytes().all(|byte| byte.is_ascii_digit()) || observed.is_being_deleted(document)? {
        return step(Failure::absent());
    }
    match Record::read(&document.tags)? {
        Some(record) if record.released.is_some() => step(Failure::released()),
        record => Ok((document, record)),
    }
}

/// SSM pins a requirement to a bare name and a number, and drops it for types that have none.
fn has_requirements(document: &Document, declared: &[Requirement]) -> bool {
    let agrees = |declared: &Requirement, live: &Requirement| {
        let names_a_number = declared.version.as_ref().is_some_and(|version| !version.starts_with('$'));
        declared.name.rsplit('/').next() == live.name.rsplit('/').next()
            && (!names_a_number || declared.version == live.version)
    };
    document.requires.iter().all(|live| declared.iter().any(|declared| agrees(declared, live)))
}

/// How the document differs from the model in what only a replacement can change.
pub fn create_only_difference(model: &Model, document: &Document) -> Option<String> {
    if document.document_type != model.document_type() {
        Some(format!("its DocumentType is {}, not {}", document.document_type, model.document_type()))
    } else {
        (!has_requirements(document, model.requires.as_deref().unwrap_or_default()))
            .then(|| "it has other Requires".into())
    }
}

/// Whether this very create made the document or took it over, so that meeting it again is no clash.
pub fn is_own_creation(apply: &Apply, record: &Record) -> bool {
    matches!(&apply.kind, ApplyKind::Create { token } if record.token.as_ref() == Some(token))
        && record.owner == apply.asker
        && record.released.is_none()
}

pub fn clash(why: &str) -> Failure {
    Failure::new(ErrorCode::AlreadyExists, format!("it already exists, and {why}"))
}

/// Refuses a create that may not take over the document that it found.
pub fn check_takeover(apply: &Apply, document: &Document, record: &Record, observed: &Observed) -> Planned<()> {
    let model = &apply.declared.model;
    if let Some(difference) = create_only_difference(model, document) {
        return step(clash(&format!("{difference}. Choose another Name.")));
    }
    let asker = apply.asker.as_ref();
    let same_stack_name = record.owner.as_ref().map(Owner::stack_name) == asker.map(Owner::stack_name);
    let is_heir = match (record.released, &record.owner, asker) {
        (Some(ReleasedBy::NoStack), _, None) => true,
        (Some(_), ..) => same_stack_name,
        // Two stacks cannot have one name at once, so the owner is gone.
        (None, Some(owner), Some(asker)) => same_stack_name && owner.stack_id != asker.stack_id,
        (None, ..) => false,
    };
    let is_free = record.released.is_some() || record.owner.is_none();

    // Such tags cannot be removed, so those that our own stack lived with say nothing.
    if other_types_tags(&document.tags).is_some_and(|tags| Some(tags) != record.inherited_tags) {
        return step(clash(
            "it carries the stack tags of another resource type, whose clean-up would delete it. Retain it there, remove \
            it from that stack, and import it here.",
        ));
    }
    match &record.owner {
        _ if is_heir || (is_free && model.adopt_existing == Some(true)) => check_rollback_keeps_it(apply, observed),
        Some(owner) if !is_free => step(clash(&format!(
            "it belongs to {} in stack {}. Choose another Name, or delete that resource under DocumentDeletionPolicy \
            Retain and set AdoptExisting here.",
            owner.logical_id,
            owner.stack_name()
        ))),
        _ => step(clash(
            "this request did not make it. Choose another Name, or take it over with its history: set AdoptExisting to \
            true and DocumentDeletionPolicy to Retain.",
        )),
    }
}

/// If the deploy fails later on, its rollback deletes this resource under the declared policy.
fn check_rollback_keeps_it(apply: &Apply, observed: &Observed) -> Planned<()> {
    let policy = apply.declared.model.policy();
    let stays_shared = |account| apply.declared.shares.as_ref().is_none_or(|declared| declared.contains_key(account));
    let loss = match policy {
        Policy::Retain | Policy::Protect => return Ok(()),
        Policy::RetainUnshared if observed.shares()?.is_empty() => return Ok(()),
        Policy::RetainUnshared => "revoke its shares",
        Policy::RetainIfShared
            if observed.shares()?.keys().any(stays_shared) || !observed.resource_policies()?.is_empty() =>
        {
            return Ok(());
        }
        Policy::RetainIfShared | Policy::Delete => "delete it with its history",
    };
    step(clash(&format!(
        "under DocumentDeletionPolicy {policy:?} a rollback of this deploy would {loss}. Take it over with Retain, and \
        change the policy in a later update."
    )))
}

/// Refuses a delete that is aimed at somebody else's document. A rollback sends one after a create that clashed.
pub fn check_delete(delete: &Delete, document: &Document, record: Option<&Record>, observed: &Observed) -> Planned<()> {
    let another = |how: &str| step(Failure::not_found(&format!("the document of this name {how}, and was left alone")));
    let describes_itself = delete.has_content || delete.model.document_type.is_some();
    if describes_itself && document.document_type != delete.model.document_type() {
        return another("is of another type");
    }
    let Some(asker) = &delete.asker else { return Ok(()) };
    let owner = record.and_then(|record| record.owner.as_ref());
    if let Some(record) = record.filter(|_| owner == Some(asker)) {
        // A replacement that keeps its Name has the owner of the document that it clashed with.
        let is_replacement =
            delete.has_content && record.requires != requires_fingerprint(delete.model.requires.as_deref());
        return if is_replacement { another("has other Requires") } else { Ok(()) };
    }
    // Content that could not even be used made no document.
    let has_other_content = match &delete.content {
        Some(content) => !holds_content(content, observed.default_version(document)?, observed)?,
        None => delete.has_content,
    };
    if has_other_content {
        return another("is not this stack's and has other content");
    }
    let whose = owner.map_or("no stack has created or updated it with this type".into(), |owner| {
        format!("it belongs to {} in stack {}", owner.logical_id, owner.stack_name())
    });
    step(Failure::invalid(format!(
        "this stack does not own it ({whose}), so nothing was changed. To leave it, give the resource DeletionPolicy: \
        Retain, or delete the stack with --retain-resources. If it was imported, any update to the resource makes this \
        stack its owner."
    )))
}
