//! Delete: carry out the deletion policy.

use std::time::Duration;

use protocol::ProgressEvent;

use super::stage::Removal;
use super::{Observed, PATIENCE_FOR_VISIBILITY, PATIENCE_FOR_WORK, Planned, Query, Stage, Step, Wait};
use super::{needs_force, ownership, sharing, step, wait};
use crate::failure::{Failure, some_of};
use crate::input::Delete;
use crate::input::model::Policy;
use crate::ssm::{Document, Shares, Status, Which, Write};
use crate::stored::{Record, ReleasedBy};

/// A stack deletes an association just before its document, and SSM goes on listing it for a moment.
const ASSOCIATION_LAG: Duration = Duration::from_secs(30);

enum Fate {
    Delete,
    Keep,
    KeepUnshared,
}

pub fn plan(delete: &Delete, stage: &Stage, observed: &Observed) -> Planned<ProgressEvent> {
    if let Stage::Restored(failure) = stage {
        return step(failure.clone().and("The shares revoked for the delete were put back."));
    }
    // Also before shares are put back: only the confirmation may have failed, and the name may be somebody else's by now.
    if let Stage::Removing(removal) | Stage::Deleted(removal) | Stage::Restoring { removal, .. } = stage
        && let Some(message) = outcome(removal, matches!(stage, Stage::Deleted(_)), observed)?
    {
        return Ok(ProgressEvent::Success { resource_model: None, message: Some(message.into()) });
    }
    if let Stage::Restoring { removal, failure } = stage {
        sharing::widen(&removal.revoked, observed)?;
        return Err(Step::Advance(Stage::Restored(failure.clone())));
    }

    // Whatever can refuse comes before the first share is revoked.
    let (document, record) = ownership::find(observed)?;
    ownership::check_delete(delete, document, record.as_ref(), observed)?;
    let record = record.unwrap_or_default();
    let policy = delete.policy.clone()?.max(record.policy);
    let fate = if is_stillborn(document, &record, observed)? { Fate::Delete } else { fate(policy, observed)? };
    if matches!((&fate, stage), (Fate::Delete, Stage::Start)) {
        check_unused(observed)?;
    }

    let mut removal = if let Stage::Removing(removal) = stage { removal.clone() } else { Removal::default() };
    removal.token.clone_from(&record.token);
    if !matches!(fate, Fate::Keep) {
        removal.revoked.extend(observed.shares()?.clone());
    }
    if !matches!(stage, Stage::Removing(noted) if *noted == removal) {
        return Err(Step::Advance(Stage::Removing(removal)));
    }
    match fate {
        Fate::Delete => {
            // SSM refuses to delete a shared document, so the revocations need no reading back. They can take minutes,
            // so associations are looked at again.
            sharing::revoke_all_but(&Shares::new(), observed)?;
            check_unused(observed)?;
            return step(Write::Delete { force: needs_force(&document.document_type) });
        }
        Fate::KeepUnshared => sharing::narrow(&Shares::new(), observed)?,
        Fate::Keep => {}
    }
    release(delete, document, record, policy)
}

/// How the delete ended, once it has.
fn outcome(removal: &Removal, was_accepted: bool, observed: &Observed) -> Planned<Option<&'static str>> {
    let Some(document) = observed.document()? else { return Ok(Some("The document was deleted.")) };
    let (what, recheck) = ("the document to disappear".into(), Query::Describe(Which::Default));
    if observed.is_being_deleted(document)? {
        return wait(what, recheck, PATIENCE_FOR_WORK);
    }
    match Record::read(&document.tags)?.unwrap_or_default() {
        record if record.token != removal.token => Ok(Some("The name has since passed to another resource.")),
        record if record.released.is_some() => Ok(Some("The document was kept, as its DocumentDeletionPolicy says.")),
        _ if was_accepted => wait(what, recheck, PATIENCE_FOR_VISIBILITY),
        _ => Ok(None),
    }
}

/// Whether we made it and no version ever became Active, as when the attachments of a create cannot be fetched.
fn is_stillborn(document: &Document, record: &Record, observed: &Observed) -> Planned<bool> {
    if !record.made_here || document.default != 1 {
        return Ok(false);
    }
    // This overrides even Protect, so any status that leaves room for doubt counts as history.
    let is_void =
        |status: &Status| matches!(status, Status::Failed { .. }) || *status == Status::Pending("Creating".into());
    for number in 1..=document.latest {
        if observed.version(number)?.is_some_and(|version| !is_void(&version.status)) {
            return Ok(false);
        }
    }
    Ok(true)
}

fn fate(policy: Policy, observed: &Observed) -> Planned<Fate> {
    match policy {
        Policy::Delete => Ok(Fate::Delete),
        Policy::RetainIfShared if observed.shares()?.is_empty() && observed.resource_policies()?.is_empty() => {
            Ok(Fate::Delete)
        }
        Policy::RetainIfShared | Policy::Retain => Ok(Fate::Keep),
        Policy::RetainUnshared => match observed.resource_policies()? {
            [] => Ok(Fate::KeepUnshared),
            ids => step(Failure::invalid(format!(
                "RetainUnshared cannot revoke what a resource policy shares ({}). End that share in RAM, or change \
                DocumentDeletionPolicy to Retain, then delete again.",
                some_of(ids)
            ))),
        },
        Policy::Protect => step(Failure::invalid(
            "its DocumentDeletionPolicy is Protect, so nothing was changed. Update the resource to another policy, then \
            delete again.",
        )),
    }
}

/// SSM may delete a document's associations along with it, so its refusal cannot be counted on.
fn check_unused(observed: &Observed) -> Planned<()> {
    match observed.associations()? {
        [] => Ok(()),
        labels => Err(Step::Wait(Wait {
            what: "its associations to be deleted".into(),
            recheck: Query::Associations,
            patience: ASSOCIATION_LAG,
            timeout: Failure::invalid(format!(
                "it was not deleted, because State Manager associations use it: {}. Delete them, or change \
                DocumentDeletionPolicy to Retain, then delete again.",
                some_of(labels)
            )),
        })),
    }
}

fn release(delete: &Delete, document: &Document, mut record: Record, policy: Policy) -> Planned<ProgressEvent> {
    record.policy = policy;
    record.released = Some(if delete.asker.is_some() { ReleasedBy::Stack } else { ReleasedBy::NoStack });
    if delete.asker.is_some() {
        record.inherited_tags = ownership::other_types_tags(&document.tags);
    }
    step(Write::Tag(record.state_tag()))
}
