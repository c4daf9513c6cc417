//! The tags that a document should have, and the calls that give it them.

use super::{Planned, step};
use crate::input::Apply;
use crate::ssm::{Document, Tags, Write};
use crate::stored::{Record, TAG_PREFIX};

pub fn wanted(apply: &Apply, record: &Record) -> Tags {
    let mut tags = apply.declared.tags.clone();
    tags.extend(record.to_tags());
    tags
}

/// Removes first, so that swapping tags works at SSM's limit. Other people's tags are never removed.
pub fn converge(apply: &Apply, record: &Record, document: &Document) -> Planned<()> {
    let mut wanted = wanted(apply, record);
    let is_ours =
        |key: &String| key.starts_with(TAG_PREFIX) || apply.previous().is_some_and(|old| old.tag_keys.contains(key));
    let stale: Vec<String> =
        document.tags.keys().filter(|key| is_ours(key) && !wanted.contains_key(*key)).cloned().collect();
    if !stale.is_empty() {
        return step(Write::Untag(stale));
    }
    wanted.retain(|key, value| document.tags.get(key) != Some(value));
    if wanted.is_empty() { Ok(()) } else { step(Write::Tag(wanted)) }
}
