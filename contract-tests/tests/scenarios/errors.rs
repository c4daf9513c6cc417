//! What becomes of SSM's errors, and of time.

use crate::prelude::*;

fn error(code: &str) -> Effect {
    Effect::Error(ApiError::new(code, "Thing Not Found."))
}

#[test]
fn each_error_has_its_code_and_a_message_with_document_step_and_ssms_words() {
    let cases = [
        ("AccessDeniedException", "AccessDenied"),
        ("UnrecognizedClientException", "InvalidCredentials"),
        ("ExpiredTokenException", "InvalidCredentials"),
        ("ValidationException", "InvalidRequest"),
        ("InvalidParameterValueException", "InvalidRequest"),
        ("InvalidDocumentContent", "InvalidRequest"),
        ("InvalidDocumentSchemaVersion", "InvalidRequest"),
        ("InvalidDocumentOperation", "InvalidRequest"),
        ("MaxDocumentSizeExceeded", "InvalidRequest"),
        ("DocumentVersionLimitExceeded", "ServiceLimitExceeded"),
        ("DocumentLimitExceeded", "ServiceLimitExceeded"),
        ("InvalidDocumentVersion", "ResourceConflict"),
        ("TooManyUpdates", "ResourceConflict"),
        ("ThrottlingException", "Throttling"),
        ("InternalServerError", "ServiceInternalError"),
        ("InvalidDocument", "GeneralServiceException"),
        ("SomethingNew", "GeneralServiceException"),
    ];
    for (ssm_code, code) in cases {
        let world = World::default();
        let mut stack = deployed(&world, plain("one"));
        world.ssm.inject(Fault::on(UPDATE, error(ssm_code)).always());
        let failed = stack.update(plain("two"));
        failed.refused(
            code,
            &["Document Doc: could not add a version", &format!("SSM said {ssm_code}: Thing Not-Found. ")],
        );
    }
}

#[test]
fn content_that_ssm_rejects_fails_a_create_without_a_model() {
    let created = World::default().stack("prod").create(doc("", json!({"Content": "{"})));
    assert!(
        created
            .refused("InvalidRequest", &["JSON not well-formed", "Correct the Content"])
            .event()
            .get("resourceModel")
            .is_none()
    );
}

#[test]
fn a_create_that_fails_after_making_the_document_names_it_for_the_rollback() {
    let world = World::default();
    deny(&world, SHARE);
    let mut stack = world.stack("prod");
    assert!(
        stack
            .create(doc("one", json!({"Name": null, "Sharing": {"AccountIds": [A]}})))
            .fails("AccessDenied", &[])
            .event()["resourceModel"]["Name"]
            .is_string()
    );
    stack.delete().ok().wrote(&[DELETE]);
}

#[test]
fn a_full_account_refuses_a_new_document_but_not_a_takeover() {
    let world = World::default();
    world.configure(|settings| settings.max_documents = 1);
    deployed(&world, under("Retain", plain("one"))).delete().ok();
    world.stack("prod").create(doc("one", json!({"Name": "Other"}))).refused("ServiceLimitExceeded", &["quota"]);
    world.ssm.inject(Fault::on(CREATE, error("DocumentLimitExceeded")));
    deployed(&world, under("Retain", plain("one")));
}

#[test]
fn passing_faults_hand_back_at_once_with_growing_jittered_delays() {
    let faults = [error("TooManyUpdates"), error("InternalServerError"), Effect::Hang].map(|effect| (effect, 6));
    for (effect, count) in [(error("ThrottlingException"), 30)].into_iter().chain(faults) {
        let world = World::default();
        world.ssm.inject(Fault::on(CREATE, effect).times(count));
        let created = world.stack("prod").create(plain("one"));
        let delays: Vec<u64> =
            created.ok().events.iter().filter_map(|event| event["callbackDelaySeconds"].as_u64()).collect();
        assert_eq!(delays.len(), count);
        assert!(delays[0] <= 4 && delays.iter().max() > Some(&8), "{delays:?}");
    }
    let world = World::default();
    world.ssm.inject(Fault::on_any(error("ThrottlingException")).always());
    let payload = world.stack("prod").create_request(plain("one")).to_string();
    let firsts: std::collections::BTreeSet<_> =
        (0..20).map(|_| world.invoke(&payload).event()["callbackDelaySeconds"].as_u64()).collect();
    assert!(firsts.len() > 2, "{firsts:?}");
}

#[test]
fn a_connection_that_never_works_fails_in_the_end() {
    let world = World::default();
    world.ssm.inject(Fault::on_any(Effect::Hang).always());
    let created = world.stack("prod").create(plain("one"));
    assert_eq!(created.fails("NetworkFailure", &["did not answer"]).event()["resourceModel"]["Name"], NAME);
}

#[test]
fn read_and_list_retry_inline() {
    let world = World::default();
    let stack = deployed(&world, plain("one"));
    for request in [stack.request("READ", &plain("one")), stack.request("LIST", &Value::Null)] {
        world.ssm.inject(Fault::on_any(error("ThrottlingException")).times(5));
        assert_eq!(world.run(&request).ok().events.len(), 1);
        for (effect, code) in [(error("ThrottlingException"), "Throttling"), (Effect::Hang, "NetworkFailure")] {
            world.ssm.inject(Fault::on_any(effect).always());
            world.run(&request).fails(code, &[]);
            world.ssm.clear_faults();
        }
    }
}

#[test]
fn a_document_that_disappears_midway_is_not_found() {
    let vanish = || Effect::Preceded { action: DELETE.into(), input: json!({"Name": NAME}) };
    for action in [UPDATE, PROMOTE, TAG, "GetDocument"] {
        let world = World::default();
        let mut stack = deployed(&world, plain("one"));
        world.ssm.inject(Fault::on(action, vanish()));
        if action == "GetDocument" { stack.read() } else { stack.update(under("Retain", plain("two"))) }
            .fails("NotFound", &[]);
    }
}

#[test]
fn a_quick_ssm_is_polled_inline_and_a_slow_one_by_callbacks() {
    for (activation, invocations) in [(300, 1..2), (3000, 1..2), (20_000, 2..12)] {
        let world = World::default();
        let activation = Duration::from_millis(activation);
        world.configure(|settings| settings.activation = activation);
        let mut stack = world.stack("prod");
        for outcome in [stack.create(plain("one")), stack.update(plain("two"))] {
            assert!(invocations.contains(&outcome.ok().events.len()), "{}", outcome.events.len());
            assert!(outcome.took <= activation.mul_f32(1.5), "{:?}", outcome.took);
        }
    }
}

#[test]
fn a_long_job_on_a_slow_ssm_hands_back_in_time() {
    let world = World::default();
    world.set_latency(Duration::from_secs(1));
    let created = world.stack("prod").create(doc("one", json!({"Sharing": {"AccountIds": accounts(1000)}})));
    assert!(created.ok().events.len() > 1);
    assert_eq!(world.shares().len(), 1000);
}
