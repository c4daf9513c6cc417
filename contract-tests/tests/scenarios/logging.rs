//! Log delivery.

use crate::prelude::*;

fn lines(world: &World) -> String {
    world.logs(|logs| logs.streams.values().flatten().cloned().collect::<Vec<_>>().join("\n"))
}

#[test]
fn each_write_and_each_revoked_account_reaches_the_log_group() {
    let world = World::default();
    let stack = deployed(&world, shared("one", &[A, B]));
    let first: Vec<String> = world.logs(|logs| logs.calls.drain(..).map(|(action, _)| action).collect());
    assert_eq!(first, ["CreateLogStream", "CreateLogGroup", "CreateLogStream", "PutLogEvents"]);

    stack.delete().ok();
    world.logs(|logs| {
        assert_eq!(logs.calls, [("PutLogEvents".to_owned(), "LOGGING-KEY".to_owned())]);
        assert_eq!(logs.streams.keys().collect::<Vec<_>>(), ["stack/prod/0/Runbook"]);
    });
    for expected in [
        "action=Delete",
        "document=\"Doc\"",
        &format!("revoke the shares of {A}, {B}"),
        "delete the document",
        "SUCCESS",
    ] {
        assert!(lines(&world).contains(expected), "no {expected} in {}", lines(&world));
    }
    assert_eq!(lines(&world).matches("create the document").count(), 1, "nothing outlives its invocation");
}

#[test]
fn a_stream_that_has_gone_is_made_again() {
    let world = World::default();
    let stack = deployed(&world, plain("one"));
    world.logs(|logs| *logs = Default::default());
    stack.delete().ok();
    assert!(lines(&world).contains("delete the document"));
}

#[test]
fn logs_hold_no_credentials_and_no_content() {
    let world = World::default();
    let mut stack = deployed(&world, doc("SECRET-CONTENT", json!({"Tags": [{"Key": "a", "Value": "SECRET-TAG"}]})));
    stack.assert_no_drift();
    let mut quoted = object("two");
    quoted["parameters"] = json!({"List": {"type": "StringList", "default": "SECRET-DEFAULT"}});
    stack.update(doc("", json!({"Content": quoted}))).fails("InvalidRequest", &["SECRET-DEFAULT"]);
    assert!(lines(&world).contains("InvalidDocumentContent") && !lines(&world).contains("SECRET"), "{}", lines(&world));
}

#[test]
fn a_logging_fault_never_fails_an_operation() {
    for hangs in [false, true] {
        let world = World::default();
        world.logs(|logs| (logs.denies, logs.hangs) = (true, hangs));
        deployed(&world, plain("one"));
        assert_eq!(world.logs(|logs| logs.calls.len()), 2);
    }
}

#[test]
fn without_a_log_group_nothing_is_sent() {
    let world = World::default();
    let mut request = world.stack("prod").create_request(plain("one"));
    request["requestData"]["providerLogGroupName"] = Value::Null;
    world.run(&request).ok();
    assert!(world.logs(|logs| logs.calls.is_empty()));
}
