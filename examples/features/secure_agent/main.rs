//! An agent behind JWTs, with permissions, an extended card and a rate limit per caller.

mod issuer;
mod rate;

use std::time::Duration;

use a2a::client::{Credentials, Error, OAuthClient, Retry};
use a2a::prelude::*;
use a2a::server::auth::{AuthLayer, Oidc, Principal, Scopes};
use a2a::types::Op;
use anyhow::{Context, Result, ensure};
use tokio::net::TcpListener;

const CALLS_A_MINUTE: u64 = 5;

/// Gives the agent's URL.
async fn start_notary(issuer: &str) -> Result<String> {
    let notary = agent_fn(async |turn: Turn| {
        let caller = turn.principal().map_or("nobody", Principal::subject);
        turn.add_artifact(Artifact::new("deed", format!("{caller} said: {}", turn.text()))).await?;
        Ok(Outcome::done())
    });
    let oidc = Oidc::discover(issuer, issuer::AUDIENCE).await?;
    let server = Server::builder(
        AgentCard::new("Notary", "Records who said what"),
        notary,
        MemoryStore::new(),
    )
    // The layer below does the same check earlier; this one makes the card describe it.
    .auth(oidc.clone())
    .policy(Scopes::all("notary.read").require(Op::Send, "notary.write"))
    .extended_card(|card, _| card.skill(AgentSkill::new("deeds", "Keeps your deeds private")))
    .build()?;
    let app = rate::per_caller(server, CALLS_A_MINUTE, Duration::from_secs(60))
        .layer(AuthLayer::new(oidc).public_cards());

    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let url = format!("http://{}", listener.local_addr()?);
    tokio::spawn(axum::serve(listener, app).into_future());
    Ok(url)
}

fn refused<T>(what: &str, kind: ErrorKind, result: Result<T, Error>) -> Result<()> {
    let error = result.err().with_context(|| format!("{what}: was allowed"))?;
    ensure!(error.kind() == Some(kind), "{what}: {error:?}");
    println!("{what}: {error}");
    Ok(())
}

#[tokio::main]
async fn main() -> Result<()> {
    let issuer = issuer::start().await?;
    let url = start_notary(&issuer).await?;
    // By default a client would wait out the limit, and there would be nothing to see.
    let builder = || Client::builder().retry(Retry::times(0));
    let sign_in = async |name: &str| {
        let oauth = OAuthClient::new(&issuer, name, issuer::secret_of(name));
        builder().credentials(Credentials::new().oauth(oauth)).connect(&url).await
    };
    let (ada, bob, eve) = (sign_in("ada").await?, sign_in("bob").await?, sign_in("eve").await?);

    let stranger = builder().connect(&url).await?;
    refused("A stranger sends", ErrorKind::Unauthenticated, stranger.send("hello").await)?;
    refused("Eve, who may only read, sends", ErrorKind::PermissionDenied, eve.send("hello").await)?;

    let reply = ada.send("I owe Bob a coffee").await?;
    ensure!(reply.text() == "ada said: I owe Bob a coffee");
    println!("Ada sends: {}", reply.text());
    let deed = reply.task().context("no task")?.id.clone();
    refused("Bob asks for Ada's task", ErrorKind::TaskNotFound, bob.get(deed).await)?;

    let lists_deeds = |card: &AgentCard| card.skills.iter().any(|skill| skill.id == "deeds");
    ensure!(!lists_deeds(stranger.card()) && lists_deeds(&eve.extended_card().await?));
    println!("The skill \"deeds\" is on the extended card, and not on the public one.");

    for _ in 1..CALLS_A_MINUTE {
        ada.send("And another").await?;
    }
    // The client reads 429 as `Unavailable`.
    refused(
        "Ada passes her calls for the minute",
        ErrorKind::Unavailable,
        ada.send("One more").await,
    )?;
    println!("Bob still has his: {}", bob.send("Make it two").await?.error_for_state()?.text());
    Ok(())
}

#[test]
fn each_caller_gets_only_its_own_rights_tasks_and_rate() -> Result<()> {
    main()
}
