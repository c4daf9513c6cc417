//! How content is stored, compared and read back.

use crate::prelude::*;

const YAML: &str = "# A comment\r\nschemaVersion: '2.2'\r\ndescription:   \"héllo ✓\"\r\nmainSteps: []\r\n\r\n";
const CALENDAR: &str = "BEGIN:VCALENDAR\r\nVERSION:2.0\r\nEND:VCALENDAR\r\n";

fn stored(world: &World) -> (Value, Value) {
    let format = world.describe("$DEFAULT")["DocumentFormat"].take();
    (world.outside("GetDocument", json!({"DocumentFormat": format}))["Content"].take(), format)
}

#[test]
fn a_string_is_kept_byte_for_byte_in_the_format_that_it_looks_like() {
    let spaced = format!("\n\t {}\n", script("one"));
    for (text, document_type, format) in
        [(YAML, "Command", "YAML"), (&spaced, "Command", "JSON"), (CALENDAR, "ChangeCalendar", "TEXT")]
    {
        let world = World::default();
        let stack = deployed(&world, doc("", json!({"Content": text, "DocumentType": document_type})));
        assert_eq!(stored(&world), (json!(text), json!(format)));
        stack.assert_no_drift();
    }
}

#[test]
fn an_object_is_stored_as_compact_sorted_json() {
    let world = World::default();
    let content = json!({"schemaVersion": "2.2", "mainSteps": [], "description": "é", "extra": {"none": null, "n": 1}});
    let mut client = world.cloud_control();
    client.create(doc("", json!({"Content": content}))).ok();
    let expected = r#"{"description":"é","extra":{"n":1,"none":null},"mainSteps":[],"schemaVersion":"2.2"}"#;
    assert_eq!(stored(&world), (json!(expected), json!("JSON")));
    client.assert_no_drift();
}

#[test]
fn an_object_is_stored_as_yaml_if_asked() {
    let world = World::default();
    let mut content = object("one");
    content["extra"] = json!([
        "yes",
        "on",
        "0755",
        "1e3",
        "1.10",
        "null",
        "",
        " padded ",
        "a: b",
        "two\n  lines\n\n",
        "x ".repeat(90)
    ]);
    let properties = doc("", json!({"Content": content, "DocumentFormat": "YAML"}));
    let mut stack = deployed(&world, properties.clone());
    assert_eq!(stored(&world).1, "YAML");
    stack.assert_no_drift();
    stack.update(properties).ok().wrote(&[]);
}

#[test]
fn an_object_is_compared_by_meaning_and_a_string_by_its_bytes() {
    in_every_world(|world| {
        world.create_outside("one");
        let mut stack = world.stack("prod");
        stack.import(doc("", json!({"Content": object("one")})));
        stack.update(doc("", json!({"Content": object("one")}))).ok().wrote(&[TAG]);
        stack.assert_no_drift();
        stack.update(plain("one")).ok().wrote(&[TAG]);
        stack.update(doc("", json!({"Content": script("one") + "\n"}))).ok().wrote(&[UPDATE, PROMOTE]);
        stack.assert_no_drift();
    });
}

#[test]
fn a_change_of_format_is_a_new_version() {
    let world = World::default();
    let mut stack = deployed(&world, plain("one"));
    stack.update(doc("", json!({"Content": YAML}))).ok();
    assert_eq!(stored(&world), (json!(YAML), json!("YAML")));
    stack.roll_back().ok();
    assert_eq!(stored(&world), (json!(script("one")), json!("JSON")));
}
