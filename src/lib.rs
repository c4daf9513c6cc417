//! The provider as Lambda runs it: the handlers, wired to the AWS SDK and to the user's log group.

mod logs;
mod payload;
mod ssm;

use std::panic::AssertUnwindSafe;
use std::time::Duration;

use aws_config::retry::RetryConfig;
use aws_config::timeout::TimeoutConfig;
use aws_config::{BehaviorVersion, Region, SdkConfig};
use aws_sdk_ssm::config::{Credentials, HttpClient, IdentityCache, SharedCredentialsProvider};
use aws_smithy_http_client::tls;
use futures_util::FutureExt;
use protocol::{ErrorCode, ProgressEvent, Request};
use tracing::instrument::WithSubscriber;
use tracing::{info, warn};

pub use payload::Payload;

/// Leaves an invocation time for another try, or to hand back.
const CALL_TIMEOUT: Duration = Duration::from_secs(8);

/// Holds endpoints and a connection pool, and nothing of any request.
pub struct Provider {
    shared: SdkConfig,
}

impl Provider {
    pub async fn from_environment() -> Self {
        let tls = tls::Provider::Rustls(tls::rustls_provider::CryptoMode::Ring);
        Self::with_http_client(aws_smithy_http_client::Builder::new().tls_provider(tls).build_https()).await
    }

    /// Endpoint settings such as `AWS_ENDPOINT_URL` come from the environment. Credentials and the region never do.
    pub async fn with_http_client(client: impl HttpClient + 'static) -> Self {
        let loader = aws_config::defaults(BehaviorVersion::latest())
            .http_client(client)
            .no_credentials()
            // Each request replaces it. Without one, the loader would ask the instance metadata service.
            .region(Region::from_static("us-east-1"))
            .identity_cache(IdentityCache::no_cache())
            // No write has an idempotency token, so only the handlers can retry safely: by looking first.
            .retry_config(RetryConfig::disabled())
            .timeout_config(TimeoutConfig::builder().operation_timeout(CALL_TIMEOUT).build());
        Self { shared: loader.load().await }
    }

    /// Answers with a well-formed event, whatever the payload.
    pub async fn invoke(&self, payload: &str) -> ProgressEvent {
        let request = match Request::parse(payload) {
            Ok(request) => request,
            Err(fault) => {
                let message = format!("The payload is not a resource provider request: {fault}.");
                return ProgressEvent::failed(ErrorCode::InvalidRequest, message, None);
            }
        };
        let log = logs::Log::default();
        let event = self.handle(&request).with_subscriber(log.subscriber()).await;

        let data = &request.request_data;
        if let (Some(credentials), Some(group)) = (&data.provider_credentials, &data.provider_log_group_name) {
            let deliver = async { log.deliver(&self.config(&request, credentials), group, &request).await };
            // Whatever happens to the log, the event stands.
            let _ = AssertUnwindSafe(Box::pin(deliver)).catch_unwind().await;
        }
        event
    }

    async fn handle(&self, request: &Request) -> ProgressEvent {
        let Some(credentials) = &request.request_data.caller_credentials else {
            let message = "The request has no callerCredentials. Register the type with an execution role.";
            return ProgressEvent::failed(ErrorCode::InvalidCredentials, message, None);
        };
        let run = async { handlers::handle(request, &ssm::Sdk::new(&self.config(request, credentials))).await };
        let event =
            AssertUnwindSafe(Box::pin(run)).catch_unwind().await.unwrap_or_else(|_| handlers::after_panic(request));
        match &event {
            ProgressEvent::Failed { error_code, .. } => warn!(code = ?error_code, "FAILED"),
            ProgressEvent::InProgress { callback_delay_seconds, .. } => info!(callback_delay_seconds, "IN_PROGRESS"),
            ProgressEvent::Success { .. } | ProgressEvent::Page { .. } => info!("SUCCESS"),
        }
        event
    }

    fn config(&self, request: &Request, given: &protocol::Credentials) -> SdkConfig {
        let credentials = Credentials::new(
            &given.access_key_id,
            &given.secret_access_key,
            given.session_token.clone(),
            None,
            "request",
        );
        (self.shared.to_builder())
            .region(Region::new(request.region.clone()))
            .credentials_provider(SharedCredentialsProvider::new(credentials))
            .build()
    }
}
