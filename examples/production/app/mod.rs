//! The application: a route of its own, and three agents below `/agents`.

pub(crate) mod agents;
mod settings;
#[cfg(test)]
mod tests;

use a2a::prelude::*;
use a2a::server::Webhooks;
use a2a::server::auth::{Oidc, Scopes};
use a2a::timestamp::TimestampExtension;
use a2a::types::Op;
use a2a_sql::SqlStore;
use anyhow::{Context, Result};
use axum::serve::ListenerExt;
use axum::{Router, routing::get};
use tokio::net::TcpListener;
use tokio::task::JoinSet;

use self::agents::{Counter, Reviewer, Writer};
pub(crate) use self::settings::Settings;

/// The `aud` of the tokens that this application takes.
pub(crate) const AUDIENCE: &str = "studio";

/// An operation that is not named here is refused.
fn permissions() -> Scopes {
    Scopes::new()
        .require(Op::READS, "studio.read")
        .require(Op::Send, "studio.send")
        .require(Op::Cancel, "studio.cancel")
        .require(Op::WEBHOOKS, "studio.webhooks")
}

struct App {
    settings: Settings,
    store: SqlStore,
    oidc: Oidc,
}

impl App {
    /// The routes, and the agents' servers, which must be shut down with them.
    fn routes(&self) -> Result<(Router, Vec<Server>)> {
        let writer = Writer { replica: self.settings.replica.clone() };
        let (mut router, mut servers) =
            (Router::new().route("/health", get(async || "ok")), Vec::new());
        for (path, server) in [
            self.agent("writer", Writer::card(), writer)?,
            self.agent("reviewer", Reviewer::card(), Reviewer)?,
            self.agent("counter", Counter::card(), Counter)?,
        ] {
            router = router.nest_service(&path, server.clone());
            servers.push(server);
        }
        Ok((router, servers))
    }

    /// An agent's path, and its server.
    fn agent(&self, name: &str, card: AgentCard, agent: impl Agent) -> Result<(String, Server)> {
        let (settings, path) = (&self.settings, format!("/agents/{name}"));
        let mut webhooks = Webhooks::signed(settings.webhook_key.clone());
        if let Some(network) = &settings.webhook_network {
            webhooks = webhooks.allow(network);
        }
        let server = Server::builder(card, agent, self.store.for_agent(name))
            .public_url(format!("{}{path}", settings.public_url))
            .auth(self.oidc.clone())
            .policy(permissions())
            .webhooks(webhooks)
            .extension(TimestampExtension::new())
            // When a replica dies, another runs its turns again from their checkpoints.
            .reruns(2)
            .limits(|limits| limits.lease = settings.lease.unwrap_or(limits.lease));
        Ok((path, server.build()?))
    }
}

/// Serves one replica until `stop` ends, and then lets its turns finish.
pub(crate) async fn serve(
    settings: Settings,
    listener: TcpListener,
    stop: impl Future<Output = ()> + Send + 'static,
) -> Result<()> {
    let store = SqlStore::open(&settings.database_url, "studio").await;
    let store = store.context("cannot open DATABASE_URL")?;
    let oidc = Oidc::discover(&settings.issuer, AUDIENCE).await?;
    let (router, servers) = App { settings, store, oidc }.routes()?;

    // Otherwise a stream's small chunks wait for each other's acknowledgements.
    let listener = listener.tap_io(|socket| drop(socket.set_nodelay(true)));
    let stop = async move {
        stop.await;
        // Agents go first, since axum would wait for their open streams.
        let stopping = servers.into_iter().map(async |server| server.shutdown().await);
        stopping.collect::<JoinSet<_>>().join_all().await;
    };
    Ok(axum::serve(listener, router).with_graceful_shutdown(stop).await?)
}
