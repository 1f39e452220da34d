//! The server as a tower service, and what the application can do to its tasks.

use std::convert::Infallible;
use std::fmt;
use std::sync::Arc;
use std::task::{Context, Poll};

use a2a_types::{AgentCard, ContextId, Error};
use http::{Request, Response};
use tower_layer::Layer;
use tower_service::Service;

use crate::http::{Endpoint, card_request, check_loopback_host, refuse};
use crate::runtime::Runtime;
use crate::store::{Scope, Selection, StoreError, TaskKey};
use crate::{Agent, Body, BoxError, BoxFuture, Handler, ServerBuilder, Store};

/// An agent, served. Clones are the same server.
///
/// Call [`serve`](Self::serve), or use it as a tower service:
///
/// ```
/// use a2a_server::{MemoryStore, Outcome, Server, Turn, agent_fn, types::AgentCard};
///
/// let echo = agent_fn(async |turn: Turn| Ok(Outcome::reply(turn.text())));
/// let server = Server::new(AgentCard::new("Echo", "Says it back"), echo, MemoryStore::new())?;
/// let app: axum::Router = axum::Router::new().nest_service("/agents/echo", server);
/// # Ok::<(), a2a_server::types::Error>(())
/// ```
#[derive(Clone)]
pub struct Server {
    pub(crate) endpoint: Endpoint,
}

impl Server {
    /// A server with the default settings. It fails if the card lacks a field.
    pub fn new(card: AgentCard, agent: impl Agent, store: impl Store) -> Result<Self, Error> {
        Self::builder(card, agent, store).build()
    }

    /// Starts to configure a server.
    pub fn builder(card: AgentCard, agent: impl Agent, store: impl Store) -> ServerBuilder {
        ServerBuilder::new(card, agent, store)
    }

    /// Declares that only this machine can reach this clone. It then takes short ids from anonymous
    /// callers, and refuses a `Host` that is not a loopback name.
    #[must_use]
    pub fn local(mut self) -> Self {
        self.endpoint.local = true;
        self
    }

    /// The public card, as it is for callers who reach the server at `base_url`.
    pub fn card(&self, base_url: &str) -> AgentCard {
        self.handler().0.card_at(base_url.trim_end_matches('/'))
    }

    /// What the server is doing now, and has done.
    pub fn stats(&self) -> crate::Stats {
        self.runtime().stats()
    }

    /// The handler behind every binding, for mounting one of your own.
    pub fn handler(&self) -> &Handler {
        &self.endpoint.shared.handler
    }

    /// Runs the last turn of a task that waits for authorization again. Put what the agent now
    /// needs, such as the credential, in `extensions`; it is not stored.
    pub async fn resume(&self, task: &TaskKey, extensions: http::Extensions) -> Result<(), Error> {
        self.runtime().start();
        self.runtime().resume(task.clone(), extensions).await
    }

    /// Deletes a task, and stops it if it is running. Returns whether it existed.
    pub async fn delete_task(&self, task: &TaskKey) -> Result<bool, StoreError> {
        Ok(self.runtime().delete(task.scope.clone(), Selection::Task(task.id.clone())).await? > 0)
    }

    /// Deletes the tasks and direct replies of a conversation. Returns how many there were.
    pub async fn delete_context(&self, scope: &Scope, id: &ContextId) -> Result<usize, StoreError> {
        self.runtime().delete(scope.clone(), Selection::Context(id.clone())).await
    }

    /// Refuses new messages, waits for the running turns, interrupts those that would pass
    /// [`Limits::shutdown`](crate::Limits::shutdown), and ends all streams so that their clients
    /// resume elsewhere.
    pub async fn shutdown(&self) {
        self.runtime().shutdown().await;
    }

    pub(crate) fn runtime(&self) -> &Arc<Runtime> {
        &self.handler().0.runtime
    }
}

impl<B> Service<Request<B>> for Server
where
    B: http_body::Body<Data: Send, Error: Into<BoxError>> + Send + 'static,
{
    type Response = Response<Body>;
    type Error = Infallible;
    type Future = BoxFuture<'static, Result<Response<Body>, Infallible>>;

    fn poll_ready(&mut self, _: &mut Context) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<B>) -> Self::Future {
        let ((parts, body), shared) = (request.into_parts(), &self.endpoint.shared);
        let host = if self.endpoint.local { check_loopback_host(&parts) } else { Ok(()) };
        let response = if let Err(error) = host {
            refuse(&parts, &error)
        } else if card_request(&parts.method, shared.handler.0.origin.inner_path(parts.uri.path()))
            == Some("")
        {
            shared.card.respond(&shared.handler.0, &parts)
        } else {
            // None of these services ever has to be waited for.
            let request = Request::from_parts(parts, body);
            let mut inner = shared.extensions.layer(self.endpoint.clone());
            return match &shared.auth {
                Some(auth) => auth.layer(inner).call(request),
                None => inner.call(request),
            };
        };
        Box::pin(async { Ok(response) })
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Server").field(self.handler()).finish()
    }
}
