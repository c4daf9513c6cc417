//! Which version holds the declared content, whether one must be written, and which becomes the default.

use protocol::ErrorCode;

use super::matching::{self, Fit, Standard, changes_version};
use super::ownership::is_own_creation;
use super::{Observed, PATIENCE_FOR_VISIBILITY, PATIENCE_FOR_WORK, Planned, Query, Refusal, Stage, Step};
use super::{needs_force, step, wait};
use crate::failure::Failure;
use crate::input::Apply;
use crate::input::model::Pin;
use crate::ssm::{Document, Status, Version, Which, Write};
use crate::stored::{Ledger, Record};

pub struct Versions<'a> {
    pub name: &'a str,
    pub apply: &'a Apply,
    pub document: &'a Document,
    pub record: &'a Record,
    pub stage: &'a Stage,
    pub observed: &'a Observed,
    /// Whether a new version would be the operation's first write. If so, SSM's own refusal of a `VersionName` that is
    /// taken comes before any change, and saves looking the name up.
    pub writes_first: bool,
}

pub enum Need<'a> {
    /// `holder` has the declared content. The note says where the outcome falls short.
    Nothing { holder: &'a Version, note: Option<String> },
    /// The ledger must be stored before the write.
    Write { write: Box<Write>, ledger: Ledger },
}

impl<'a> Versions<'a> {
    /// Only reads, so that every refusal comes before the first write.
    pub fn need(&self) -> Planned<Need<'a>> {
        self.check_written()?;
        let name = self.apply.declared.model.version_name.as_deref();
        let holder = match name {
            Some(name) => match self.named(name)? {
                Some(version) if version.status != Status::Active && self.refusal(true).is_none() => {
                    return self.discard(version);
                }
                found => found.filter(|version| version.status == Status::Active),
            },
            None => self.unnamed_holder()?,
        };
        match holder {
            Some(holder) => self.bring_latest_into_line(holder),
            None => self.make_holder(name.is_some()),
        }
    }

    /// The number that the pin names, or nothing while that version is still to be written.
    pub fn pinned(&self, pin: &Pin, need: &Need) -> Planned<Option<u32>> {
        let writes = matches!(need, Need::Write { .. });
        let (found, is_coming) = match *pin {
            Pin::Number(number) => (Some(number), number == self.document.latest + 1),
            Pin::Name(name) => {
                let is_declared = self.apply.declared.model.version_name.as_deref() == Some(name);
                (self.observed.version_named(name)?, is_declared)
            }
        };
        let version = found.map(|number| self.settled(number)).transpose()?.flatten();
        match version {
            Some(version) if version.status == Status::Active => Ok(Some(version.number)),
            _ if writes && is_coming => Ok(None),
            _ => step(unknown_pin(pin)),
        }
    }

    /// The version that this operation made. A replayed create knows its own by the token.
    fn written(&self) -> Option<u32> {
        if let Stage::Written { number, .. } = self.stage {
            return Some(*number);
        }
        let is_fresh = self.record.made_here && self.document.latest == 1 && is_own_creation(self.apply, self.record);
        let first = self.observed.default_version(self.document).ok()?;
        (is_fresh && first.status != Status::Active).then_some(1)
    }

    fn check_written(&self) -> Planned<()> {
        let Some(number) = self.written() else { return Ok(()) };
        let Some(version) = self.settled(number)? else {
            let recheck = Query::Describe(Which::Number(number));
            return wait(format!("version {number} to appear"), recheck, PATIENCE_FOR_VISIBILITY);
        };
        let Status::Failed { reason } = &version.status else { return Ok(()) };
        let failure = Failure::new(
            ErrorCode::NotStabilized,
            format!(
                "version {number} ended Failed. SSM said: {reason}. Check that the execution role can read each attachment."
            ),
        );
        match self.stage {
            Stage::Written { named, .. } => {
                let refusal = Refusal { named: *named, as_duplicate: false, failure };
                Err(Step::Advance(Stage::Refused { refusal, candidate: None }))
            }
            _ => step(failure),
        }
    }

    /// The version, if it exists, once it is Active or Failed.
    fn settled(&self, number: u32) -> Planned<Option<&'a Version>> {
        let version = self.observed.version(number)?;
        if version.is_some_and(|version| matches!(version.status, Status::Pending(_))) {
            let which = if number == self.document.default { Which::Default } else { Which::Number(number) };
            return wait(format!("version {number} to become Active"), Query::Describe(which), PATIENCE_FOR_WORK);
        }
        Ok(version)
    }

    fn fit(&self, version: &Version) -> Planned<Fit> {
        if version.status != Status::Active {
            return Ok(Fit::Differs);
        }
        let is_ours = self.written() == Some(version.number);
        let standard = Standard { apply: self.apply, current: self.current()?, ledger: &self.record.attachments };
        matching::fit(&standard, version, is_ours, self.observed)
    }

    /// The least that counts as a match. Once SSM has had its say, what it would not clear is as good as cleared.
    fn enough(&self) -> Fit {
        let has_had_its_say = matches!(self.stage, Stage::Written { .. }) || self.refusal(false).is_some();
        if has_had_its_say { Fit::Nearly } else { Fit::Exactly }
    }

    fn first_fitting(&self, numbers: impl IntoIterator<Item = u32>, least: Fit) -> Planned<Option<&'a Version>> {
        for number in numbers {
            if let Some(version) = self.settled(number)?
                && self.fit(version)? >= least
            {
                return Ok(Some(version));
            }
        }
        Ok(None)
    }

    /// The version with the declared name, if it matches or has Failed.
    fn named(&self, name: &str) -> Planned<Option<&'a Version>> {
        self.settled(self.document.latest)?;
        let number = match self.observed.version_named(name) {
            Err(_) if self.writes_first && matches!(self.stage, Stage::Start) && changes_version(self.apply) => None,
            found => found?,
        };
        let Some(version) = number.map(|number| self.settled(number)).transpose()?.flatten() else { return Ok(None) };
        // Dropping a property while keeping the name asks for a change that a named version cannot take.
        let keeps_name = matching::was_declared_before(self.apply, version);
        let least = if keeps_name && !self.apply.says_rollback() { self.enough() } else { Fit::Nearly };
        let is_in_the_way = version.status != Status::Active && version.number != self.document.default;
        if is_in_the_way || self.fit(version)? >= least {
            return Ok(Some(version));
        }
        step(self.written_otherwise().unwrap_or_else(|| {
            Failure::invalid(format!(
                "VersionName {name:?} belongs to version {}, which has other content or properties. A named version \
                cannot change, so give the new one another VersionName.",
                version.number
            ))
        }))
    }

    fn unnamed_holder(&self) -> Planned<Option<&'a Version>> {
        let Document { default, latest, .. } = *self.document;
        let staged = self.record.pinned.map(|pinned| pinned.staged);
        // Behind a pin the default is expected to differ, and finding that out can cost a call.
        let in_use = Some(default).filter(|_| staged.is_none() || self.apply.declared.model.pin().is_none());
        let exact =
            self.first_fitting([staged, in_use, self.written(), Some(latest)].into_iter().flatten(), Fit::Exactly)?;
        if exact.is_some() || self.enough() == Fit::Exactly {
            return Ok(exact);
        }
        let near =
            self.first_fitting([self.written(), Some(latest), staged, in_use].into_iter().flatten(), Fit::Nearly)?;
        match self.stage {
            Stage::Refused { refusal, candidate } if near.is_none() && self.failed_duplicate()?.is_none() => {
                self.search(refusal, candidate.unwrap_or(latest))
            }
            _ => Ok(near),
        }
    }

    /// SSM lists versions without their hashes, so each costs a call and the search may span invocations.
    fn search(&self, refusal: &Refusal, candidate: u32) -> Planned<Option<&'a Version>> {
        match self.first_fitting([candidate], Fit::Nearly)? {
            None if candidate > 1 => {
                Err(Step::Advance(Stage::Refused { refusal: refusal.clone(), candidate: Some(candidate - 1) }))
            }
            found => Ok(found),
        }
    }

    fn make_holder(&self, named: bool) -> Planned<Need<'a>> {
        if let Some(failed) = self.failed_duplicate()? {
            return self.discard(failed);
        }
        match self.written_otherwise().or_else(|| self.refusal(named)) {
            Some(failure) => step(failure),
            None => self.add_version(named, self.current()?),
        }
    }

    /// Some consumers follow `$LATEST`, so a change, and above all a rollback, must reach it too.
    fn bring_latest_into_line(&self, holder: &'a Version) -> Planned<Need<'a>> {
        let latest = self.document.latest;
        let is_in_line = !changes_version(self.apply)
            || holder.number == latest
            || self.written().is_some()
            || self.first_fitting([latest], self.enough())?.is_some();
        if is_in_line {
            let note = format!(
                "Version {} is used, although SSM keeps a property on it that the template does not set, or its \
                attachments cannot be compared.",
                holder.number
            );
            return Ok(Need::Nothing { holder, note: (self.fit(holder)? == Fit::Nearly).then_some(note) });
        }
        if let Some(failed) = self.failed_duplicate()? {
            return self.discard(failed);
        }
        let Some(refusal) = self.refusal(false) else { return self.add_version(false, holder) };
        let note = format!(
            "SSM would not take another version, so the matching version {} is used, and $LATEST is still version \
            {latest}: {}",
            holder.number, refusal.message
        );
        Ok(Need::Nothing { holder, note: Some(note) })
    }

    /// The version that held the declared content until now.
    fn current(&self) -> Planned<&'a Version> {
        self.observed.declared_version(self.document, self.record.pinned)
    }

    fn add_version(&self, named: bool, current: &Version) -> Planned<Need<'a>> {
        let Some(latest) = self.settled(self.document.latest)? else {
            return wait(
                "the latest version to appear".into(),
                Query::Describe(Which::Default),
                PATIENCE_FOR_VISIBILITY,
            );
        };
        let standard = Standard { apply: self.apply, current, ledger: &self.record.attachments };
        let (mut version, ledger) = matching::next_version(&standard, self.name, latest, self.observed)?;
        version.name = version.name.filter(|_| named);
        Ok(Need::Write { write: Box::new(Write::AddVersion { version, latest: latest.number }), ledger })
    }

    /// A Failed latest version of which SSM called ours a duplicate.
    fn failed_duplicate(&self) -> Planned<Option<&'a Version>> {
        let Document { default, latest, .. } = *self.document;
        match self.stage {
            Stage::Refused { refusal, .. } if refusal.as_duplicate && latest != default => {
                Ok(self.settled(latest)?.filter(|version| matches!(version.status, Status::Failed { .. })))
            }
            _ => Ok(None),
        }
    }

    /// A Failed version has nothing that anyone can run. It goes only when it blocks the next try.
    fn discard(&self, failed: &Version) -> Planned<Need<'a>> {
        let write = Write::DiscardVersion { number: failed.number, force: needs_force(&self.document.document_type) };
        Ok(Need::Write { write: Box::new(write), ledger: self.record.attachments.clone() })
    }

    /// Why a version, with or without a name, cannot be added.
    fn refusal(&self, named: bool) -> Option<Failure> {
        match self.stage {
            Stage::Refused { refusal, .. } if refusal.named == named => Some(refusal.failure.clone()),
            _ => self.frozen(),
        }
    }

    fn frozen(&self) -> Option<Failure> {
        let schema_version = &self.observed.default_version(self.document).ok()?.schema_version;
        (self.document.document_type == "Command" && schema_version == "1.2").then(|| {
            Failure::invalid(
                "SSM cannot add a version to a Command document of schema 1.2, so nothing was changed. Give the new \
                content a new Name, which replaces the document, and write it in schema 2.2 so that it can be versioned.",
            )
        })
    }

    /// The failure if our own version turns out not to match. Writing it again would only pile up versions.
    fn written_otherwise(&self) -> Option<Failure> {
        let message = format!(
            "SSM accepted version {}, but reports other content or properties for it. Compare it with the template.",
            self.written()?
        );
        Some(Failure::new(ErrorCode::NotStabilized, message))
    }
}

pub fn unknown_pin(pin: &Pin) -> Failure {
    let label = match pin {
        Pin::Number(number) => number.to_string(),
        Pin::Name(name) => format!("{name:?}"),
    };
    Failure::invalid(format!(
        "the pin names version {label}, but no such version is Active or about to be made. Pin a version that \
        `aws ssm list-document-versions` shows, or remove the pin."
    ))
}
