//! What may happen in a history. The choices are few, so that they often collide.

use fastrand::Rng;

use super::story::tell;
use crate::prelude::*;

const BROKEN_SOURCE: &str = "s3://bucket/gone.zip";
const LISTS: [&str; 5] = ["AccountIds", "AccountIds", "AccountIds", "LatestVersionAccountIds", "AllVersionsAccountIds"];

pub fn configure(world: &World, random: &mut Rng) {
    break_source(world, BROKEN_SOURCE);
    world.configure(|settings| {
        settings.activation = Duration::from_millis(random.choice([0, 0, 0, 150]).unwrap());
        settings.max_versions = random.choice([4, 1000, 1000, 1000]).unwrap();
    });
}

pub fn model(random: &mut Rng) -> Value {
    let marker = random.choice(["one", "two", "three"]).unwrap();
    let url = random.choice(["s3://bucket/a.zip", "s3://bucket/b.zip", BROKEN_SOURCE]).unwrap();
    let policies = ["Delete", "RetainIfShared", "RetainUnshared", "Retain", "Retain", "Protect"];
    // Each with its chance in ten.
    let options = [
        (3, "Content", object(marker)),
        (2, "VersionName", json!(format!("{marker}-{}", random.u8(..3)))),
        (2, "DisplayName", json!(random.choice(["Left", "Right"]))),
        (1, "TargetType", json!("/")),
        (1, "CloudProviders", json!([random.choice(["AWS", "GCP"])])),
        (2, "Attachments", attached("", url)["Attachments"].take()),
        (1, "PinnedVersionNumber", json!(random.u32(1..=2))),
        (5, "Sharing", sharing(random)),
        (3, "Tags", json!([{"Key": marker, "Value": "x"}])),
        (6, "DocumentDeletionPolicy", json!(random.choice(policies))),
        (3, "AdoptExisting", json!(true)),
    ];
    let chosen = options.into_iter().filter(|(chance, ..)| random.u8(..10) < *chance);
    doc(marker, chosen.map(|(_, property, value)| (property, value)).collect())
}

fn sharing(random: &mut Rng) -> Value {
    if random.u8(..12) == 0 {
        return json!({"Public": true});
    }
    let (mut sharing, mut accounts) = (json!({}), [A, B, C]);
    random.shuffle(&mut accounts);
    for account in &accounts[..random.usize(..=3)] {
        let list = sharing.as_object_mut().unwrap().entry(random.choice(LISTS).unwrap()).or_insert(json!([]));
        list.as_array_mut().unwrap().push(json!(account));
    }
    sharing
}

/// READ's output, with some properties set or removed as `model` has them.
pub fn patched(read: &Value, model: Value, random: &mut Rng) -> Value {
    let mut patched = read.as_object().unwrap().clone();
    for property in ["Content", "VersionName", "Sharing", "Tags", "DocumentDeletionPolicy", "PinnedVersionNumber"] {
        if random.bool() {
            patched.insert(property.into(), model[property].clone());
        }
    }
    patched.retain(|_, value| !value.is_null());
    patched.into()
}

/// Injects some faults, and gives a mishap to go with them.
pub fn faults(world: &World, random: &mut Rng, may_deny: bool) -> Option<Mishap> {
    let effects = [
        Effect::LostReply,
        Effect::Error(ApiError::throttling()),
        Effect::Error(ApiError::new("InternalServerError", "")),
    ];
    for effect in effects.into_iter().chain(may_deny.then(|| Effect::Error(ApiError::denied("It")))) {
        if random.u8(..4) == 0 {
            let call = random.usize(..9);
            tell(format!("  {effect:?} at call {call}"));
            world.ssm.inject(Fault::on_any(effect).after(call));
        }
    }
    let moment = random.choice([Moment::Sent, Moment::Answered]).unwrap()(random.usize(..8));
    let mishap = [Mishap::Crash(moment), Mishap::Overlap(moment), Mishap::Replay].get(random.usize(..10)).copied();
    mishap.inspect(|mishap| tell(format!("  {mishap:?}")))
}

/// SSM may refuse it, as it may anybody's.
pub fn edit_outside(world: &World, random: &mut Rng) {
    let content = script(random.choice(["outside", "one"]).unwrap());
    let edits = [
        (CREATE, json!({"Content": content})),
        (UPDATE, json!({"Content": content, "DocumentVersion": "$LATEST"})),
        (UPDATE, json!({"Content": content, "DocumentVersion": "$LATEST"})),
        (PROMOTE, json!({"DocumentVersion": random.u8(1..4).to_string()})),
        (DELETE, json!({"DocumentVersion": random.u8(1..4).to_string()})),
        (DELETE, json!({})),
        (SHARE, json!({"AccountIdsToAdd": [random.choice([A, "444444444444"])]})),
        (SHARE, json!({"AccountIdsToRemove": [A, B]})),
        (TAG, json!({"Tags": [{"Key": random.choice(["one", "theirs"]), "Value": "y"}]})),
        ("CreateAssociation", json!({})),
    ];
    let edit = random.choice(edits).unwrap();
    tell(format!("outside: {} {}", edit.0, edit.1));
    let _ = world.try_outside(edit.0, edit.1);
    world.pass(Duration::from_secs(1));
}
