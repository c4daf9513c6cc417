//! The harness holds every call of every scenario to its handler's permissions. This holds the permissions to the calls.

use std::collections::{BTreeMap, BTreeSet};

use crate::prelude::*;

/// SSM checks these against the caller, for a runbook's `assumeRole` and for attachments.
const USED_BY_SSM: [&str; 2] = ["iam:PassRole", "s3:GetObject"];

#[test]
fn each_handler_declares_exactly_what_it_calls() {
    let mut used = BTreeMap::<&str, BTreeSet<String>>::new();
    let mut note = |action, outcome: Outcome| {
        used.entry(action).or_default().extend(outcome.calls.iter().map(|call| format!("ssm:{}", call.action)));
    };
    let world = World::with(Unverified { resource_policy_excludes_shares: true, ..Unverified::default() });
    let leave_failed_version = |name: &str| {
        let mut input = attached("broken", "s3://bucket/gone.zip");
        input
            .as_object_mut()
            .unwrap()
            .extend([("VersionName".into(), name.into()), ("DocumentVersion".into(), "$LATEST".into())]);
        world.outside(UPDATE, input);
    };
    let rich = |name: &str, account: &str| {
        let more = json!({"Content": object(name), "VersionName": name, "Sharing": {"AccountIds": [account]}, "Tags": [{"Key": name}]});
        under("Retain", doc("", more))
    };
    break_source(&world, "s3://bucket/gone.zip");

    // A takeover with a failed version in its way, and then an update with one.
    let mut earlier = world.cloud_control();
    earlier.create(under("Retain", shared("one", &[A]))).ok();
    note("DELETE", earlier.delete());
    leave_failed_version("two");
    let mut stack = world.stack("prod");
    let mut adopting = rich("two", B);
    adopting["AdoptExisting"] = true.into();
    note("CREATE", stack.create(adopting));
    leave_failed_version("three");
    note("UPDATE", stack.update(rich("three", C)));

    // Content that only its meaning can match.
    world.promote_outside("four");
    let four = || doc("", json!({"Content": object("four"), "DocumentDeletionPolicy": "RetainIfShared"}));
    note("UPDATE", stack.update(four()));
    let mut other = world.stack("other");
    other.import(four());
    note("DELETE", other.delete());
    note("DELETE", deployed(&world, doc("one", json!({"Name": "Other", "Sharing": {"AccountIds": [A]}}))).delete());

    // A resource policy, which makes SSM refuse questions about shares.
    world.outside("PutResourcePolicy", json!({"Policy": "{}"}));
    note("READ", stack.read());
    note("UPDATE", stack.clone().update(shared("four", &[])));
    note("DELETE", stack.delete());
    note("CREATE", world.stack("prod").create(four()));
    note("LIST", world.run(&stack.request("LIST", &Value::Null)));

    for action in ["CREATE", "READ", "UPDATE", "DELETE", "LIST"] {
        let mut expected = used[action].clone();
        if matches!(action, "CREATE" | "UPDATE") {
            expected.extend(USED_BY_SSM.map(String::from));
        }
        assert_eq!(contract::declared_permissions(action), expected, "{action}");
    }
}
