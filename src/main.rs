//! The Lambda binary.

use lambda_runtime::{Error, LambdaEvent, service_fn};
use versioned_ssm_document::{Payload, Provider};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Error> {
    // The default hook prints the panic's message, which may quote content.
    std::panic::set_hook(Box::new(|panic| tracing::error!(at = panic.location().map(ToString::to_string), "panic")));
    let provider = &Provider::default();
    let invoke =
        |event: LambdaEvent<Payload>| async move { Ok::<_, Error>(provider.invoke(event.payload.text()).await) };
    lambda_runtime::run(service_fn(invoke)).await
}
