//! One provider process and one SSM, and the means to look at SSM and meddle with it from outside.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::time::Duration;

use aws_smithy_runtime_api::client::http::{SharedHttpConnector, http_client_fn};
use serde_json::value::RawValue;
use serde_json::{Value, json};
use simulator::{ApiError, Caller, Settings, Simulator, Unverified};
use tokio::runtime::{Builder, Runtime};
use tokio::task::{LocalSet, spawn_local};
use tokio::time::{Instant, sleep};
use versioned_ssm_document::Provider;

use crate::network::Network;
use crate::{Client, LogService, NAME, Outcome, contract, script};

/// CloudFormation's limit for an operation.
const OPERATION_TIMEOUT: Duration = Duration::from_hours(2);
/// Past this, users are billed and READ times out.
const INVOCATION_LIMIT: Duration = Duration::from_secs(25);

pub struct World {
    pub ssm: Simulator,
    pub switches: Unverified,
    pub caller: Caller,
    network: Network,
    provider: std::rc::Rc<Provider>,
    runtime: Runtime,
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
        let provider =
            runtime.block_on(Provider::with_http_client(http_client_fn(move |_, _| connector.clone()))).into();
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

    /// Somebody else's call, on [`NAME`] unless it names another document.
    fn try_outside(&self, action: &str, mut input: Value) -> Result<Value, ApiError> {
        let Caller { account, region } = &self.caller;
        let members = input.as_object_mut().unwrap();
        let arn = format!("arn:aws:ssm:{region}:{account}:document/{NAME}");
        let implied = [
            ("Name", NAME),
            ("ResourceId", NAME),
            ("ResourceArn", &arn),
            ("ResourceType", "Document"),
            ("PermissionType", "Share"),
        ];
        for (member, value) in implied {
            members.entry(member).or_insert(value.into());
        }
        let _clock = self.runtime.enter();
        self.ssm.call(&self.caller, action, input)
    }

    #[track_caller]
    pub fn outside(&self, action: &str, input: Value) -> Value {
        self.try_outside(action, input).unwrap()
    }

    pub fn create_outside(&self, marker: &str) {
        self.outside("CreateDocument", json!({"Content": script(marker)}));
    }

    pub fn stage_outside(&self, marker: &str) -> Value {
        let mut answer =
            self.outside("UpdateDocument", json!({"Content": script(marker), "DocumentVersion": "$LATEST"}));
        answer["DocumentDescription"]["DocumentVersion"].take()
    }

    pub fn promote_outside(&self, marker: &str) {
        self.outside("UpdateDocumentDefaultVersion", json!({"DocumentVersion": self.stage_outside(marker)}));
    }

    pub fn share_outside(&self, accounts: &[&str]) {
        self.outside("ModifyDocumentPermission", json!({"AccountIdsToAdd": accounts}));
    }

    pub fn tag_outside(&self, key: &str, value: &str) {
        self.outside("AddTagsToResource", json!({"Tags": [{"Key": key, "Value": value}]}));
    }

    pub fn exists(&self) -> bool {
        self.try_outside("DescribeDocument", json!({})).is_ok()
    }

    pub fn describe(&self, version: &str) -> Value {
        self.outside("DescribeDocument", json!({"DocumentVersion": version}))["Document"].take()
    }

    /// The default version's text and format.
    pub fn stored(&self) -> (String, Value) {
        let format = self.describe("$DEFAULT")["DocumentFormat"].take();
        let answer = self.outside("GetDocument", json!({"DocumentFormat": format}));
        (answer["Content"].as_str().unwrap().to_owned(), format)
    }

    /// Each version's number and marker, oldest first, such as `1:old *2:new 3:failed`. A star marks the default.
    pub fn history(&self) -> String {
        let entry = |version: &Value| {
            let described = self.describe(version["DocumentVersion"].as_str().unwrap());
            let text = |member: &str| described[member].as_str().unwrap_or_default();
            let star = if version["IsDefaultVersion"] == true { "*" } else { "" };
            format!(
                "{star}{}:{}",
                text("DocumentVersion"),
                if text("Status") == "Failed" { "failed" } else { text("Description") }
            )
        };
        self.all_pages("ListDocumentVersions", "DocumentVersions").iter().rev().map(entry).collect::<Vec<_>>().join(" ")
    }

    /// Sorted accounts, each followed by its selector unless that is `$DEFAULT`.
    pub fn shares(&self) -> Vec<String> {
        let entry = |share: &Value| {
            let (account, selector) =
                (share["AccountId"].as_str().unwrap(), share["SharedDocumentVersion"].as_str().unwrap());
            if selector == "$DEFAULT" || account == "all" { account.to_owned() } else { format!("{account}{selector}") }
        };
        let mut shares: Vec<_> =
            self.all_pages("DescribeDocumentPermission", "AccountSharingInfoList").iter().map(entry).collect();
        shares.sort();
        shares
    }

    pub fn tags(&self) -> BTreeMap<String, String> {
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        let tags = self.outside("ListTagsForResource", json!({}));
        tags["TagList"].as_array().unwrap().iter().map(|tag| (text(&tag["Key"]), text(&tag["Value"]))).collect()
    }

    fn all_pages(&self, action: &str, member: &str) -> Vec<Value> {
        let (mut items, mut token) = (vec![], Value::Null);
        loop {
            let mut page = self.outside(action, json!({"NextToken": token}));
            items.append(page[member].as_array_mut().unwrap());
            token = page["NextToken"].take();
            if token.is_null() {
                return items;
            }
        }
    }
}

/// Reads no more of the payload than it must, since the rest may be beyond any parser.
fn action_of(payload: &str) -> String {
    let members: BTreeMap<String, &RawValue> = serde_json::from_str(payload).unwrap_or_default();
    members.get("action").map(|action| action.get().trim_matches('"').to_owned()).unwrap_or_default()
}

async fn invoke(provider: &Provider, payload: &str) -> Value {
    let started = Instant::now();
    let event = serde_json::to_value(provider.invoke(payload).await).unwrap();
    assert!(started.elapsed() <= INVOCATION_LIMIT, "an invocation took {:?}", started.elapsed());
    contract::check_event(&action_of(payload), &event);
    event
}

async fn operate(provider: &Provider, mut request: Value) -> Vec<Value> {
    let (started, mut events) = (Instant::now(), vec![]);
    loop {
        let event = invoke(provider, &request.to_string()).await;
        events.push(event.clone());
        let Some(delay) = event["callbackDelaySeconds"].as_u64() else { return events };
        assert!(started.elapsed() < OPERATION_TIMEOUT, "the operation never ends: {event}");
        sleep(Duration::from_secs(delay)).await;
        request["callbackContext"] = event["callbackContext"].clone();
        request["requestData"]["resourceProperties"] = event["resourceModel"].clone();
    }
}
