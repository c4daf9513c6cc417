//! The AWS that every contender talks to: SSM, CloudWatch Logs, and a sink for metrics and custom resource answers.

use std::cell::RefCell;
use std::path::Path;
use std::rc::Rc;

use bytes::Bytes;
use http::{Request, Response};
use simulator::{LogService, Reply, Simulator};

use crate::serve::{acceptor, serve};

pub const LOG_GROUP: &str = "provider-logs";

pub struct Aws {
    pub ssm: Simulator,
    pub logs: Rc<RefCell<LogService>>,
    /// Another port than the rest, so that each costs a handshake as it does on AWS.
    pub ssm_url: String,
    pub other_url: String,
    /// Whether it speaks TLS, and requests name a log group.
    pub is_realistic: bool,
}

impl Aws {
    pub async fn start(tools: &Path, is_realistic: bool) -> Self {
        let ssm = Simulator::default();
        let logs = Rc::new(RefCell::new(LogService { groups: [LOG_GROUP.into()].into(), ..LogService::default() }));
        let url = async |tls: bool| {
            let (ssm, logs) = (ssm.clone(), logs.clone());
            let address = serve(tls.then(|| acceptor(tools)), async move |request| answer(&ssm, &logs, &request)).await;
            format!("{}://{address}", if tls { "https" } else { "http" })
        };
        Self { ssm_url: url(is_realistic).await, other_url: url(is_realistic).await, ssm, logs, is_realistic }
    }
}

fn answer(ssm: &Simulator, logs: &RefCell<LogService>, request: &Request<Bytes>) -> Response<Bytes> {
    let (headers, body) = (request.headers(), request.body());
    let is_ssm = headers.get("x-amz-target").is_some_and(|target| target.as_bytes().starts_with(b"AmazonSSM."));
    match if is_ssm { Some(ssm.answer(headers, body)) } else { logs.borrow_mut().answer(headers, body) } {
        Some(Reply::Response(response)) => response,
        _ => Response::new(Bytes::new()),
    }
}
