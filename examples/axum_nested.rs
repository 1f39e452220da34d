//! Two agents and ordinary routes in one axum app, under shared layers. It calls itself and exits.

use a2a::prelude::*;
use a2a::server::auth::{ApiKeys, AuthLayer, Principal};
use a2a::server::extension::{ExtensionsLayer, RequestedExtensions};
use a2a::types::AgentExtension;
use anyhow::{Result, ensure};
use axum::http::{HeaderName, StatusCode};
use axum::{Extension, Router, routing::get};
use tokio::net::TcpListener;
use tower_http::request_id::{MakeRequestUuid, PropagateRequestIdLayer, SetRequestIdLayer};
use tower_http::sensitive_headers::SetSensitiveRequestHeadersLayer;

const KEY_HEADER: &str = "x-api-key";
/// A real application reads its keys from its secret store.
const ADA_KEY: &str = "example-key-of-ada";
const FORMAL: &str = "urn:example:formal";

fn formal() -> AgentExtension {
    AgentExtension::new(FORMAL, "Greets formally")
}

fn greeting(name: &str, formal: bool) -> String {
    if formal { format!("Good day, {name}.") } else { format!("Hi, {name}!") }
}

/// An agent learns from its turn what the layers found.
fn greeter() -> Result<Server> {
    let agent = agent_fn(async |turn: Turn| {
        let name = turn.principal().map_or("stranger", Principal::subject);
        let formal = turn.active_extensions().iter().any(|uri| uri == FORMAL);
        Ok(Outcome::reply(greeting(name, formal)))
    });
    let mut card = AgentCard::new("Greeter", "Greets the caller by name");
    card.capabilities.extensions.push(formal());
    Ok(Server::new(card, agent, MemoryStore::new())?)
}

fn shouter() -> Result<Server> {
    let agent = agent_fn(async |turn: Turn| Ok(Outcome::reply(turn.text().to_uppercase())));
    Ok(Server::new(AgentCard::new("Shouter", "Says it louder"), agent, MemoryStore::new())?)
}

/// An ordinary route learns the same from the request.
async fn hello(
    Extension(caller): Extension<Principal>,
    requested: Option<Extension<RequestedExtensions>>,
) -> String {
    greeting(caller.subject(), requested.is_some_and(|uris| uris.contains(FORMAL)))
}

fn app(greeter: Server, shouter: Server) -> Router {
    // A layer wraps only what was added before it.
    Router::new()
        .route("/hello", get(hello))
        // Agents bring their own, made from their cards.
        .layer(ExtensionsLayer::new([formal()]))
        .nest_service("/agents/greeter", greeter)
        .nest_service("/agents/shouter", shouter)
        .layer(AuthLayer::new(ApiKeys::header(KEY_HEADER).key(ADA_KEY, "ada")).public_cards())
        .route("/health", get(async || "ok"))
        .layer(PropagateRequestIdLayer::x_request_id())
        .layer(SetRequestIdLayer::x_request_id(MakeRequestUuid))
        .layer(SetSensitiveRequestHeadersLayer::new([HeaderName::from_static(KEY_HEADER)]))
}

async fn call(base: &str) -> Result<()> {
    // A proxy from the environment could not reach this machine's loopback.
    let http = reqwest::Client::builder().no_proxy().build()?;
    let anybody = Client::builder();

    let health = http.get(format!("{base}/health")).send().await?.error_for_status()?;
    let id = health.headers().get("x-request-id").cloned();
    println!("/health, with no key: {} (request id {id:?})", health.text().await?);

    let refused = http.get(format!("{base}/hello")).send().await?.status();
    ensure!(refused == StatusCode::UNAUTHORIZED, "/hello answered {refused} with no key");
    println!("/hello, with no key: {refused}");

    let hello = http.get(format!("{base}/hello")).header(KEY_HEADER, ADA_KEY);
    let hello = hello.header("a2a-extensions", FORMAL).send().await?.error_for_status()?;
    println!("/hello, as Ada: {}", hello.text().await?);

    let stranger = anybody.connect(&format!("{base}/agents/greeter")).await?;
    match stranger.send("hello").await {
        Err(refusal) => println!("{}, with no key: {refusal}", stranger.card().name),
        Ok(_) => anyhow::bail!("the agent answered with no key"),
    }

    let ada = anybody.header(KEY_HEADER, ADA_KEY).extension(FORMAL);
    for name in ["greeter", "shouter"] {
        let agent = ada.connect(&format!("{base}/agents/{name}")).await?;
        let reply = agent.send("hello").await?;
        let (name, active) = (&agent.card().name, reply.extensions());
        println!("{name}, as Ada: {} (active extensions: {active:?})", reply.text());
    }
    Ok(())
}

#[tokio::main]
async fn main() -> Result<()> {
    let (greeter, shouter) = (greeter()?, shouter()?);
    let app = app(greeter.clone(), shouter.clone());
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let base = format!("http://{}", listener.local_addr()?);
    println!("Serving at {base}");

    let (stop, stopped) = tokio::sync::oneshot::channel();
    let server = axum::serve(listener, app).with_graceful_shutdown(async move {
        let _ = stopped.await;
        // Agents go first, since axum would wait for their open streams.
        tokio::join!(greeter.shutdown(), shouter.shutdown());
    });
    let server = tokio::spawn(server.into_future());

    let called = call(&base).await;
    let _ = stop.send(());
    server.await??;
    println!("Shut down.");
    called
}

#[test]
fn the_app_answers_its_own_calls_and_shuts_down() -> Result<()> {
    main()
}
