//! Seeded sequences of updates that mix the features which the other scenarios take one at a time.

use fastrand::Rng;

use crate::prelude::*;

const SEQUENCES: u64 = 50;
const UPDATES: usize = 6;

fn any_model(random: &mut Rng) -> Value {
    let marker = random.choice(["one", "two", "three"]).unwrap();
    let mut accounts = vec![A, B, C];
    random.shuffle(&mut accounts);
    accounts.truncate(random.usize(..=3));
    let url = format!("s3://bucket/{}.zip", random.u8(..2));
    let options = [
        ("Content", object(marker)),
        ("VersionName", json!(format!("{marker}-{}", random.u8(..3)))),
        ("DisplayName", json!(random.choice(["Left", "Right"]))),
        ("TargetType", json!("/")),
        ("CloudProviders", json!([random.choice(["AWS", "GCP"])])),
        ("Attachments", attached("", &url)["Attachments"].take()),
        ("PinnedVersionNumber", json!(random.u32(1..=2))),
        ("Sharing", json!({"AccountIds": accounts})),
        ("Tags", json!([{"Key": marker, "Value": "x"}])),
    ];
    doc(marker, options.into_iter().filter(|_| random.u8(..3) == 0).collect())
}

#[track_caller]
fn assert_holds(world: &World, stack: &Client, model: &Value) {
    stack.assert_no_drift();
    let mut accounts: Vec<String> = serde_json::from_value(model["Sharing"]["AccountIds"].clone()).unwrap_or_default();
    accounts.sort();
    assert_eq!(world.shares(), accounts);
    let declared = world.describe(stack.read().model()["DocumentVersion"].as_str().unwrap());
    assert_eq!(declared["AttachmentsInformation"].is_array(), model["Attachments"].is_array());
}

#[test]
fn success_is_true_a_repeat_writes_nothing_and_a_rollback_always_works() {
    let variants = Unverified::variants();
    for seed in 0..SEQUENCES {
        let mut random = Rng::with_seed(seed);
        let (switches_name, switches) = variants[seed as usize % variants.len()];
        let world = World::with(switches);
        let (mut stack, mut model) = (deployed(&world, plain("one")), plain("one"));
        for _ in 0..UPDATES {
            let next = any_model(&mut random);
            println!("seed {seed}, {switches_name}: from {} to {next}", world.history());
            if random.bool() {
                world.ssm.inject(Fault::on_any(Effect::Error(ApiError::denied("It"))).after(random.usize(..9)));
            }
            world.ssm.inject(Fault::on_any(Effect::LostReply).after(random.usize(..14)));
            let request = stack.update_request(next.clone());
            let succeeded = world.run(&request).succeeded();
            world.ssm.clear_faults();
            if succeeded {
                assert_holds(&world, &stack, &next);
                world.run(&request).ok().wrote(&[]);
            }
            if succeeded && random.bool() {
                model = next;
            } else {
                println!("rolling back from {}", world.history());
                stack.roll_back().ok();
                assert_holds(&world, &stack, &model);
            }
        }
    }
}
