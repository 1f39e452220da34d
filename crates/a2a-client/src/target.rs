//! Where a client's calls go, and the last steps of each on its way there.

use std::sync::{Arc, OnceLock};

use a2a_types::{AgentCard, AgentInterface, Binding, ErrorKind, Op, Version, header};
use futures_util::future::BoxFuture;
use http::{HeaderMap, HeaderValue};
use url::Url;

use crate::http::{Http, is_public_header};
use crate::transport::DynTransport;
use crate::{Answer, Call, Error, Limits};

pub(crate) struct Target {
    pub(crate) card: Arc<AgentCard>,
    /// The chosen interface, and then the same endpoint in the other versions that the card lists.
    pub(crate) routes: Vec<Route>,
    /// The route that the agent has been seen to understand.
    pub(crate) proven: OnceLock<usize>,
    pub(crate) url: Url,
    pub(crate) http: Http,
    pub(crate) transport: Arc<dyn DynTransport>,
    pub(crate) headers: HeaderMap,
    pub(crate) limits: Limits,
    pub(crate) verify: Option<Arc<crate::discovery::Verify>>,
    /// Whether the user named the endpoint's origin.
    pub(crate) trusted: bool,
    /// Whether the card came from a Python web server, and so likely from the official Python SDK.
    pub(crate) is_python: bool,
}

pub(crate) struct Route {
    pub(crate) interface: AgentInterface,
    pub(crate) binding: Option<Binding>,
    pub(crate) version: Version,
}

impl Route {
    pub(crate) fn new(interface: &AgentInterface) -> Self {
        Self {
            binding: interface.binding(),
            version: interface.version().unwrap_or_default(),
            interface: interface.clone(),
        }
    }
}

impl Target {
    pub(crate) fn current(&self) -> usize {
        self.proven.get().copied().unwrap_or(0)
    }

    pub(crate) fn version(&self) -> Version {
        self.routes[self.current()].version
    }

    /// The end of every chain, and so the one place that keeps credentials with their origin.
    pub(crate) fn send(&self, call: Call) -> BoxFuture<'_, Result<Answer, Error>> {
        if !self.trusted
            && (self.http.opaque
                || !call.query.is_empty()
                || !call.headers.keys().all(is_public_header))
        {
            let origin = self.url.origin().ascii_serialization();
            return Box::pin(std::future::ready(Err(Error::Config(format!(
                "the card's endpoint is at {origin}, which is not where the card came from, and this \
                 call may carry credentials; to send them there, use trust_origin({origin:?})"
            )))));
        }
        if self.proven.get().is_some()
            || self.routes.len() == 1
            || !matches!(call.operation.op(), Op::Send | Op::Stream)
        {
            return self.send_by(self.current(), call);
        }
        Box::pin(self.probe(call))
    }

    /// An early card does not say its version. A server that does not know a method has run
    /// nothing, so the next version is safe to try. The oldest say so with -32600.
    async fn probe(&self, call: Call) -> Result<Answer, Error> {
        let mut first_error = None;
        for route in 0..self.routes.len() {
            let result = self.send_by(route, call.clone()).await;
            match result.as_ref().err().and_then(Error::kind) {
                Some(
                    ErrorKind::MethodNotFound
                    | ErrorKind::InvalidRequest
                    | ErrorKind::VersionNotSupported,
                ) => {
                    first_error = first_error.or(result.err());
                }
                _ => return result.inspect(|_| _ = self.proven.set(route)),
            }
        }
        Err(first_error.unwrap_or_else(Error::cut))
    }

    fn send_by(&self, route: usize, mut call: Call) -> BoxFuture<'_, Result<Answer, Error>> {
        call.route = route;
        let version = HeaderValue::from_static(call.version().as_str());
        call.headers.entry(header::VERSION).or_insert(version);
        self.transport.call(call)
    }
}
