//! Whether a version is the declared one, and the version to write if none is.

use std::collections::BTreeSet;

use super::{Observed, Planned};
use crate::digest::fingerprint;
use crate::input::content::Content;
use crate::input::model::{Attachment, Model};
use crate::input::{Apply, Previous};
use crate::ssm::{DEFAULT_CLOUD, NewVersion, Version};
use crate::stored::Ledger;

/// `VersionName` plays no part in it: a name finds a version, and an unnamed copy matches too.
#[derive(Clone, Copy, Eq, Ord, PartialEq, PartialOrd)]
pub enum Fit {
    Differs,
    /// It has a property that the template does not set, or its attachments cannot be vouched for. That will do only
    /// where SSM can do no better.
    Nearly,
    Exactly,
}

enum Sources<'a> {
    Declared(&'a [Attachment]),
    /// The previous model had the ones in use, with this fingerprint, and the new one has none.
    Dropped(String),
    /// `Attachments` are write-only, so a model that merely lacks them says nothing.
    CarriedOver,
}

fn sources<'a>(Standard { apply, current, ledger }: &Standard<'a>, observed: &Observed) -> Planned<Sources<'a>> {
    if let Some(declared) = &apply.declared.model.attachments {
        return Ok(Sources::Declared(declared));
    }
    let Some((old, dropped)) = apply.previous().and_then(|old| Some((old, sources_fingerprint(&old.model)?))) else {
        return Ok(Sources::CarriedOver);
    };
    // The rollback of an update that never got its sources in place must not strip the ones that were there.
    let were_in_use = current.attached_files.is_empty()
        || (ledger.undeclared != Some(current.number)
            && ledger.sources_of(current.number).is_none_or(|in_use| in_use == dropped)
            && (keeps_content(apply, old) || !holds(apply, current, false, observed)?));
    Ok(if were_in_use { Sources::Dropped(dropped) } else { Sources::CarriedOver })
}

fn attachments(model: &Model) -> BTreeSet<&Attachment> {
    model.attachments.iter().flatten().collect()
}

/// Nothing, if the model has no attachments.
fn sources_fingerprint(model: &Model) -> Option<String> {
    let attachments = attachments(model);
    (!attachments.is_empty()).then(|| fingerprint(&attachments))
}

fn keeps_content(apply: &Apply, old: &Previous) -> bool {
    old.content.as_ref().is_some_and(|old| apply.declared.content.is_same_as(old))
}

fn set(text: Option<&String>) -> Option<String> {
    text.filter(|text| !text.is_empty()).cloned()
}

/// Nothing, if it is SSM's default.
fn clouds(providers: &[String]) -> Option<String> {
    let providers = Vec::from_iter(providers.iter().map(String::as_str).collect::<BTreeSet<_>>());
    Some(providers.join(",")).filter(|joined| !joined.is_empty() && joined != DEFAULT_CLOUD)
}

fn declared_properties(model: &Model) -> [Option<String>; 3] {
    let providers = model.cloud_providers.as_deref().unwrap_or_default();
    [set(model.target_type.as_ref()), set(model.display_name.as_ref()), clouds(providers)]
}

fn live_properties(version: &Version) -> [Option<String>; 3] {
    [set(version.target_type.as_ref()), set(version.display_name.as_ref()), clouds(&version.cloud_providers)]
}

/// Whether this request changes what a version holds, as against only tags, sharing, the pin or the policy.
pub fn changes_version(apply: &Apply) -> bool {
    let model = &apply.declared.model;
    apply.previous().is_none_or(|old| {
        !keeps_content(apply, old)
            || old.model.version_name != model.version_name
            || declared_properties(&old.model) != declared_properties(model)
            || attachments(&old.model) != attachments(model)
    })
}

/// Whether the previous model declared this named version. One that does not fit it was refused, and is being undone.
pub fn was_declared_before(apply: &Apply, version: &Version) -> bool {
    apply.previous().is_some_and(|old| {
        let mut properties = declared_properties(&old.model).into_iter().zip(live_properties(version));
        old.model.version_name == version.name
            && keeps_content(apply, old)
            && properties.all(|(declared, live)| declared.is_none() || declared == live)
            && match (attachments(&old.model).is_empty(), version.attached_files.is_empty()) {
                (true, false) => attachments(&apply.declared.model).is_empty(),
                (had_none, has_none) => had_none == has_none,
            }
    })
}

/// What a version is compared with.
pub struct Standard<'a> {
    pub apply: &'a Apply,
    /// The version that held the declared content until now. It stands in for what no model declares.
    pub current: &'a Version,
    pub ledger: &'a Ledger,
}

/// `is_ours` says that this operation wrote the version.
pub fn fit(standard: &Standard, version: &Version, is_ours: bool, observed: &Observed) -> Planned<Fit> {
    let fit = properties_fit(standard, version).min(sources_fit(standard, sources(standard, observed)?, version));
    // Content comes last, because it alone can cost a call.
    Ok(if fit > Fit::Differs && holds(standard.apply, version, is_ours, observed)? { fit } else { Fit::Differs })
}

fn properties_fit(Standard { apply, current, .. }: &Standard, version: &Version) -> Fit {
    let model = &apply.declared.model;
    let (declared, live, in_use) = (declared_properties(model), live_properties(version), live_properties(current));
    // SSM's default cloud can be declared outright, and is then no mere absence.
    let is_declared = [declared[0].is_some(), declared[1].is_some(), model.cloud_providers.is_some()];
    let previous = apply.previous().map(|old| declared_properties(&old.model));
    let fit = |index: usize| match &previous {
        _ if declared[index] == live[index] => Fit::Exactly,
        _ if is_declared[index] => Fit::Differs,
        // The value is in use and the template did not put it there, so it is neither drift nor ours to clear.
        Some(previous) if previous[index] != live[index] && in_use[index] == live[index] => Fit::Exactly,
        _ => Fit::Nearly,
    };
    (0..declared.len()).map(fit).min().unwrap_or(Fit::Exactly)
}

fn sources_fit(Standard { apply, current, ledger }: &Standard, sources: Sources, version: &Version) -> Fit {
    let declared = match sources {
        Sources::Declared(declared) => declared,
        Sources::Dropped(_) if version.attached_files.is_empty() => return Fit::Exactly,
        // A rollback may have to return to a version whose files no template declared.
        Sources::Dropped(dropped) => {
            let has_them = version.number == current.number || ledger.sources_of(version.number) == Some(&dropped);
            return if has_them && ledger.undeclared != Some(version.number) { Fit::Differs } else { Fit::Nearly };
        }
        Sources::CarriedOver => {
            let files = |version: &Version| BTreeSet::from_iter(version.attached_files.clone());
            return match (version.attached_files.is_empty(), files(version) == files(current)) {
                (true, true) => Fit::Exactly,
                (true, false) => Fit::Nearly,
                (false, true) if ledger.sources_of(version.number) == ledger.sources_of(current.number) => Fit::Exactly,
                (false, _) => Fit::Differs,
            };
        }
    };
    let model = &apply.declared.model;
    let matches = match ledger.sources_of(version.number) {
        _ if declared.is_empty() || version.attached_files.is_empty() => {
            declared.is_empty() && version.attached_files.is_empty()
        }
        Some(stored) => sources_fingerprint(model).as_deref() == Some(stored),
        // An import leaves no fingerprint: its template is the only word on where the files came from.
        None if apply.previous().is_some_and(|old| attachments(&old.model) == attachments(model)) => true,
        None => return Fit::Nearly,
    };
    if matches { Fit::Exactly } else { Fit::Differs }
}

fn holds(apply: &Apply, version: &Version, is_ours: bool, observed: &Observed) -> Planned<bool> {
    let content = &apply.declared.content;
    match apply.previous().and_then(|old| old.content.as_ref()) {
        Some(old) if old.hash == version.hash && old.format == version.format => Ok(content.is_same_as(old)),
        // A surprising hash on our own version is checked against the bytes before it fails the operation.
        _ if is_ours && version.hash != content.hash => Ok(content.is_held_by(version, observed.content(version)?)),
        _ => holds_content(content, version, observed),
    }
}

pub fn holds_content(content: &Content, version: &Version, observed: &Observed) -> Planned<bool> {
    // Whether the hash covers attachments is unknown.
    let hash_decides = content.is_known_by_hash() && version.attached_files.is_empty();
    Ok(version.format == content.format
        && (version.hash == content.hash || (!hash_decides && content.is_held_by(version, observed.content(version)?))))
}

fn as_declared(apply: &Apply) -> NewVersion {
    let (model, content) = (&apply.declared.model, &apply.declared.content);
    NewVersion {
        content: content.text.clone(),
        format: content.format,
        name: model.version_name.clone(),
        display_name: set(model.display_name.as_ref()),
        target_type: model.target_type.clone(),
        cloud_providers: model.cloud_providers.clone(),
        attachments: model.attachments.clone().unwrap_or_default(),
    }
}

/// The version to create the document with, and the ledger that describes it.
pub fn first_version(apply: &Apply) -> (NewVersion, Ledger) {
    (as_declared(apply), Ledger::default().expecting(0, sources_fingerprint(&apply.declared.model).as_deref()))
}

/// The version to put after `latest`, and the ledger to store first.
pub fn next_version(
    standard: &Standard,
    name: &str,
    latest: &Version,
    observed: &Observed,
) -> Planned<(NewVersion, Ledger)> {
    let Standard { apply, current, ledger } = *standard;
    let mut version = as_declared(apply);
    // SSM inherits these two from the latest version unless it is told otherwise.
    let [_, inherited_name, inherited_clouds] = live_properties(latest);
    version.display_name = version.display_name.or(inherited_name.map(|_| String::new()));
    version.cloud_providers = version.cloud_providers.or(inherited_clouds.map(|_| vec![DEFAULT_CLOUD.into()]));

    let declared = sources_fingerprint(&apply.declared.model);
    let mut fingerprint = declared.as_deref();
    if let Sources::CarriedOver = sources(standard, observed)? {
        let reference = |file: &String| Attachment {
            key: Some("AttachmentReference".into()),
            values: Some(vec![format!("{name}/{}/{file}", current.number)]),
            name: Some(file.clone()),
        };
        version.attachments = current.attached_files.iter().map(reference).collect();
        fingerprint = ledger.sources_of(current.number);
    }
    let ledger =
        if version.attachments.is_empty() { ledger.clone() } else { ledger.expecting(latest.number, fingerprint) };
    Ok((version, ledger))
}
