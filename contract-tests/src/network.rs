//! Carries the SDK's HTTP requests to the simulator without a socket, which would not work in virtual time.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use aws_smithy_runtime_api::client::http::{HttpConnector, HttpConnectorFuture};
use aws_smithy_runtime_api::client::orchestrator::{HttpRequest, HttpResponse};
use aws_smithy_runtime_api::client::result::ConnectorError;
use aws_smithy_types::body::SdkBody;
use bytes::Bytes;
use serde_json::{Value, json};
use simulator::{Reply, Simulator};

#[derive(Clone, Default)]
pub struct Network {
    pub ssm: Simulator,
    pub state: Arc<Mutex<NetworkState>>,
}

#[derive(Default)]
pub struct NetworkState {
    pub latency: Duration,
    pub panics: bool,
    pub logs: LogService,
}

/// The little of CloudWatch Logs that the provider uses.
#[derive(Default)]
pub struct LogService {
    pub groups: BTreeSet<String>,
    pub streams: BTreeMap<String, Vec<String>>,
    /// The action and access key of each call.
    pub calls: Vec<(String, String)>,
    pub denies: bool,
    pub hangs: bool,
}

impl LogService {
    fn answer(&mut self, action: &str, authorization: &str, input: &Value) -> Reply {
        let key = authorization.split(['=', '/']).nth(1).unwrap();
        self.calls.push((action.into(), key.into()));
        let text = |member: &str| input[member].as_str().unwrap().to_owned();
        let error = match action {
            _ if self.hangs => return Reply::Silence,
            _ if self.denies => Some("AccessDeniedException"),
            "CreateLogGroup" => (!self.groups.insert(text("logGroupName"))).then_some("ResourceAlreadyExistsException"),
            "CreateLogStream" if self.groups.contains(&text("logGroupName")) => {
                self.streams.entry(text("logStreamName")).or_default();
                None
            }
            "PutLogEvents" if self.streams.contains_key(&text("logStreamName")) => {
                let lines =
                    input["logEvents"].as_array().unwrap().iter().map(|event| event["message"].as_str().unwrap());
                self.streams.get_mut(&text("logStreamName")).unwrap().extend(lines.map(str::to_owned));
                None
            }
            _ => Some("ResourceNotFoundException"),
        };
        let (status, body) = error.map_or((200, json!({})), |code| (400, json!({"__type": code})));
        Reply::Response(http::Response::builder().status(status).body(Bytes::from(body.to_string())).unwrap())
    }
}

impl std::fmt::Debug for Network {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Network")
    }
}

impl HttpConnector for Network {
    fn call(&self, request: HttpRequest) -> HttpConnectorFuture {
        let request = request.try_into_http1x().unwrap();
        let (headers, body) = (request.headers(), request.body().bytes().unwrap());
        let header = |name: &str| headers[name].to_str().unwrap();
        let mut state = self.state.lock().unwrap();
        let reply = match header("x-amz-target").strip_prefix("Logs_20140328.") {
            Some(action) => state.logs.answer(action, header("authorization"), &serde_json::from_slice(body).unwrap()),
            None => self.ssm.answer(headers, body),
        };
        let (latency, panics) = (state.latency, state.panics);
        HttpConnectorFuture::new(async move {
            assert!(!panics, "an injected panic");
            tokio::time::sleep(latency).await;
            match reply {
                Reply::Response(response) => Ok(HttpResponse::try_from(response.map(SdkBody::from)).unwrap()),
                Reply::BrokenConnection => Err(ConnectorError::io("connection reset".into())),
                Reply::Silence => std::future::pending().await,
            }
        })
    }
}
