//! A client starts a long task, goes away, and is called back with signed events.

mod loopback;

use std::time::Duration;

use a2a::client::webhooks::{Proof, Receiver};
use a2a::prelude::*;
use a2a::server::Webhooks;
use a2a::types::jws::SigningKey;
use a2a::types::{SendMessageRequest, Webhook};
use anyhow::{Context, Result, ensure};
use axum::{Router, http::StatusCode};
use tokio::net::TcpListener;
use tokio::time::{sleep, timeout};

/// A real application makes a random one for each webhook.
const TOKEN: &str = "example-webhook-token";

fn bakery() -> Result<Server> {
    let baker = agent_fn(async |turn: Turn| {
        for step in ["Kneading", "Proving", "Baking"] {
            turn.progress(step).await?;
            sleep(Duration::from_millis(200)).await;
        }
        turn.add_artifact(Artifact::new("order", format!("{}, still warm", turn.text()))).await?;
        Ok(Outcome::done())
    });
    let key = SigningKey::from_pem(rcgen::KeyPair::generate()?.serialize_pem())?;
    // Webhooks go only to public addresses, unless others are allowed.
    let webhooks = Webhooks::signed(key).allow("127.0.0.1");
    let card = AgentCard::new("Bakery", "Bakes to order, slowly");
    Ok(Server::builder(card, baker, MemoryStore::new()).webhooks(webhooks).build()?)
}

#[tokio::main]
async fn main() -> Result<()> {
    let url = loopback::serve(bakery()?).await?;

    let keys = Client::connect(&url).await?.webhook_keys().await?;
    // The signature shows who sent an event, and the token that it was meant for us.
    let proof = Proof::signature(keys).and_token(TOKEN);
    let (receiver, mut events) = Receiver::new(proof);
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let hook = format!("http://{}/hook", listener.local_addr()?);
    tokio::spawn(
        axum::serve(listener, Router::new().route_service("/hook", receiver)).into_future(),
    );

    // A proxy from the environment could not reach this machine's loopback.
    let http = reqwest::Client::builder().no_proxy().build()?;
    let unsigned = http.post(&hook).header("x-a2a-notification-token", TOKEN).body("{}");
    let refused = unsigned.send().await?.status();
    ensure!(refused == StatusCode::UNAUTHORIZED, "an unsigned request got {refused}");
    println!("A request with the token but no signature: {refused}");

    {
        let order = SendMessageRequest::new("A rye loaf").webhook(Webhook::new(&hook).token(TOKEN));
        let reply = Client::connect(&url).await?.send(order.return_immediately()).await?;
        println!("Ordered; the task is {}, and the client hangs up.", reply.state());
    }

    let mut heard = Vec::new();
    loop {
        let event =
            timeout(Duration::from_secs(30), events.next()).await.context("no call came")?;
        let (news, state) = match event.context("the receiver stopped")? {
            Event::Task(task) => (task.status.state.to_string(), Some(task.status.state)),
            Event::Status(update) => {
                let state = update.status.state;
                (update.status.message.map_or(state.to_string(), |said| said.text()), Some(state))
            }
            Event::Artifact(update) => (update.artifact.text(), None),
            Event::Message(message) => (message.text(), None),
        };
        println!("Called back: {news}");
        heard.push(news);
        if state.is_some_and(|state| state.is_terminal()) {
            break;
        }
    }
    let expected = ["Kneading", "Proving", "Baking", "A rye loaf, still warm", "completed"];
    ensure!(heard.ends_with(&expected.map(String::from)), "heard {heard:?}");
    Ok(())
}

#[test]
fn every_event_arrives_signed_and_in_order() -> Result<()> {
    main()
}
