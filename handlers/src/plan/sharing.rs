//! Whether shares are ours to change, and the calls that change them.

use super::{Observed, Planned, Step, step};
use crate::digest::fingerprint;
use crate::failure::{Failure, some_of};
use crate::input::content::Content;
use crate::input::model::{Model, Pin, Sharing};
use crate::input::{Apply, accounts};
use crate::ssm::{Document, PUBLIC, Selector, Shares, Write};
use crate::stored::SharingState;

/// The most that ModifyDocumentPermission takes in a list.
const BATCH: usize = 20;

static NO_SHARES: Shares = Shares::new();

pub struct Decision<'a> {
    /// Nothing, if live shares are left alone.
    pub target: Option<&'a Shares>,
    /// What to store once the target holds.
    pub state: SharingState,
    pub note: Option<String>,
}

pub fn decide<'a>(apply: &'a Apply, stored: &SharingState, observed: &Observed) -> Planned<Decision<'a>> {
    let enforce = |target, state| Ok(Decision { target: Some(target), state, note: None });
    let leave = |note| Ok(Decision { target: None, state: SharingState::Unmanaged, note });
    let leave_earlier_shares = || {
        let note = "Shares that were there before this type managed them were left as they are.";
        leave((!observed.shares()?.is_empty()).then(|| note.to_owned()))
    };
    let (declared, previous) = (&apply.declared, apply.previous());
    let after = side(&declared.model, Some(&declared.content));

    let Some(target) = &declared.shares else {
        let Some(old) = previous.filter(|old| old.sharing.is_some()) else { return leave(None) };
        return match stored {
            SharingState::Unmanaged => leave_earlier_shares(),
            SharingState::Adopted(update)
                if *update == fingerprint(&(after, side(&old.model, old.content.as_ref()))) =>
            {
                leave_earlier_shares()
            }
            _ => enforce(&NO_SHARES, SharingState::Unmanaged),
        };
    };
    if *stored != SharingState::Unmanaged {
        return enforce(target, stored.clone());
    }
    let live = observed.shares()?;
    // An import records a template without running a handler. Outside a stack, the previous model is only READ's output.
    let was_imported = |old: &Sharing| apply.asker.is_some() && accounts::shares(old, true, &mut vec![]) == *live;
    match previous {
        _ if live.is_empty() => enforce(target, SharingState::Managed),
        None if live == target => enforce(target, SharingState::Managed),
        Some(old) if old.model.sharing.as_ref().is_some_and(was_imported) => enforce(target, SharingState::Managed),
        Some(old) if live == target => {
            enforce(target, SharingState::Adopted(fingerprint(&(side(&old.model, old.content.as_ref()), after))))
        }
        _ if apply.says_rollback() => leave_earlier_shares(),
        _ => step(Failure::invalid(format!(
            "it has shares that this type has never managed, so the first Sharing must equal them. Nothing was changed. \
            Shared but not declared: {}. Declared but not shared: {}. Declare the present shares, then change them in a \
            second update.",
            some_of(difference(live, target)),
            some_of(difference(target, live)),
        ))),
    }
}

/// One side of an update, as its fingerprint takes it.
fn side<'a>(model: &'a Model, content: Option<&'a Content>) -> (&'a Model, Option<&'a str>) {
    (model, content.map(|content| content.hash.as_str()))
}

fn difference(these: &Shares, those: &Shares) -> Vec<String> {
    let differing = these.iter().filter(|(account, selector)| those.get(*account) != Some(selector));
    differing.map(|(account, selector)| format!("{account} ({})", selector.as_str())).collect()
}

/// Holds if there are no accounts. `all` never shares a call with an account.
fn in_batches<'a>(accounts: impl Iterator<Item = &'a String>, write: impl Fn(Vec<String>) -> Write) -> Planned<()> {
    let (public, private): (Vec<_>, Vec<_>) = accounts.cloned().partition(|account| account == PUBLIC);
    let writes: Vec<_> = public.chunks(1).chain(private.chunks(BATCH)).map(|batch| write(batch.to_vec())).collect();
    if writes.is_empty() { Ok(()) } else { Err(Step::Write(writes)) }
}

/// Holds once no account of `target` has a live selector that calls for a change. Widest first: should a call turn out
/// to move accounts that it does not name, the last one leaves them narrow.
fn change_selectors(
    target: &Shares,
    live: &Shares,
    is_due: impl Fn(Option<Selector>, Selector) -> bool,
    write: impl Fn(Vec<String>, Selector) -> Write,
) -> Planned<()> {
    Selector::NARROWEST_FIRST.into_iter().rev().try_for_each(|selector| {
        let due = target
            .iter()
            .filter(|(account, wanted)| **wanted == selector && is_due(live.get(*account).copied(), selector));
        in_batches(due.map(|(account, _)| account), |accounts| write(accounts, selector))
    })
}

pub fn revoke_all_but(target: &Shares, observed: &Observed) -> Planned<()> {
    in_batches(observed.shares()?.keys().filter(|account| !target.contains_key(*account)), Write::Revoke)
}

/// `target`, less the accounts that must go without a share until the default is in place.
///
/// Neither `$DEFAULT` nor `$LATEST` includes the other. So an account that moves between them could be shown a default
/// that neither its old share nor its new one grants: the outgoing one, or the one that a pin brings in.
pub fn until_promoted(target: &Shares, pin: Option<Pin>, document: &Document, observed: &Observed) -> Planned<Shares> {
    let (live, default) = (observed.shares()?, observed.default_version(document)?);
    let pin_stays = pin.map(|pin| match pin {
        Pin::Number(number) => number == default.number,
        Pin::Name(name) => default.name.as_deref() == Some(name),
    });
    let mut shares = target.clone();
    shares.retain(|account, wanted| match (live.get(account), wanted) {
        (Some(Selector::Latest), Selector::Default) => document.default == document.latest || pin_stays == Some(true),
        (Some(Selector::Default), Selector::Latest) => pin_stays != Some(false),
        _ => true,
    });
    Ok(shares)
}

/// Holds once nobody has been seen to have more than `target` gives them.
pub fn narrow(target: &Shares, observed: &Observed) -> Planned<()> {
    revoke_all_but(target, observed)?;
    let write = |accounts, selector| Write::Narrow { accounts, selector };
    change_selectors(target, observed.shares()?, |live, wanted| live > Some(wanted), write)?;
    observed.confirm_narrowing()
}

/// Holds once everybody has been seen to have at least what `target` gives them.
pub fn widen(target: &Shares, observed: &Observed) -> Planned<()> {
    let write = |accounts, selector| Write::Grant { accounts, selector };
    change_selectors(target, observed.shares()?, |live, wanted| live < Some(wanted), write)?;
    observed.confirm_shares()
}
