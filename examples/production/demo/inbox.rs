//! A caller's webhook receiver, which takes only what the agent's published keys have signed.

use a2a::client::webhooks::{Proof, Receiver};
use a2a::prelude::*;
use a2a::types::{Fold, Webhook};
use anyhow::{Context, Result, bail, ensure};
use axum::{Router, http::StatusCode};
use tokio::net::TcpListener;
use tokio::task::JoinHandle;

/// A real application makes a random one for each webhook.
const TOKEN: &str = "example-webhook-token";

/// Gives a webhook for one task of this agent, and that task as the webhook's events leave it.
pub(super) async fn open(agent: &Client) -> Result<(Webhook, JoinHandle<Result<Task>>)> {
    let proof = Proof::signature(agent.webhook_keys().await?).and_token(TOKEN);
    let (receiver, mut events) = Receiver::new(proof);
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let url = format!("http://{}/hook", listener.local_addr()?);
    let app = Router::new().route_service("/hook", receiver);
    tokio::spawn(axum::serve(listener, app).into_future());

    let unsigned = super::http()?.post(&url).header("x-a2a-notification-token", TOKEN).body("{}");
    let status = unsigned.send().await?.status();
    ensure!(status == StatusCode::UNAUTHORIZED, "an unsigned request got {status}");

    // The sender waits for each event to be taken, so take them as they come.
    let task = tokio::spawn(async move {
        let Some(Event::Task(task)) = events.next().await else {
            bail!("the first event was not the task");
        };
        let mut fold = Fold::from(task);
        while !fold.task().status.state.is_terminal() {
            fold.apply(&events.next().await.context("the receiver stopped")?);
        }
        Ok(fold.into_task())
    });
    Ok((Webhook::new(url).token(TOKEN), task))
}
