//! Random histories of one document, against a model of what users are promised.
//!
//! Two stacks and Cloud Control create, import, update, roll back, delete and redeploy it, with faults in each operation
//! and outside edits between them, and with each open question about SSM answered at random. `make soak` runs many more.

mod choices;
mod promises;
mod story;

use std::env;
use std::panic::catch_unwind;

use fastrand::Rng;

use crate::prelude::*;
use promises::{Promises, repeat_makes_a_version};
use story::tell;

const STEPS: usize = 8;
const FAILURES_SHOWN: usize = 20;
const CLOUD_CONTROL: usize = 2;

struct History<'a> {
    world: &'a World,
    random: Rng,
    /// Each stack while it has the resource, and the model that it last deployed.
    stacks: [Option<(Client<'a>, Value)>; 2],
    promises: Promises<'a>,
}

impl<'a> History<'a> {
    fn step(&mut self) {
        let actor = self.random.choice([0, 0, 0, 1, CLOUD_CONTROL]).unwrap();
        let model = choices::model(&mut self.random);
        match (self.stacks.get_mut(actor).map(Option::take), self.random.u8(..10)) {
            (stack, 0..2) => {
                self.put_back(actor, stack.flatten());
                choices::edit_outside(self.world, &mut self.random);
                self.promises.expect_drift();
            }
            (None, roll) => self.through_cloud_control(model, roll),
            (Some(None), 2) if self.world.exists() => self.import(actor, model),
            (Some(None), _) => self.create(actor, model),
            (Some(Some((stack, deployed))), 2..4) => self.delete(actor, stack, deployed),
            (Some(Some((stack, deployed))), _) => self.update(actor, stack, deployed, model),
        }
    }

    fn put_back(&mut self, actor: usize, stack: Option<(Client<'a>, Value)>) {
        if let Some(place) = self.stacks.get_mut(actor) {
            *place = stack;
        }
    }

    /// Runs a request among faults. Only a denial may make it fail, so a rollback meets none.
    fn run(&mut self, client: &Client<'a>, request: &Value, may_be_denied: bool) -> Outcome {
        // Most go without a log group, which saves a third of the time.
        let mut request = request.clone();
        if self.random.u8(..8) > 0 {
            request["requestData"]["providerLogGroupName"].take();
        }
        let request = &request;
        let mishap = choices::faults(self.world, &mut self.random, may_be_denied);
        let outcome = self.promises.watch(client, request, || match mishap {
            Some(mishap) => self.world.run_despite(mishap, request),
            None => self.world.run(request),
        });
        let is_apply = request["action"] != "DELETE";
        let model = &request["requestData"]["resourceProperties"];
        if outcome.succeeded()
            && is_apply
            && !repeat_makes_a_version(self.world, model, &outcome)
            && self.random.u8(..4) == 0
        {
            let repeated = self.promises.watch(client, request, || self.world.run(request));
            // The ledger is written ahead of a version, even one that SSM refuses again.
            let is_refused = repeated.ok().message().contains("would not take another version");
            assert!(repeated.writes().all(|call| is_refused && call.action == TAG), "{:?}", repeated.actions());
        }
        outcome
    }

    fn new_stack(&self, actor: usize) -> Client<'a> {
        self.world.stack(["blue", "green"][actor])
    }

    fn create(&mut self, actor: usize, model: Value) {
        let (mut stack, history) = (self.new_stack(actor), self.promises.versions());
        let request = stack.create_request(model.clone());
        // Another resource may fail the deploy. And a rollback may send DELETE even for a create that named nothing.
        if self.run(&stack, &request, true).succeeded() && self.random.u8(..5) > 0 {
            return self.put_back(actor, Some((stack, model)));
        }
        let _ = self.run(&stack, &stack.delete_request(), false);
        assert!(self.promises.versions().is_superset(&history), "the rollback of a create lost versions");
    }

    fn import(&mut self, actor: usize, mut model: Value) {
        let mut stack = self.new_stack(actor);
        model["Content"] = self.world.stored().0.into();
        tell(format!("{:?} imports {model}", stack.stack_id));
        stack.import(model.clone());
        self.put_back(actor, Some((stack, model)));
    }

    fn update(&mut self, actor: usize, mut stack: Client<'a>, deployed: Value, model: Value) {
        let was_as_deployed = self.promises.is_as_deployed_by(&stack);
        let request = stack.update_request(model.clone());
        if self.run(&stack, &request, true).succeeded() && self.random.u8(..3) > 0 {
            return self.put_back(actor, Some((stack, model)));
        }
        let request = stack.roll_back_request();
        let rolled_back = self.run(&stack, &request, false);
        if was_as_deployed {
            rolled_back.ok();
        } else if !rolled_back.succeeded() {
            self.promises.expect_drift();
        }
        self.put_back(actor, Some((stack, deployed)));
    }

    fn delete(&mut self, actor: usize, stack: Client<'a>, deployed: Value) {
        let deleted = self.run(&stack, &stack.delete_request(), true);
        // Otherwise the user gives up, and deletes the stack with --retain-resources.
        if !deleted.succeeded() && deleted.event()["errorCode"] != "NotFound" && self.random.bool() {
            self.put_back(actor, Some((stack, deployed)));
        }
    }

    fn through_cloud_control(&mut self, model: Value, roll: u8) {
        let mut client = self.world.cloud_control();
        let read = client.read();
        let request = match roll {
            2..4 => client.delete_request(),
            _ if roll == 4 || !read.succeeded() => client.create_request(model),
            _ => {
                client.import(read.model().clone());
                client.update_request(choices::patched(read.model(), model, &mut self.random))
            }
        };
        let _ = self.run(&client, &request, true);
    }
}

fn live_through(seed: u64) {
    let mut random = Rng::with_seed(seed);
    let share = random.choice([0, 2, 5, 8, 10]).unwrap();
    let world = World::with(Unverified::from_fn(|| random.u8(..10) < share));
    tell(format!("seed {seed}: {:?}", world.switches));
    choices::configure(&world, &mut random);
    let mut history = History { world: &world, random, stacks: [None, None], promises: Promises::new(&world) };
    (0..STEPS).for_each(|_| history.step());
}

/// `SEEDS=FIRST..END` picks others.
fn run_half(half: u64) {
    let seeds = env::var("SEEDS").unwrap_or("0..200".into());
    let (first, end) = seeds.split_once("..").expect("SEEDS is FIRST..END");
    let seeds = (first.parse().unwrap()..end.parse().unwrap()).filter(|seed: &u64| seed % 2 == half);
    let breaks_a_promise = |seed: &u64| {
        let (outcome, story) = (catch_unwind(|| live_through(*seed)), story::take());
        outcome.inspect_err(|_| println!("The panic above ended this history:\n{story}\n")).is_err()
    };
    assert_eq!(seeds.filter(breaks_a_promise).take(FAILURES_SHOWN).collect::<Vec<_>>(), [0; 0]);
}

#[test]
fn every_promise_holds_for_even_seeds() {
    run_half(0);
}

#[test]
fn every_promise_holds_for_odd_seeds() {
    run_half(1);
}
