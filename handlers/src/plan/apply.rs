//! Create and update: bring the document into line with the model.

use protocol::{ErrorCode, ProgressEvent};

use super::ownership::{self, other_types_tags, requires_fingerprint};
use super::versions::{Need, Versions, unknown_pin};
use super::{Observed, PATIENCE_FOR_VISIBILITY, PATIENCE_FOR_WORK, Planned, Query, Stage};
use super::{matching, read, sharing, step, tags, wait};
use crate::address::Address;
use crate::failure::Failure;
use crate::input::model::{Pin, to_properties};
use crate::input::{Apply, ApplyKind, schema};
use crate::ssm::{Document, Version, Which, Write};
use crate::stored::{Form, Order, Pinned, Record, SharingState};

pub fn plan(address: &Address, apply: &Apply, stage: &Stage, observed: &Observed) -> Planned<ProgressEvent> {
    // Whatever can refuse comes first.
    let Found { document, stored, takes_over } = match &apply.kind {
        ApplyKind::Create { .. } => create_or_find(apply, stage, observed)?,
        ApplyKind::Update { .. } => find_to_update(apply, observed)?,
    };
    let shares = sharing::decide(apply, &stored.sharing, observed)?;
    let narrowing = shares.target.map_or(Ok(()), |target| {
        sharing::narrow(&sharing::until_promoted(target, apply.declared.model.pin(), document, observed)?, observed)
    });
    let writes_first = !takes_over && narrowing.is_ok() && apply.declared.model.attachments.is_none();
    let versions = Versions { name: &address.name, apply, document, record: &stored, stage, observed, writes_first };
    let need = versions.need()?;
    let pinned = apply.declared.model.pin().map(|pin| versions.pinned(&pin, &need)).transpose()?.flatten();

    // Then what a retry could not work out from live state, had we begun without storing it.
    let mut record = Record { sharing: shares.state.clone(), ..record(apply, &stored, Some(document)) };
    if let Need::Write { ledger, .. } = &need {
        record.attachments = ledger.clone();
    }
    let claims_shares =
        stored.sharing == SharingState::Unmanaged && record.sharing != stored.sharing && narrowing.is_err();
    if takes_over || claims_shares || record.attachments != stored.attachments {
        let sharing = if record.sharing == SharingState::Unmanaged { &stored.sharing } else { &record.sharing }.clone();
        let policy = record.policy.max(stored.policy);
        tags::converge(apply, &Record { policy, sharing, ..record.clone() }, document)?;
    }

    // Nobody who is losing access sees the new content.
    narrowing?;
    let (holder, note) = match need {
        Need::Nothing { holder, note } => (holder, note),
        Need::Write { write, .. } => return step(*write),
    };

    // Under a pin only the tags say which version is declared, so they are set before the default moves and cleared after.
    let mut record = with_holder(apply, record, holder.number, holder.name.is_some());
    // Only a stack's model counts: Cloud Control's lacks `Attachments` because READ does.
    if apply.asker.is_some() && apply.declared.model.attachments.is_none() && !holder.attached_files.is_empty() {
        record.attachments.undeclared = Some(holder.number);
    }
    if pinned.is_some() {
        tags::converge(apply, &record, document)?;
    }
    let default = pinned.unwrap_or(holder.number);
    if document.default != default {
        return step(Write::Promote(default));
    }
    tags::converge(apply, &record, document)?;
    observed.confirm_document()?;

    // Nobody who is gaining access sees the old content.
    if let Some(target) = shares.target {
        sharing::widen(target, observed)?;
    }
    Ok(success(address, apply, document, holder, [note, shares.note]))
}

struct Found<'a> {
    document: &'a Document,
    stored: Record,
    takes_over: bool,
}

fn create_or_find<'a>(apply: &Apply, stage: &Stage, observed: &'a Observed) -> Planned<Found<'a>> {
    // Most names are free, and SSM refuses the rest: looking first would only add a call.
    if matches!(stage, Stage::Start) && observed.document().is_err() && pin_beyond_first_version(apply).is_none() {
        return step(create(apply));
    }
    let recheck = Query::Describe(Which::Default);
    let document = match (observed.document()?, stage) {
        (Some(document), _) => document,
        (None, Stage::Written { .. }) => {
            return wait("the document to appear".into(), recheck, PATIENCE_FOR_VISIBILITY);
        }
        (None, _) => {
            return pin_beyond_first_version(apply).map_or_else(|| step(create(apply)), |pin| step(unknown_pin(&pin)));
        }
    };
    if observed.is_being_deleted(document)? {
        return wait("an earlier document of this name to be deleted".into(), recheck, PATIENCE_FOR_WORK);
    }
    let stored =
        Record::read(&document.tags).map_err(|failure| ownership::clash(&failure.message))?.unwrap_or_default();
    let is_own = ownership::is_own_creation(apply, &stored);
    if !is_own {
        ownership::check_takeover(apply, document, &stored, observed)?;
    }
    Ok(Found { document, stored, takes_over: !is_own })
}

/// The pin, if a new document would not have the version that it names.
fn pin_beyond_first_version(apply: &Apply) -> Option<Pin<'_>> {
    let model = &apply.declared.model;
    model.pin().filter(|pin| match *pin {
        Pin::Number(number) => number != 1,
        Pin::Name(name) => model.version_name.as_deref() != Some(name),
    })
}

/// The record goes in the same call, so that the document never exists without an owner and a policy.
fn create(apply: &Apply) -> Write {
    let model = &apply.declared.model;
    let (version, attachments) = matching::first_version(apply);
    let sharing = if model.sharing.is_some() { SharingState::Managed } else { SharingState::Unmanaged };
    let record = Record { made_here: true, sharing, attachments, ..record(apply, &Record::default(), None) };
    Write::Create {
        version,
        document_type: model.document_type().into(),
        requires: model.requires.clone().unwrap_or_default(),
        tags: tags::wanted(apply, &with_holder(apply, record, 1, false)),
    }
}

fn find_to_update<'a>(apply: &Apply, observed: &'a Observed) -> Planned<Found<'a>> {
    let (document, stored) = ownership::find(observed)?;
    if let Some(difference) = ownership::create_only_difference(&apply.declared.model, document) {
        let message = format!("{difference}. Only a replacement can change that, so give the resource a new Name.");
        return step(Failure::new(ErrorCode::NotUpdatable, message));
    }
    Ok(Found { document, stored: stored.unwrap_or_default(), takes_over: false })
}

/// `stored`, with everything that follows from the request alone.
fn record(apply: &Apply, stored: &Record, document: Option<&Document>) -> Record {
    let model = &apply.declared.model;
    let form = Form::of(&apply.declared.properties, false);
    let mut record = Record { policy: model.policy(), released: None, form, ..stored.clone() };
    if let ApplyKind::Create { token } = &apply.kind {
        record.token = Some(token.clone());
    }
    // An update from outside any stack changes no owner, and brings READ's `Requires` rather than the template's.
    if apply.asker.is_some() || apply.previous().is_none() {
        record.owner.clone_from(&apply.asker);
        record.requires = requires_fingerprint(model.requires.as_deref());
        record.declared_requires = model.requires.clone().unwrap_or_default();
        record.inherited_tags = document.and_then(|document| other_types_tags(&document.tags));
    }
    record.order = if record.owner.is_none() { apply.declared.order.clone() } else { Order::default() };
    record
}

fn with_holder(apply: &Apply, record: Record, number: u32, has_name: bool) -> Record {
    let pinned = apply.declared.model.pin().map(|pin| Pinned { by_name: matches!(pin, Pin::Name(_)), staged: number });
    Record { pinned, form: Form::of(&apply.declared.properties, has_name), ..record }
}

fn success(
    address: &Address,
    apply: &Apply,
    document: &Document,
    holder: &Version,
    notes: [Option<String>; 2],
) -> ProgressEvent {
    let mut model = apply.declared.properties.clone();
    model.retain(|name, _| !schema::lists("writeOnlyProperties", name));
    model.insert("Name".into(), address.name.clone().into());
    model.extend(to_properties(&read::attributes(address, document, holder)));
    let message = notes.into_iter().flatten().reduce(|first, second| format!("{first} {second}"));
    ProgressEvent::Success { resource_model: Some(model), message }
}
