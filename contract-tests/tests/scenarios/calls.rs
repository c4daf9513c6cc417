//! SSM calls for each operation. `docs/architecture.md` quotes these.

use crate::prelude::*;

#[track_caller]
fn calls(outcome: Outcome) -> usize {
    assert_eq!(outcome.ok().events.len(), 1, "one invocation");
    outcome.calls.len()
}

/// Create, no-op update, content update, read and delete.
fn lifecycle(mut client: Client, properties: impl Fn(&str) -> Value) -> [usize; 5] {
    [
        calls(client.create(properties("one"))),
        calls(client.update(properties("one"))),
        calls(client.update(properties("two"))),
        calls(client.read()),
        calls(client.delete()),
    ]
}

#[test]
fn without_sharing_the_calls_are_within_budget() {
    let shapes: [fn(&str) -> Value; 4] = [
        plain,
        |marker| doc("", json!({"Content": object(marker)})),
        |marker| doc("", json!({"Content": object(marker), "DocumentFormat": "YAML", "Tags": [{"Key": "a"}]})),
        |marker| doc(marker, json!({"VersionName": marker, "DisplayName": marker, "TargetType": "/"})),
    ];
    in_every_world(|world| {
        for shape in shapes {
            assert_eq!(lifecycle(world.stack("prod"), shape), [2, 1, 5, 3, 5]);
            assert_eq!(lifecycle(world.cloud_control(), shape), [2, 1, 5, 3, 5]);
        }
    });
}

#[test]
fn other_features_add_a_known_number() {
    let count = |shape: fn(&str) -> Value| lifecycle(World::default().stack("prod"), shape);
    assert_eq!(count(|marker| shared(marker, &[A, B])), [4, 2, 6, 3, 7]);
    assert_eq!(count(|marker| doc(marker, json!({"PinnedVersionNumber": 1}))), [2, 1, 5, 4, 5]);
    assert_eq!(count(|marker| under("Retain", plain(marker))), [2, 1, 5, 3, 3]);
    assert_eq!(count(|marker| under("RetainIfShared", plain(marker))), [2, 1, 5, 3, 6]);
    assert_eq!(count(|marker| attached(marker, &format!("s3://bucket/{marker}.zip"))), [2, 1, 7, 3, 5]);
}

#[test]
fn a_version_that_is_already_staged_adds_one_call_to_an_update() {
    let world = World::default();
    let pinned = |marker| doc("", json!({"Content": object(marker), "PinnedVersionNumber": 1}));
    let mut stack = deployed(&world, pinned("one"));
    assert_eq!(["two", "two", "three"].map(|marker| calls(stack.update(pinned(marker)))), [5, 2, 6]);
}

#[test]
fn an_update_does_not_grow_with_the_number_of_versions() {
    let world = World::default();
    let mut stack = deployed(&world, plain("one"));
    (0..900).for_each(|number| world.promote_outside(&number.to_string()));
    assert_eq!(calls(stack.update(plain("two"))), 5);
}

#[test]
fn content_is_not_fetched_from_a_version_whose_properties_differ() {
    let world = World::default();
    let content = json!({"schemaVersion": "2.2", "mainSteps": [{"name": "run", "action": "aws:runShellScript"}]});
    world.outside(CREATE, json!({"Content": format!("{content:#}")}));
    let mut stack = world.stack("prod");
    stack.import(doc("", json!({"Content": content})));
    let updated = stack.update(doc("", json!({"Content": content, "TargetType": "/"})));
    assert!(!updated.ok().actions().contains(&"GetDocument"));
}
