//! Replays, overlaps and a fault at every call: each must end where an undisturbed operation does.

use crate::prelude::*;

/// Sets a world up, and gives the client and the request to disturb.
type Scenario = for<'a> fn(&'a World) -> (Client<'a>, Value);

fn rich(marker: &str, accounts: &[&str], more: Value) -> Value {
    let mut properties = doc(marker, more);
    properties["Sharing"] = json!({"AccountIds": accounts});
    properties["Tags"] = json!([{"Key": marker, "Value": "x"}]);
    properties
}

fn updating(world: &World, old: Value, new: Value) -> (Client<'_>, Value) {
    let mut stack = deployed(world, old);
    let request = stack.update_request(new);
    (stack, request)
}

fn creating(world: &World, properties: Value) -> (Client<'_>, Value) {
    let mut stack = world.stack("prod");
    let request = stack.create_request(properties);
    (stack, request)
}

fn deleting<'a>(world: &'a World, policy: &str) -> (Client<'a>, Value) {
    let stack = deployed(world, under(policy, shared("one", &[A, B])));
    let request = stack.delete_request();
    (stack, request)
}

const UPDATES: [Scenario; 6] = [
    |world| updating(world, rich("one", &[A, B], json!({})), rich("two", &[B, C], json!({"DisplayName": "Shown"}))),
    |world| updating(world, rich("one", &[A], json!({"VersionName": "a"})), doc("two", json!({"VersionName": "b"}))),
    |world| updating(world, plain("one"), rich("two", &[A], json!({"PinnedVersionNumber": 1}))),
    |world| updating(world, doc("one", json!({"PinnedVersionNumber": 1})), doc("", json!({"Content": object("two")}))),
    |world| updating(world, attached("one", "s3://bucket/old.zip"), attached("two", "s3://bucket/new.zip")),
    |world| {
        let (mut stack, request) = updating(world, doc("one", json!({"VersionName": "a"})), plain("two"));
        world.run(&request).ok();
        let request = stack.roll_back_request();
        (stack, request)
    },
];

const OTHERS: [Scenario; 5] = [
    |world| creating(world, rich("one", &[A], json!({}))),
    |world| {
        deployed(world, under("Retain", rich("one", &[A], json!({})))).delete().ok();
        creating(world, under("Retain", rich("two", &[B], json!({}))))
    },
    |world| deleting(world, "Delete"),
    |world| deleting(world, "RetainUnshared"),
    |world| deleting(world, "Retain"),
];

fn state(world: &World) -> Value {
    json!(world.exists().then(|| (world.history(), world.shares(), world.tags())))
}

/// Calls `check` for each scenario and call, with a world that is ready to be disturbed and the undisturbed end state.
fn at_every_call(scenarios: &[Scenario], check: impl Fn(&World, Client, &Value, usize, &Value)) {
    for (name, switches) in &Unverified::variants()[..2] {
        for (index, scenario) in scenarios.iter().enumerate() {
            let calm = World::with(*switches);
            let calls = calm.run(&scenario(&calm).1).ok().calls.len();
            for call in 0..calls {
                println!("switches {name}, scenario {index}, call {call}");
                let world = World::with(*switches);
                let (client, request) = scenario(&world);
                check(&world, client, &request, call, &state(&calm));
            }
        }
    }
}

fn every_scenario() -> Vec<Scenario> {
    [&UPDATES[..], &OTHERS].concat()
}

/// A delete that finds its work done answers NotFound, which a stack takes as success.
#[track_caller]
fn assert_done(request: &Value, event: &Value) {
    assert!(
        event["status"] == "SUCCESS" || (request["action"] == "DELETE" && event["errorCode"] == "NotFound"),
        "{event}"
    );
}

#[test]
fn a_throttle_or_a_lost_reply_changes_nothing() {
    for effect in [Effect::Error(ApiError::throttling()), Effect::LostReply] {
        at_every_call(&every_scenario(), |world, _, request, call, expected| {
            world.ssm.inject(Fault::on_any(effect.clone()).after(call));
            world.run(request).ok();
            assert_eq!(&state(world), expected);
        });
    }
}

#[test]
fn an_invocation_whose_answer_is_lost_can_be_replayed_from_the_start() {
    at_every_call(&every_scenario(), |world, _, request, call, expected| {
        world.ssm.inject(Fault::on_any(Effect::LostReply).after(call));
        assert_eq!(world.invoke(&request.to_string()).event()["status"], "IN_PROGRESS");
        assert_done(request, world.run(request).event());
        assert_done(request, world.run(request).wrote(&[]).event());
        assert_eq!(&state(world), expected);
    });
}

#[test]
fn two_overlapping_invocations_end_as_one() {
    for scenario in every_scenario() {
        let (calm, world) = (World::default(), World::default());
        calm.run(&scenario(&calm).1).ok();
        let request = scenario(&world).1;
        world.set_latency(Duration::from_millis(10));
        for event in world.run_together(&[request.clone(), request.clone()]).events {
            assert_done(&request, &event);
        }
        assert_eq!(state(&world), state(&calm));
    }
}

#[test]
fn a_rollback_succeeds_whatever_point_the_update_reached() {
    at_every_call(&UPDATES, |world, mut stack, request, call, _| {
        let (content, shares, keys) =
            (world.describe("$DEFAULT")["Description"].take(), world.shares(), world.tags().into_keys());
        let keys: Vec<String> = keys.collect();
        world.ssm.inject(Fault::on_any(Effect::Error(ApiError::denied("It"))).after(call));
        world.run(request).fails("AccessDenied", &[]);
        stack.roll_back().ok();
        stack.assert_no_drift();
        assert_eq!(
            [&world.describe("$DEFAULT")["Description"], &world.describe("$LATEST")["Description"]],
            [&content; 2]
        );
        assert_eq!((world.shares(), world.tags().into_keys().collect()), (shares, keys));
    });
}

#[test]
fn the_rollback_of_a_create_leaves_nothing_behind() {
    at_every_call(&OTHERS[..1], |world, stack, request, call, _| {
        world.ssm.inject(Fault::on_any(Effect::Error(ApiError::denied("It"))).after(call));
        let failed = world.run(request);
        if failed.fails("AccessDenied", &[]).event().get("resourceModel").is_some() {
            stack.delete().ok();
        }
        assert!(!world.exists());
    });
}
