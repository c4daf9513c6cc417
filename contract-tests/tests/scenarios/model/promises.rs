//! What must hold around every operation. It knows SSM's state and the requests, and nothing of the handler's tags.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use super::story::tell;
use crate::prelude::*;

/// An account, and content that it can see.
type Exposure = BTreeSet<(String, String)>;

pub struct Promises<'a> {
    world: &'a World,
    /// All that could be seen at any moment of the present operation.
    exposed: Arc<Mutex<Exposure>>,
    /// An operation that failed halfway may or may not have left its owner and its policy, so each is a set.
    owners: BTreeSet<Option<String>>,
    policies: BTreeSet<String>,
    /// Whose model the document holds, until anybody else touches it.
    deployed_by: Option<Client<'a>>,
}

struct Before {
    versions: BTreeSet<(u32, String)>,
    exposure: Exposure,
    shares: Vec<String>,
    /// Of the versions that have not Failed.
    latest: Option<String>,
    is_associated: bool,
}

fn marker(content: &Value) -> String {
    let parsed = content.as_str().map_or(content.clone(), |text| serde_json::from_str(text).unwrap());
    parsed["description"].as_str().unwrap().to_owned()
}

fn policy(model: &Value) -> String {
    model["DocumentDeletionPolicy"].as_str().unwrap_or("Delete").to_owned()
}

/// In the form that `World::shares` has.
fn declared_shares(sharing: &Value) -> Vec<String> {
    let lists = [("AccountIds", ""), ("LatestVersionAccountIds", "$LATEST"), ("AllVersionsAccountIds", "$ALL")];
    let listed = |(list, selector): (&str, &'static str)| {
        let accounts = sharing[list].as_array().cloned().unwrap_or_default();
        accounts.into_iter().map(move |account| format!("{}{selector}", account.as_str().unwrap()))
    };
    let public = (sharing["Public"] == true || sharing["Public"] == "true").then(|| "all".to_owned());
    BTreeSet::from_iter(lists.into_iter().flat_map(listed).chain(public)).into_iter().collect()
}

impl<'a> Promises<'a> {
    pub fn new(world: &'a World) -> Self {
        let exposed = Arc::<Mutex<Exposure>>::default();
        let (ssm, caller, seen) = (world.ssm.clone(), world.caller.clone(), exposed.clone());
        world.after_each_call(move || seen.lock().unwrap().extend(ssm.exposure(&caller, NAME)));
        let mut promises = Self { world, exposed, owners: [].into(), policies: [].into(), deployed_by: None };
        promises.expect_drift();
        promises
    }

    /// The number and marker of each version that has not Failed.
    pub fn versions(&self) -> BTreeSet<(u32, String)> {
        let history = if self.world.exists() { self.world.history() } else { String::new() };
        let versions = history.split_whitespace().filter_map(|entry| entry.trim_start_matches('*').split_once(':'));
        versions
            .filter(|(_, marker)| *marker != "failed")
            .map(|(number, marker)| (number.parse().unwrap(), marker.into()))
            .collect()
    }

    pub fn is_as_deployed_by(&self, stack: &Client) -> bool {
        self.deployed_by.as_ref().is_some_and(|client| client.stack_id == stack.stack_id)
    }

    pub fn expect_drift(&mut self) {
        self.deployed_by = None;
        self.forget_if_absent();
    }

    fn forget_if_absent(&mut self) {
        if !self.world.exists() {
            (self.owners, self.policies) = ([None].into(), ["Delete".into()].into());
        }
    }

    pub fn watch(&mut self, client: &Client<'a>, request: &Value, run: impl FnOnce() -> Outcome) -> Outcome {
        let (world, model) = (self.world, &request["requestData"]["resourceProperties"]);
        let exists = world.exists();
        let versions = self.versions();
        let before = Before {
            exposure: world.exposure(),
            shares: if exists { world.shares() } else { vec![] },
            latest: versions.last().map(|(_, marker)| marker.clone()),
            versions,
            is_associated: world.outside("ListAssociations", json!({}))["Associations"] != json!([]),
        };
        tell(format!("{:?} {:?}\n{:?} {} {model}", before.versions, before.shares, client.stack_id, request["action"]));
        self.exposed.lock().unwrap().clear();
        let outcome = run();
        tell(format!("  {:?}\n  {} {}", outcome.actions(), outcome.event()["status"], outcome.message()));
        world.ssm.clear_faults();
        world.pass(Duration::from_secs(1));
        assert_ne!(outcome.event()["errorCode"], "InternalFailure");

        let is_delete = request["action"] == "DELETE";
        self.check_no_version_was_lost(client, model, is_delete, &before);
        self.check_nobody_saw_too_much(request, &before, &outcome);
        match (outcome.succeeded(), is_delete) {
            (true, true) => self.check_deleted(client, model, &before),
            (true, false) => self.check_applied(model, &outcome, &before),
            _ => {}
        }
        self.follow(client, request, &outcome);
        // An untouched document shows no drift, whatever others have tried.
        // Tags that others put there stay, and do show; the declared ones are checked on SUCCESS.
        let drift = self.deployed_by.iter().flat_map(Client::drift).filter(|property| property != "Tags");
        assert_eq!(drift.collect::<Vec<_>>(), [""; 0]);
        outcome
    }

    fn follow(&mut self, client: &Client<'a>, request: &Value, outcome: &Outcome) {
        let (is_delete, wrote) = (request["action"] == "DELETE", outcome.writes().count() > 0);
        if outcome.succeeded() && !is_delete {
            self.policies.clear();
            self.owners.retain(|_| client.stack_id.is_none() && request["action"] == "UPDATE");
        }
        if (wrote || outcome.succeeded()) && !is_delete {
            self.policies.insert(policy(&request["requestData"]["resourceProperties"]));
            self.owners.insert(client.stack_id.clone());
        }
        if wrote || outcome.succeeded() {
            self.deployed_by = (outcome.succeeded() && !is_delete).then(|| client.clone());
        }
        self.forget_if_absent();
    }

    fn check_no_version_was_lost(&self, client: &Client, model: &Value, is_delete: bool, before: &Before) {
        if self.versions().is_superset(&before.versions) {
            return;
        }
        assert!(is_delete && !self.world.exists(), "versions were lost: {:?}", self.versions());
        assert!(client.stack_id.is_none() || self.owners.contains(&client.stack_id), "deleted by a stranger");
        let deletes = |policy: &String| policy == "Delete" || (policy == "RetainIfShared" && before.shares.is_empty());
        assert!(deletes(&policy(model)) && self.policies.iter().any(deletes), "deleted despite {:?}", self.policies);
        assert!(!before.is_associated, "deleted with its associations");
    }

    fn check_nobody_saw_too_much(&self, request: &Value, before: &Before, outcome: &Outcome) {
        let data = &request["requestData"];
        let model = &data["resourceProperties"];
        // Shares that were there first outlast the removal of a `Sharing` that never took hold.
        let is_unmanaged = data["previousResourceProperties"]["Sharing"].is_null()
            || outcome.calls.iter().all(|call| call.action != SHARE || call.input["AccountIdsToRemove"].is_null())
                && !before.shares.is_empty();
        let granted = match &model["Sharing"] {
            _ if request["action"] == "DELETE" => vec![],
            Value::Null if is_unmanaged => before.shares.clone(),
            sharing => declared_shares(sharing),
        };
        let switches = self.world.switches;
        let selector = |share: &'_ String| share.find('$').map_or("", |start| &share[start..]).to_owned();
        let selectors = |account: &str| {
            // What no handler can prevent if SSM works so. docs/semantics.md lists both.
            let is_everything = account == "all" && switches.public_share_reads_as_all_versions;
            let applies = |share: &&String| share.starts_with(account) || switches.sharing_resets_other_selectors;
            let is_granted = granted.iter().any(|share| share.starts_with(account));
            let own = granted.iter().filter(applies).map(selector).chain(is_everything.then(|| "$ALL".into()));
            own.filter(|_| is_granted).collect::<Vec<_>>()
        };
        let pinned = model["PinnedVersionNumber"].to_string().replace('"', "");
        let pinned =
            self.versions().into_iter().find(|(number, _)| number.to_string() == pinned).map(|(_, marker)| marker);

        for (account, content) in self.exposed.lock().unwrap().difference(&before.exposure) {
            let seen = marker(&content.as_str().into());
            let is_declared = || seen == marker(&model["Content"]);
            let may_see = selectors(account).iter().any(|selector| match selector.as_str() {
                "" => pinned.as_ref().map_or_else(is_declared, |pinned| *pinned == seen),
                "$LATEST" => is_declared() || before.latest.as_ref() == Some(&seen),
                _ => true,
            });
            assert!(may_see, "{account} could see {seen}");
        }
    }

    fn check_applied(&self, model: &Value, outcome: &Outcome, before: &Before) {
        let (world, reported) = (self.world, outcome.model());
        let holder = world.describe(reported["DocumentVersion"].as_str().unwrap());
        assert_eq!((&holder["Description"], &holder["Status"]), (&json!(marker(&model["Content"])), &json!("Active")));
        let default = model.get("PinnedVersionNumber").unwrap_or(&reported["DocumentVersion"]);
        let default = default.to_string().replace('"', "");
        // An overlapping invocation is a repeat too, and promotes its own copy.
        let is_copy = repeat_makes_a_version(world, model, outcome)
            && world.describe("$DEFAULT")["Description"] == holder["Description"];
        assert!(
            holder["DefaultVersion"] == default || (is_copy && model["PinnedVersionNumber"].is_null()),
            "{default}"
        );
        assert!(model["Attachments"].is_null() || holder["AttachmentsInformation"].is_array());
        if model["Sharing"].is_null() {
            assert!(world.shares() == before.shares || world.shares().is_empty());
        } else {
            assert_eq!(world.shares(), declared_shares(&model["Sharing"]));
        }
        for tag in model["Tags"].as_array().into_iter().flatten() {
            assert_eq!(world.tags()[tag["Key"].as_str().unwrap()], tag["Value"]);
        }
    }

    fn check_deleted(&self, client: &Client, model: &Value, before: &Before) {
        client.read().fails("NotFound", &[]);
        let applies = |name: &str| policy(model) == name || self.policies.contains(name);
        if self.world.exists() {
            assert!(
                self.world.shares() == before.shares || (applies("RetainUnshared") && self.world.shares().is_empty())
            );
            assert!(["Retain", "RetainIfShared", "RetainUnshared"].into_iter().any(applies), "kept without cause");
        }
    }
}

/// The one repeat that docs/semantics.md says is not free.
pub fn repeat_makes_a_version(world: &World, model: &Value, outcome: &Outcome) -> bool {
    model["Attachments"].is_null()
        && outcome.message().contains("SSM keeps a property")
        && (world.describe("$LATEST")["AttachmentsInformation"].is_array() || world.history().contains("failed"))
}
