//! Transports: what carries a call once the interceptors are done with it.

mod json;

use a2a_types::AgentInterface;
use futures_util::future::BoxFuture;
pub(crate) use json::JsonTransport;

use crate::{Answer, Call, Error};

/// Carries calls over one or more bindings. Add your own with
/// [`ClientBuilder::transport`](crate::ClientBuilder::transport).
pub trait Transport: Send + Sync + 'static {
    /// Whether it can call this interface of a card.
    fn supports(&self, interface: &AgentInterface) -> bool;

    /// Makes a call to [`Call::interface`].
    fn call(&self, call: Call) -> impl Future<Output = Result<Answer, Error>> + Send;
}

pub(crate) trait DynTransport: Send + Sync {
    fn supports(&self, interface: &AgentInterface) -> bool;
    fn call(&self, call: Call) -> BoxFuture<'_, Result<Answer, Error>>;
}

impl<T: Transport> DynTransport for T {
    fn supports(&self, interface: &AgentInterface) -> bool {
        Transport::supports(self, interface)
    }

    fn call(&self, call: Call) -> BoxFuture<'_, Result<Answer, Error>> {
        Box::pin(Transport::call(self, call))
    }
}
