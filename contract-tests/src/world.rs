//! One provider process and one SSM.

use std::cell::Cell;
use std::time::Duration;

use aws_smithy_runtime_api::client::http::{SharedHttpConnector, http_client_fn};
use serde_json::Value;
use simulator::{Caller, LogService, Settings, Simulator, Unverified};
use tokio::runtime::{Builder, Runtime};
use tokio::task::{LocalSet, spawn_local};
use tokio::time::{Instant, sleep};
use versioned_ssm_document::Provider;

use crate::network::Network;
use crate::operation::{action_of, invoke, operate, operate_despite};
use crate::{Client, Mishap, Outcome, contract};

pub struct World {
    pub ssm: Simulator,
    pub switches: Unverified,
    pub caller: Caller,
    network: Network,
    provider: std::rc::Rc<Provider>,
    pub(crate) runtime: Runtime,
    serial: Cell<u32>,
}

/// Runs a scenario under each answer to each open question about SSM.
pub fn in_every_world(scenario: impl Fn(&World)) {
    for (name, switches) in Unverified::variants() {
        println!("switches: {name}");
        scenario(&World::with(switches));
    }
}

impl Default for World {
    fn default() -> Self {
        Self::with(Unverified::default())
    }
}

impl World {
    pub fn with(switches: Unverified) -> Self {
        // The handlers draw their jitter from this thread's generator.
        fastrand::seed(7);
        let runtime = Builder::new_current_thread().enable_time().start_paused(true).build().unwrap();
        let network = Network::default();
        network.ssm.configure(|settings| settings.unverified = switches);
        let connector = SharedHttpConnector::new(network.clone());
        let provider = Provider::with_http_client(http_client_fn(move |_, _| connector.clone())).into();
        Self {
            ssm: network.ssm.clone(),
            switches,
            caller: Caller::default(),
            network,
            provider,
            runtime,
            serial: 0.into(),
        }
    }

    pub fn configure(&self, change: impl FnOnce(&mut Settings)) {
        self.ssm.configure(change);
    }

    pub fn set_latency(&self, latency: Duration) {
        self.network.state.lock().unwrap().latency = latency;
    }

    pub fn set_panicking(&self, panics: bool) {
        self.network.state.lock().unwrap().panics = panics;
    }

    pub fn after_each_call(&self, watch: impl FnMut() + Send + 'static) {
        self.network.state.lock().unwrap().after_each_call = Some(Box::new(watch));
    }

    pub fn pass(&self, time: Duration) {
        self.runtime.block_on(async { sleep(time).await });
    }

    pub fn logs<T>(&self, look: impl FnOnce(&mut LogService) -> T) -> T {
        look(&mut self.network.state.lock().unwrap().logs)
    }

    pub(crate) fn unique(&self) -> u32 {
        self.serial.replace(self.serial.get() + 1)
    }

    /// A new stack each time, even for a name that was used before.
    pub fn stack(&self, name: &str) -> Client<'_> {
        let Caller { account, region } = &self.caller;
        Client::new(self, Some(format!("arn:aws:cloudformation:{region}:{account}:stack/{name}/{}", self.unique())))
    }

    pub fn cloud_control(&self) -> Client<'_> {
        Client::new(self, None)
    }

    /// One invocation.
    pub fn invoke(&self, payload: &str) -> Outcome {
        self.measure(&action_of(payload), async { vec![invoke(&self.provider, payload).await] })
    }

    /// A whole operation, with its callbacks.
    pub fn run(&self, request: &Value) -> Outcome {
        self.measure(request["action"].as_str().unwrap(), operate(&self.provider, request.clone()))
    }

    pub fn run_despite(&self, mishap: Mishap, request: &Value) -> Outcome {
        if let Mishap::Crash(moment) | Mishap::Overlap(moment) = mishap {
            self.network.state.lock().unwrap().hold = Some(moment);
        }
        let operation = operate_despite(&self.provider, request.clone(), mishap, &self.network.holding);
        let outcome = self.measure(request["action"].as_str().unwrap(), operation);
        self.network.state.lock().unwrap().hold = None;
        outcome
    }

    /// Operations of one action that run at once. The outcome has the last event of each.
    pub fn run_together(&self, requests: &[Value]) -> Outcome {
        let start = |request: &Value| {
            let (provider, request) = (self.provider.clone(), request.clone());
            spawn_local(async move { operate(&provider, request).await.pop().unwrap() })
        };
        let all = async {
            let mut events = vec![];
            for task in requests.iter().map(start).collect::<Vec<_>>() {
                events.push(task.await.unwrap());
            }
            events
        };
        self.measure(requests[0]["action"].as_str().unwrap(), LocalSet::new().run_until(all))
    }

    fn measure(&self, action: &str, operation: impl Future<Output = Vec<Value>>) -> Outcome {
        let (events, took) = self.runtime.block_on(async {
            let started = Instant::now();
            (Box::pin(operation).await, started.elapsed())
        });
        let calls = self.ssm.take_calls();
        contract::check_permissions(action, &calls);
        Outcome { events, calls, took }
    }
}

/// Every scenario is also a test of what its logs must not hold.
impl Drop for World {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            self.logs(|logs| logs.streams.values().flatten().for_each(|line| contract::check_log_line(line)));
        }
    }
}
