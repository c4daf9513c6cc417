//! One invocation's log. The function runs in AWS's account, so the user sees only what we send to their log group.

use std::cell::OnceCell;
use std::io;
use std::panic::AssertUnwindSafe;
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use aws_sdk_cloudwatchlogs::types::InputLogEvent;
use aws_sdk_cloudwatchlogs::{Client, Error};
use aws_types::SdkConfig;
use futures_util::FutureExt;
use protocol::{Action, Request};
use tracing::{Level, Subscriber};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt;

const DELIVERY_TIMEOUT: Duration = Duration::from_secs(3);
/// CloudWatch's limit.
const STREAM_NAME_LIMIT: usize = 512;

#[derive(Clone, Default)]
pub struct Log(Arc<Mutex<Vec<InputLogEvent>>>);

impl Log {
    /// Takes only this project's events: the SDK's hold request bodies and signatures.
    pub fn subscriber(&self) -> impl Subscriber + Send + Sync + use<> {
        let ours = ["handlers", "versioned_ssm_document", "bootstrap"].map(|target| (target, Level::INFO));
        let log = self.clone();
        let lines = tracing_subscriber::fmt().with_writer(move || log.clone()).without_time().with_target(false);
        lines.finish().with(Targets::new().with_targets(ours))
    }
}

/// The formatter writes each event in one piece.
impl io::Write for Log {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as i64;
        let mut events = self.0.lock().map_err(|_| io::ErrorKind::Other)?;
        // CloudWatch refuses a whole batch that is out of order, and clocks can step back.
        let timestamp = events.last().map_or(now, |last| now.max(last.timestamp));
        let event = InputLogEvent::builder().timestamp(timestamp).message(String::from_utf8_lossy(line).trim());
        events.push(event.build().map_err(io::Error::other)?);
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// One stream for each resource of a stack, and one for everything else in the account and region.
fn stream_name(request: &Request) -> String {
    let name = match (&request.stack_id, &request.request_data.logical_resource_id) {
        (Some(stack), Some(resource)) => format!("{}/{resource}", stack.rsplit(':').next().unwrap_or(stack)),
        _ => format!("{}-{}", request.aws_account_id, request.region),
    };
    name.replace([':', '*'], "_").chars().take(STREAM_NAME_LIMIT).collect()
}

pub struct Stream<'a> {
    config: SdkConfig,
    client: OnceCell<Client>,
    group: &'a str,
    name: String,
    is_likely_new: bool,
}

impl<'a> Stream<'a> {
    pub fn new(config: SdkConfig, group: &'a str, request: &Request) -> Self {
        let is_likely_new = request.action == Action::Create && request.callback_context().is_none();
        Self { config, client: OnceCell::new(), group, name: stream_name(request), is_likely_new }
    }

    /// Runs beside the handler, so that a resource's first delivery does not have to wait for its stream.
    pub async fn prepare(&self) {
        if self.is_likely_new {
            quietly(self.create()).await;
        }
    }

    /// Usually one call: the stream is made only if it turns out to be missing.
    pub async fn deliver(&self, log: &Log) {
        let events = log.0.lock().map(|mut events| std::mem::take(&mut *events)).unwrap_or_default();
        quietly(async {
            let put = self.client().put_log_events().log_group_name(self.group).log_stream_name(&self.name);
            let put = put.set_log_events(Some(events));
            if is_missing(put.clone().send().await) {
                self.create().await;
                let _ = put.send().await;
            }
        })
        .await;
    }

    /// Another invocation may get there first, so only a put says whether this worked.
    async fn create(&self) {
        let create = self.client().create_log_stream().log_group_name(self.group).log_stream_name(&self.name);
        if is_missing(create.clone().send().await) {
            let _ = self.client().create_log_group().log_group_name(self.group).send().await;
            let _ = create.send().await;
        }
    }

    /// Made on first use, where a panic in it is caught.
    fn client(&self) -> &Client {
        self.client.get_or_init(|| Client::new(&self.config))
    }
}

fn is_missing<T>(answer: Result<T, impl Into<Error>>) -> bool {
    matches!(answer.map_err(Into::into), Err(Error::ResourceNotFoundException(_)))
}

/// There is nowhere else to tell the user of a fault here, and the operation must not fail for it.
async fn quietly(work: impl Future<Output = ()>) {
    let _ = tokio::time::timeout(DELIVERY_TIMEOUT, AssertUnwindSafe(Box::pin(work)).catch_unwind()).await;
}
