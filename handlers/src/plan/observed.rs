//! What one invocation has seen of SSM. Asking for something unseen plans the step of observing it.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::{Planned, Step};
use crate::ssm::{Document, Format, Page, Shares, Status, Tags, Version, Which, Write};
use crate::stored::Pinned;

#[derive(Clone, Debug, Serialize)]
pub enum Query {
    Describe(Which),
    Content { number: u32, format: Format },
    Shares,
    Associations,
    ResourcePolicies,
    Documents { token: Option<String>, limit: u32 },
}

pub enum Observation {
    Described(Which, Option<Box<(Document, Version)>>),
    Content(u32, String),
    Shares(Shares),
    Associations(Vec<String>),
    ResourcePolicies(Vec<String>),
    Documents(Page<(String, Tags)>),
}

/// An accepted write is assumed to have worked, so that 50 batches of accounts need no 50 readings. The `confirm…`
/// methods insist on a reading taken since, and SUCCESS rests only on those.
#[derive(Default)]
pub struct Observed {
    document: Option<Option<Document>>,
    document_is_assumed: bool,
    versions: BTreeMap<u32, Option<Version>>,
    version_names: BTreeMap<String, Option<u32>>,
    contents: BTreeMap<u32, String>,
    shares: Option<Shares>,
    assumed_of_shares: BTreeSet<ShareChange>,
    associations: Option<Vec<String>>,
    resource_policies: Option<Vec<String>>,
    pages: Vec<Page<(String, Tags)>>,
}

#[derive(Eq, Ord, PartialEq, PartialOrd)]
enum ShareChange {
    Narrowing,
    Widening,
}

fn seen<T>(value: Option<T>, query: Query) -> Planned<T> {
    value.ok_or(Step::Observe(query))
}

impl Observed {
    /// The one place that decides whether the document exists.
    pub fn document(&self) -> Planned<Option<&Document>> {
        seen(self.document.as_ref().map(Option::as_ref), Query::Describe(Which::Default))
    }

    pub fn confirm_document(&self) -> Planned<()> {
        seen((!self.document_is_assumed).then_some(()), Query::Describe(Which::Default))
    }

    /// It comes with the document, at no further call.
    pub fn default_version(&self, document: &Document) -> Planned<&Version> {
        seen(self.versions.get(&document.default).and_then(Option::as_ref), Query::Describe(Which::Default))
    }

    /// The version that last held the declared content: the one staged behind a pin, else the default.
    pub fn declared_version(&self, document: &Document, pinned: Option<Pinned>) -> Planned<&Version> {
        let staged = pinned.map(|pinned| self.version(pinned.staged)).transpose()?.flatten();
        staged.map_or_else(|| self.default_version(document), Ok)
    }

    pub fn is_being_deleted(&self, document: &Document) -> Planned<bool> {
        Ok(self.default_version(document)?.status == Status::Deleting)
    }

    pub fn version(&self, number: u32) -> Planned<Option<&Version>> {
        seen(self.versions.get(&number).map(Option::as_ref), Query::Describe(Which::Number(number)))
    }

    /// The number of the version with this name. A Failed version may or may not keep its name, so SSM is asked.
    pub fn version_named(&self, name: &str) -> Planned<Option<u32>> {
        let has_name = |version: &&Version| {
            version.name.as_deref() == Some(name) && !matches!(version.status, Status::Failed { .. })
        };
        match self.versions.values().flatten().find(has_name) {
            Some(version) => Ok(Some(version.number)),
            None => seen(self.version_names.get(name).copied(), Query::Describe(Which::Name(name.into()))),
        }
    }

    pub fn content(&self, version: &Version) -> Planned<&str> {
        let query = Query::Content { number: version.number, format: version.format };
        seen(self.contents.get(&version.number).map(String::as_str), query)
    }

    pub fn shares(&self) -> Planned<&Shares> {
        seen(self.shares.as_ref(), Query::Shares)
    }

    pub fn confirm_narrowing(&self) -> Planned<()> {
        seen((!self.assumed_of_shares.contains(&ShareChange::Narrowing)).then_some(()), Query::Shares)
    }

    pub fn confirm_shares(&self) -> Planned<()> {
        seen(self.assumed_of_shares.is_empty().then_some(()), Query::Shares)
    }

    pub fn associations(&self) -> Planned<&[String]> {
        seen(self.associations.as_deref(), Query::Associations)
    }

    pub fn resource_policies(&self) -> Planned<&[String]> {
        seen(self.resource_policies.as_deref(), Query::ResourcePolicies)
    }

    pub fn pages(&self) -> &[Page<(String, Tags)>] {
        &self.pages
    }

    pub fn record(&mut self, observation: Observation) {
        match observation {
            Observation::Described(which, described) => {
                let (document, version) = described.map(|described| *described).unzip();
                let number = version.as_ref().map(|version| version.number);
                match which {
                    Which::Default => (self.document, self.document_is_assumed) = (Some(document), false),
                    Which::Number(asked) => drop(self.versions.insert(asked, None)),
                    Which::Name(name) => drop(self.version_names.insert(name, number)),
                }
                self.versions.extend(number.map(|number| (number, version)));
            }
            Observation::Content(number, text) => drop(self.contents.insert(number, text)),
            Observation::Shares(shares) => (self.shares, self.assumed_of_shares) = (Some(shares), BTreeSet::new()),
            Observation::Associations(labels) => self.associations = Some(labels),
            Observation::ResourcePolicies(ids) => self.resource_policies = Some(ids),
            Observation::Documents(page) => self.pages.push(page),
        }
    }

    /// Takes in a write that SSM accepted.
    pub fn assume(&mut self, write: &Write, made: Option<u32>) {
        match write {
            Write::Create { .. } => *self = Self { shares: Some(Shares::new()), ..Self::default() },
            Write::Delete { .. } | Write::DiscardVersion { .. } => *self = Self::default(),
            // Tags say who owns the document, which is never assumed.
            Write::Tag(_) => self.document = None,
            Write::Untag(keys) => {
                self.assume_of_document(|document| document.tags.retain(|key, _| !keys.contains(key)))
            }
            Write::Promote(number) => self.assume_of_document(|document| document.default = *number),
            Write::AddVersion { version, .. } => {
                self.version_names.extend(version.name.clone().map(|name| (name, made)));
                self.assume_of_document(|document| document.latest = made.unwrap_or(document.latest));
            }
            Write::Grant { accounts, selector } | Write::Narrow { accounts, selector } => {
                let change =
                    if matches!(write, Write::Grant { .. }) { ShareChange::Widening } else { ShareChange::Narrowing };
                self.assume_of_shares(change).extend(accounts.iter().map(|account| (account.clone(), *selector)));
            }
            Write::Revoke(accounts) => {
                self.associations = None;
                let shares = self.assume_of_shares(ShareChange::Narrowing);
                for account in accounts {
                    shares.remove(account);
                }
            }
        }
    }

    fn assume_of_document(&mut self, change: impl FnOnce(&mut Document)) {
        if let Some(Some(document)) = &mut self.document {
            change(document);
            self.document_is_assumed = true;
        }
    }

    fn assume_of_shares(&mut self, change: ShareChange) -> &mut Shares {
        self.assumed_of_shares.insert(change);
        self.shares.get_or_insert_default()
    }
}
