//! The hook for serving another binding on the same port, behind the same layers.

use a2a_types::AgentInterface;
use bytes::Bytes;
use http::Response;
use http::request::Parts;

use crate::{Body, BoxFuture, Call, Handler};

/// A binding that is not built in, such as gRPC. Add one with
/// [`ServerBuilder::mount`](crate::ServerBuilder::mount).
pub trait Mount: Send + Sync + 'static {
    /// Its entry in the card of a server that is reached at `base_url`, which has no final slash.
    fn interface(&self, base_url: &str) -> AgentInterface;

    /// Whether a request is for this binding.
    fn takes(&self, request: &Parts) -> bool;

    /// Decodes `body`, which has been read within the limits, has `handler` run the operation, and
    /// encodes its reply.
    fn call(
        &self,
        handler: &Handler,
        call: Call,
        body: Bytes,
    ) -> impl Future<Output = Response<Body>> + Send;
}

pub(crate) trait DynMount: Send + Sync {
    fn interface(&self, base_url: &str) -> AgentInterface;
    fn takes(&self, request: &Parts) -> bool;
    fn call<'a>(
        &'a self,
        handler: &'a Handler,
        call: Call,
        body: Bytes,
    ) -> BoxFuture<'a, Response<Body>>;
}

impl<M: Mount> DynMount for M {
    fn interface(&self, base_url: &str) -> AgentInterface {
        Mount::interface(self, base_url)
    }

    fn takes(&self, request: &Parts) -> bool {
        Mount::takes(self, request)
    }

    fn call<'a>(
        &'a self,
        handler: &'a Handler,
        call: Call,
        body: Bytes,
    ) -> BoxFuture<'a, Response<Body>> {
        Box::pin(Mount::call(self, handler, call, body))
    }
}
