//! The application: a route of its own, and three agents below `/agents`.

pub(crate) mod agents;
mod settings;
#[cfg(test)]
mod tests;

use a2a::prelude::*;
use a2a::server::Webhooks;
use a2a::server::auth::{Oidc, Scopes};
use a2a::sql::SqlStore;
use a2a::timestamp::TimestampExtension;
use a2a::types::Op;
use anyhow::{Context, Result, anyhow};
use axum::serve::ListenerExt;
use axum::{Router, routing::get};
use tokio::net::TcpListener;
use tokio::task::JoinSet;

use self::agents::{Counter, Reviewer, Writer};
pub(crate) use self::settings::Settings;

/// The `aud` of the tokens that this application takes.
pub(crate) const AUDIENCE: &str = "studio";

/// Whoever streams needs `studio.read` too, since a broken stream resumes by subscribing.
fn permissions() -> Scopes {
    Scopes::all("studio.read")
        .require(Op::Send, "studio.send")
        .require(Op::Cancel, "studio.cancel")
        .require(Op::CreateWebhook, "studio.webhooks")
        .require(Op::GetWebhook, "studio.webhooks")
        .require(Op::ListWebhooks, "studio.webhooks")
        .require(Op::DeleteWebhook, "studio.webhooks")
}

/// The routes, and the agents' servers, which must be shut down with them.
struct App {
    router: Router,
    servers: Vec<Server>,
}

impl App {
    fn new(settings: &Settings, store: &SqlStore, oidc: &Oidc) -> Result<Self> {
        let router = Router::new().route("/health", get(async || "ok"));
        let writer = Writer { replica: settings.replica.clone() };
        Self { router, servers: Vec::new() }
            .mount("writer", Writer::card(), writer, settings, store, oidc)?
            .mount("reviewer", Reviewer::card(), Reviewer, settings, store, oidc)?
            .mount("counter", Counter::card(), Counter, settings, store, oidc)
    }

    fn mount(
        mut self,
        name: &str,
        card: AgentCard,
        agent: impl Agent,
        settings: &Settings,
        store: &SqlStore,
        oidc: &Oidc,
    ) -> Result<Self> {
        let path = format!("/agents/{name}");
        let mut webhooks = Webhooks::signed(settings.webhook_key.clone());
        if let Some(network) = &settings.webhook_network {
            webhooks = webhooks.allow(network);
        }
        let server = Server::builder(card, agent, store.for_agent(name))
            .public_url(format!("{}{path}", settings.public_url))
            .auth(oidc.clone())
            .policy(permissions())
            .webhooks(webhooks)
            .extension(TimestampExtension::new())
            // When a replica dies, another runs its turns again from their checkpoints.
            .reruns(2)
            .limits(|limits| limits.lease = settings.lease.unwrap_or(limits.lease))
            .build()?;
        self.router = self.router.nest_service(&path, server.clone());
        self.servers.push(server);
        Ok(self)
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
    let oidc = Oidc::discover(&settings.issuer, AUDIENCE).await.map_err(|error| anyhow!(error))?;
    let App { router, servers } = App::new(&settings, &store, &oidc)?;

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
