//! What an operation knows that live state cannot tell it. It travels in the callback context.

use serde::{Deserialize, Serialize};

use crate::failure::Failure;
use crate::ssm::{Shares, Write};

#[derive(Clone, Default, Deserialize, Serialize)]
pub enum Stage {
    #[default]
    Start,
    /// A write may have clashed or half happened, so nothing more is written without looking first.
    Cautious,
    /// SSM accepted this version from us. No operation writes a second one.
    Written {
        number: u32,
        named: bool,
    },
    /// SSM will not take the version. Existing ones are searched for a match, downwards from `candidate`.
    Refused {
        refusal: Refusal,
        candidate: Option<u32>,
    },
    /// A delete has passed its checks.
    Removing(Removal),
    /// SSM accepted the delete.
    Deleted(Removal),
    /// A delete failed for good, and the shares that it revoked are being put back.
    Restoring {
        removal: Removal,
        failure: Failure,
    },
    Restored(Failure),
}

#[derive(Clone, Deserialize, Serialize)]
pub struct Refusal {
    /// Whether the refused version had a name. An unnamed copy may still be accepted.
    pub named: bool,
    pub as_duplicate: bool,
    pub failure: Failure,
}

#[derive(Clone, Default, Deserialize, PartialEq, Serialize)]
pub struct Removal {
    /// Tells this document from one that is created under its name in the meantime.
    pub token: Option<String>,
    pub revoked: Shares,
}

impl Stage {
    /// The stage once `write` has been sent, whatever becomes of it.
    pub fn sent(self, write: &Write) -> Self {
        match write {
            Write::Create { .. } | Write::DiscardVersion { .. } => Self::Cautious,
            _ => self,
        }
    }

    pub fn accepted(self, write: &Write, made: Option<u32>) -> Self {
        match (write, made, self) {
            (Write::Create { version, .. } | Write::AddVersion { version, .. }, Some(number), _) => {
                Self::Written { number, named: version.name.is_some() }
            }
            (Write::Delete { .. }, _, Self::Removing(removal)) => Self::Deleted(removal),
            (.., stage) => stage,
        }
    }

    /// The stage in which to make amends for `failure`, or the failure to report.
    pub fn failed(self, failure: Failure) -> Result<Self, Failure> {
        match self {
            Self::Removing(removal) | Self::Deleted(removal) if !removal.revoked.is_empty() => {
                Ok(Self::Restoring { removal, failure })
            }
            Self::Restoring { failure: first, .. } => Err(first.and(&format!(
                "The shares revoked for the delete could not all be put back, and the log names them: {}",
                failure.message
            ))),
            _ => Err(failure),
        }
    }
}
