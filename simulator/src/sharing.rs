//! Shares with accounts, and resource policies.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::error::{Answer, ApiError, refuse};
use crate::input::Input;
use crate::store::{Context, Document, Store, bare_name};

const PUBLIC: &str = "all";

pub(crate) fn check_no_policy(document: &Document, context: &Context) -> Result<(), ApiError> {
    if context.settings.unverified.resource_policy_excludes_shares && !document.policies.is_empty() {
        return refuse("InvalidDocumentOperation", "");
    }
    Ok(())
}

fn shareable<'a>(store: &'a mut Store, context: &Context, input: Input) -> Result<&'a mut Document, ApiError> {
    if input.required("PermissionType")? != "Share" {
        return refuse("InvalidPermissionType", "");
    }
    let document = store.document(input.required("Name")?)?;
    check_no_policy(document, context)?;
    Ok(document)
}

pub(crate) fn describe(store: &mut Store, context: &Context, input: Input) -> Answer {
    let default_size = if context.settings.unverified.permission_pages_default_to_twenty { 20 } else { 200 };
    // No order is promised, so this is neither the order added nor the ascending one.
    let shares = shareable(store, context, input)?.shares.iter().rev().collect();
    let (page, next) = input.page(shares, default_size, 200)?;
    let info = |(id, selector): &(&String, &String)| json!({"AccountId": id, "SharedDocumentVersion": selector});
    Ok(json!({
        "AccountIds": page.iter().map(|(id, _)| id).collect::<Vec<_>>(),
        "AccountSharingInfoList": page.iter().map(info).collect::<Value>(),
        "NextToken": next,
    }))
}

pub(crate) fn modify(store: &mut Store, context: &Context, input: Input) -> Answer {
    let (settings, switches) = (context.settings, context.settings.unverified);
    let [mut add, remove] = ["AccountIdsToAdd", "AccountIdsToRemove"]
        .map(|list| input.texts(list).iter().map(|id| id.to_lowercase()).collect::<Vec<_>>());
    if add.is_empty() && remove.is_empty() {
        let message = "Either AccountIdsToAdd or AccountIdsToRemove must be specified for API operation";
        return refuse("InvalidParameterException", message);
    }
    let mixed = || refuse("DocumentPermissionLimit", "Accounts can either be all or a group of AWS accounts");
    if [&add, &remove].iter().any(|list| list.len() > 1 && list.iter().any(|id| id == PUBLIC)) {
        return mixed();
    }
    let public_documents = store.documents.values().filter(|document| document.shares.contains_key(PUBLIC)).count();
    let document = shareable(store, context, input)?;
    add.retain(|id| !remove.contains(id));
    let goes_public = add == [PUBLIC];
    if goes_public && settings.public_sharing_blocked {
        let blocked = refuse("InvalidDocumentOperation", "Public sharing is blocked for this account");
        return if switches.blocked_public_share_is_silent { Ok(json!({})) } else { blocked };
    }
    if goes_public && !document.shares.contains_key(PUBLIC) && public_documents >= settings.max_public_documents {
        return refuse("DocumentLimitExceeded", "");
    }

    let mut shares = document.shares.clone();
    shares.retain(|id, _| !remove.contains(id));
    if !add.is_empty() && shares.keys().any(|id| (id == PUBLIC) != goes_public) {
        if !switches.public_and_private_replace_each_other {
            return mixed();
        }
        shares.clear();
    }
    let selector = match input.text("SharedDocumentVersion") {
        _ if goes_public && switches.public_share_reads_as_all_versions => "$ALL",
        given => given.unwrap_or("$DEFAULT"),
    };
    if !add.is_empty() && switches.sharing_resets_other_selectors {
        add.extend(shares.keys().cloned());
    }
    shares.extend(add.into_iter().map(|id| (id, selector.to_owned())));
    if shares.len() > settings.max_accounts {
        return refuse("DocumentPermissionLimit", "");
    }
    document.shares = shares;
    Ok(json!({}))
}

fn policy_holder<'a>(store: &'a mut Store, context: &Context, input: Input) -> Result<&'a mut Document, ApiError> {
    let (arn, caller) = (input.required("ResourceArn")?, context.caller);
    let is_own = arn.contains(&format!(":ssm:{}:{}:document/", caller.region, caller.account));
    let document = store.documents.get_mut(bare_name(arn)).filter(|_| is_own);
    document.ok_or(ApiError::new("ResourceNotFoundException", ""))
}

pub(crate) fn put_policy(store: &mut Store, context: &Context, input: Input) -> Answer {
    let policies = &mut policy_holder(store, context, input)?.policies;
    policies.push(input.required("Policy")?.to_owned());
    Ok(json!({"PolicyId": format!("policy-{}", policies.len())}))
}

pub(crate) fn get_policies(store: &mut Store, context: &Context, input: Input) -> Answer {
    let entry = |(number, policy)| json!({"PolicyId": format!("policy-{number}"), "Policy": policy});
    let policies = (1..).zip(&policy_holder(store, context, input)?.policies).map(entry).collect();
    let (page, next) = input.page(policies, 50, 50)?;
    Ok(json!({"Policies": page, "NextToken": next}))
}

pub(crate) fn exposure(document: &Document, context: &Context) -> BTreeSet<(String, String)> {
    let sees = |selector: &str, number| match selector {
        "$DEFAULT" => number == document.default,
        "$LATEST" => number == document.latest(context).number,
        _ => true,
    };
    let usable = || document.versions.values().filter(|version| version.download_error.is_none());
    let pairs = document.shares.iter().flat_map(|(account, selector)| {
        let seen = usable().filter(move |version| sees(selector, version.number));
        seen.map(|version| (account.clone(), version.content.clone()))
    });
    pairs.collect()
}
