//! What the type remembers about a document, in tags on that document. `docs/tags.md` specifies the format.
//!
//! The state tag decides what may be deleted, so it is read strictly. The other tags only shape what READ gives back, so
//! what cannot be understood in them is ignored.

mod form;
mod ledger;
mod order;
mod requires;

use serde::Deserialize;
use serde::de::IntoDeserializer;
use serde::de::value::{Error as ValueError, StrDeserializer};

pub use form::Form;
pub use ledger::Ledger;
pub use order::Order;

use crate::failure::Failure;
use crate::input::model::{Policy, Requirement};
use crate::ssm::Tags;

pub const TAG_PREFIX: &str = "versioned-ssm:";
const STATE: &str = "versioned-ssm:state";
const STACK: &str = "versioned-ssm:stack";
const LOGICAL_ID: &str = "versioned-ssm:logical-id";
const FORM: &str = "versioned-ssm:form";
const ATTACHMENTS: &str = "versioned-ssm:attachments";
const REQUIRES: &str = "versioned-ssm:requires";
const FORMAT: &str = "1";

/// Whether a tag is the user's to set and to see: not ours, and not AWS's.
pub fn is_user_key(key: &str) -> bool {
    let key = key.to_lowercase();
    !key.starts_with(TAG_PREFIX) && !key.starts_with("aws:")
}

/// The default is the record of a document that this type has never written to.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Record {
    pub policy: Policy,
    pub owner: Option<Owner>,
    /// Whether this type created the document, as against adopting or importing it.
    pub made_here: bool,
    /// Of the create that made the document or last took it over.
    pub token: Option<String>,
    pub sharing: SharingState,
    pub pinned: Option<Pinned>,
    /// Fingerprint of the declared `Requires`.
    pub requires: Option<String>,
    /// Fingerprint of the stack tags that another resource type had left when our stack last wrote.
    pub inherited_tags: Option<String>,
    pub released: Option<ReleasedBy>,
    pub form: Form,
    pub declared_requires: Vec<Requirement>,
    pub attachments: Ledger,
    pub order: Order,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Owner {
    pub stack_id: String,
    pub logical_id: String,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum SharingState {
    #[default]
    Unmanaged,
    Managed,
    /// Managed since an update that declared shares which were already there. Holds a fingerprint of that update.
    Adopted(String),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pinned {
    pub by_name: bool,
    /// The version that holds the declared content.
    pub staged: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ReleasedBy {
    Stack,
    NoStack,
}

impl Owner {
    /// From `arn:…:stack/NAME/UUID`.
    pub fn stack_name(&self) -> &str {
        self.stack_id.split('/').nth(1).unwrap_or(&self.stack_id)
    }
}

impl Record {
    /// Nothing, if the document has none of our tags.
    pub fn read(tags: &Tags) -> Result<Option<Self>, Failure> {
        if !tags.keys().any(|key| key.starts_with(TAG_PREFIX)) {
            return Ok(None);
        }
        let tag = |key| tags.get(key).map(String::as_str).unwrap_or_default();
        let state = Self::parse_state(tag(STATE)).map_err(|fault| {
            Failure::invalid(format!(
                "its tag {STATE} cannot be read ({fault}), so its owner and deletion policy are unknown and nothing was \
                changed. If a newer release of this type wrote the tag, use that release. Otherwise restore the tag, or \
                remove every {TAG_PREFIX} tag and update the resource."
            ))
        })?;
        Ok(Some(Self {
            owner: tags.get(STACK).map(|id| Owner { stack_id: id.clone(), logical_id: tag(LOGICAL_ID).to_owned() }),
            form: Form::parse(tag(FORM)),
            declared_requires: requires::parse(tag(REQUIRES)),
            attachments: Ledger::parse(tag(ATTACHMENTS)),
            order: Order::read(tags),
            ..state
        }))
    }

    fn parse_state(text: &str) -> Result<Self, String> {
        let mut fields = std::collections::BTreeMap::new();
        for word in text.split_whitespace() {
            let (name, value) = word.split_once('=').ok_or(format!("{word} has no value"))?;
            if fields.insert(name, value).is_some() {
                return Err(format!("{name} is given twice"));
            }
        }
        match fields.remove("format") {
            Some(FORMAT) => {}
            Some(other) => return Err(format!("it has format {other}, and this release knows format {FORMAT}")),
            None => return Err("it is missing or has no format".into()),
        }
        let policy: StrDeserializer<ValueError> = fields.remove("policy").unwrap_or_default().into_deserializer();
        let mut record =
            Self { policy: Policy::deserialize(policy).or(Err("it has no known policy"))?, ..Self::default() };
        for (name, value) in fields {
            let unknown = || format!("{name}={value} is unknown");
            match (name, value.split_once(':').unwrap_or((value, ""))) {
                ("origin", ("created", "")) => record.made_here = true,
                ("token", _) => record.token = Some(value.into()),
                ("sharing", ("managed", "")) => record.sharing = SharingState::Managed,
                ("sharing", ("adopted", update)) => record.sharing = SharingState::Adopted(update.into()),
                ("pin", (by @ ("name" | "number"), staged)) => {
                    record.pinned =
                        Some(Pinned { by_name: by == "name", staged: staged.parse().map_err(|_| unknown())? });
                }
                ("requires", _) => record.requires = Some(value.into()),
                ("inherited", _) => record.inherited_tags = Some(value.into()),
                ("released", ("stack", "")) => record.released = Some(ReleasedBy::Stack),
                ("released", ("no-stack", "")) => record.released = Some(ReleasedBy::NoStack),
                _ => return Err(unknown()),
            }
        }
        Ok(record)
    }

    pub fn to_tags(&self) -> Tags {
        let mut tags = self.state_tag();
        tags.insert(FORM.into(), self.form.to_string());
        if let Some(owner) = &self.owner {
            tags.extend([(STACK.into(), owner.stack_id.clone()), (LOGICAL_ID.into(), owner.logical_id.clone())]);
        }
        tags.extend(requires::to_text(&self.declared_requires).map(|text| (REQUIRES.into(), text)));
        tags.extend(self.attachments.to_text().map(|text| (ATTACHMENTS.into(), text)));
        tags.extend(self.order.to_tags());
        tags
    }

    pub fn state_tag(&self) -> Tags {
        let sharing = match &self.sharing {
            SharingState::Unmanaged => None,
            SharingState::Managed => Some("managed".into()),
            SharingState::Adopted(update) => Some(format!("adopted:{update}")),
        };
        let pin = |pin: Pinned| format!("{}:{}", if pin.by_name { "name" } else { "number" }, pin.staged);
        let fields = [
            ("format", Some(FORMAT.into())),
            ("policy", Some(format!("{:?}", self.policy))),
            ("origin", self.made_here.then(|| "created".into())),
            ("token", self.token.clone()),
            ("sharing", sharing),
            ("pin", self.pinned.map(pin)),
            ("requires", self.requires.clone()),
            ("inherited", self.inherited_tags.clone()),
            ("released", self.released.map(|by| if by == ReleasedBy::Stack { "stack" } else { "no-stack" }.into())),
        ];
        let words: Vec<String> =
            fields.into_iter().filter_map(|(name, value)| Some(format!("{name}={}", value?))).collect();
        [(STATE.into(), words.join(" "))].into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every field of format 1, as documents in the field hold it. A later release must still open this.
    #[test]
    fn format_1_opens_whole() {
        let state = "format=1 policy=RetainIfShared origin=created token=0123456789abcdef \
            sharing=adopted:1123456789abcdef pin=number:99999999 requires=2123456789abcdef inherited=3123456789abcdef \
            released=no-stack";
        assert!(state.len() <= 256, "the longest state fits in a tag");
        let tags: Tags = [
            (STATE, state),
            (STACK, "arn:aws:cloudformation:us-east-1:123456789012:stack/prod/1"),
            (LOGICAL_ID, "Runbook"),
            (FORM, "AdoptExisting=true Content=object"),
            (REQUIRES, "arn:aws:ssm:us-east-1:123456789012:document/Schema@LATEST Bare Pinned@7"),
            (ATTACHMENTS, "1:4123456789abcdef 5:-"),
            ("versioned-ssm:order-1", "0/abcdEFGH"),
        ]
        .map(|(key, value)| (key.to_owned(), value.to_owned()))
        .into();

        let record = Record::read(&tags).unwrap().unwrap();
        assert_eq!(record.to_tags(), tags);
        assert_eq!((record.policy, record.released), (Policy::RetainIfShared, Some(ReleasedBy::NoStack)));
        assert_eq!(record.pinned, Some(Pinned { by_name: false, staged: 99_999_999 }));
        let versions: Vec<_> = record.declared_requires.iter().map(|required| required.version.as_deref()).collect();
        assert_eq!(versions, [Some("$LATEST"), None, Some("7")]);
        assert_eq!(record.owner.unwrap().stack_name(), "prod");
        assert_eq!([4, 5].map(|number| record.attachments.sources_of(number)), [Some("4123456789abcdef"), None]);
    }
}
