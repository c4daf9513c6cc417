//! The process's one pool of connections.

use std::time::Duration;

use aws_sdk_ssm::config::http::HttpRequest;
use aws_smithy_http_client::{Connector, tls};
use aws_smithy_runtime_api::client::http::{
    HttpConnector, HttpConnectorFuture, HttpConnectorSettings, SharedHttpClient, SharedHttpConnector, http_client_fn,
};
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};

/// The SDK's default.
const CONNECT_TIMEOUT: Duration = Duration::from_millis(3100);

/// Reads the root certificates on another thread, while the first event is fetched and its requests are signed.
#[derive(Debug)]
struct Pool(Shared<BoxFuture<'static, SharedHttpConnector>>);

impl HttpConnector for Pool {
    fn call(&self, request: HttpRequest) -> HttpConnectorFuture {
        HttpConnectorFuture::new(self.0.clone().then(|connector| connector.call(request)))
    }
}

/// The SDK's own client parses every root certificate again for each service client, and so for each invocation.
pub fn client() -> SharedHttpClient {
    let connector = tokio::task::spawn_blocking(|| {
        let settings = HttpConnectorSettings::builder().connect_timeout(CONNECT_TIMEOUT).build();
        let tls = tls::Provider::Rustls(tls::rustls_provider::CryptoMode::Ring);
        SharedHttpConnector::new(Connector::builder().connector_settings(settings).tls_provider(tls).build())
    });
    let pool = SharedHttpConnector::new(Pool(connector.map(|built| built.expect("TLS is set up")).boxed().shared()));
    http_client_fn(move |_, _| pool.clone())
}
