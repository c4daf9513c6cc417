//! One invocation's log. The function runs in AWS's account, so the user sees only what we send to their log group.

use std::io;
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use aws_config::SdkConfig;
use aws_sdk_cloudwatchlogs::types::InputLogEvent;
use aws_sdk_cloudwatchlogs::{Client, Error};
use protocol::Request;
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

    /// Gives up quietly. There is nowhere else to tell the user, and the operation must not fail for it.
    pub async fn deliver(&self, config: &SdkConfig, group: &str, request: &Request) {
        let events = self.0.lock().map(|mut events| std::mem::take(&mut *events)).unwrap_or_default();
        let (client, stream) = (Client::new(config), stream_name(request));
        let _ = tokio::time::timeout(DELIVERY_TIMEOUT, put(&client, group, &stream, events)).await;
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

/// Usually one call: the stream, and the group, are made only when they turn out to be missing.
async fn put(client: &Client, group: &str, stream: &str, events: Vec<InputLogEvent>) -> Result<(), Error> {
    let put = client.put_log_events().log_group_name(group).log_stream_name(stream).set_log_events(Some(events));
    match put.clone().send().await.map_err(Error::from) {
        Err(Error::ResourceNotFoundException(_)) => {}
        outcome => return outcome.map(drop),
    }
    // Another invocation may get there first, so only the last put says whether this worked.
    let create_stream = client.create_log_stream().log_group_name(group).log_stream_name(stream);
    if let Err(Error::ResourceNotFoundException(_)) = create_stream.clone().send().await.map_err(Error::from) {
        let _ = client.create_log_group().log_group_name(group).send().await;
        let _ = create_stream.send().await;
    }
    Ok(put.send().await.map(drop)?)
}
