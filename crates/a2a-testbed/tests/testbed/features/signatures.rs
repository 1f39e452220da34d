//! Signed cards, in both directions.

use a2a::prelude::*;
use a2a::server::auth::ApiKeys;
use a2a::types::jws::SigningKey;
use a2a_testbed::Script;
use serde_json::{Value, json};
use xtask::process::Served;
use xtask::scripts::Scripts::{self, Js, Python};

use super::{passes, with_peers};
use crate::security::{new_key, new_pem};
use crate::support::listen;

with_peers!(verifies_both_ways: python_1_0 = Python("v1_0"), js_1_0 = Js("v1_0"));

/// The values that SDKs canonicalize differently.
fn awkward_fields() -> Value {
    let extension = json!({"uri": "urn:plain", "description": "", "required": false});
    json!({
        "name": "Café",
        "capabilities": {"streaming": false, "extensions": [extension]},
        "skills": [{"id": "brew", "name": "Brew", "description": "", "tags": ["thé"]}],
    })
}

async fn verifies_both_ways(scripts: Scripts) {
    let pem = new_pem();
    let key = SigningKey::from_pem(&pem).unwrap().with_id("peer");

    // Our server refuses a skill with no description.
    let AgentCard { name, capabilities, .. } =
        serde_json::from_str(&awkward_fields().to_string()).unwrap();
    let card = AgentCard { name, capabilities, ..a2a_testbed::card() };
    let ours = Server::builder(card, Script, MemoryStore::new())
        .public_url("http://127.0.0.1")
        .auth(ApiKeys::header("X-API-Key").key("s3cret", "ada"))
        .sign_card(key.clone());
    let url = listen(&ours.build().unwrap()).await;
    passes(scripts, "verify", [&url, key.jwks().as_str()]).await;

    let mut theirs = scripts.command("server");
    theirs.env("A2A_SIGNING_KEY", pem).env("A2A_CARD_FIELDS", awkward_fields().to_string());
    let theirs = Served::start(&mut theirs).unwrap();
    let trusting = async |key: SigningKey| {
        Client::builder().verify_cards((&key).into()).connect(theirs.url()).await
    };
    let agent = trusting(key).await.unwrap();
    assert_eq!((&*agent.card().name, &*agent.send("hi").await.unwrap().text()), ("Café", "hi"));
    let forged = trusting(new_key().with_id("peer")).await.unwrap_err();
    assert!(forged.to_string().contains("does not match"), "{forged}");
}
