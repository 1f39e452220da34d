//! Extended and signed cards.

use a2a::client::Credentials;
use a2a::prelude::*;
use a2a::server::auth::ApiKeys;
use a2a::types::jws::{JwsError, KeySet, SigningKey};
use a2a::types::{AgentExtension, Version};
use a2a_grpc::Grpc;
use a2a_testbed::{Script, card};
use serde_json::{Value, json};

use super::new_key;
use crate::support::*;
use crate::wires::{WIRES, on, raw};

fn signed(key: &SigningKey) -> Server {
    let mut card = AgentCard { name: "Café".into(), ..card() };
    card.capabilities.extensions.push(AgentExtension::new("urn:plain", ""));
    Server::builder(card, Script, MemoryStore::new())
        .public_url("http://localhost")
        .mount(Grpc::new())
        .auth(ApiKeys::header("X-API-Key").key("a", "ada"))
        .extended_card(|card, caller| card.skill(AgentSkill::new(caller.subject(), "Only for you")))
        .sign_card(key.clone())
        .build()
        .unwrap()
}

#[tokio::test]
async fn the_extended_card_varies_by_caller_and_is_signed_on_every_wire() {
    let key = new_key();
    let server = signed(&key);
    for wire in WIRES.into_iter().filter(|wire| wire.1 > Version::V0_1) {
        let builder = on(wire).service(server.clone()).verify_cards((&key).into());
        let agent = builder
            .credentials(Credentials::new().api_key("a"))
            .connect("http://localhost")
            .await
            .unwrap();
        assert_eq!(
            (agent.card().skills.len(), &*agent.extended_card().await.unwrap().skills[1].id),
            (1, "ada")
        );
    }
    let open = connect(&builder(Script).extended_card(|card, _| card).build().unwrap());
    assert_eq!(refusal(open.extended_card().await).kind(), ErrorKind::Unauthenticated);
}

#[tokio::test]
async fn a_verified_card_has_only_what_a_trusted_signature_covers() {
    let key = new_key();
    let (server, keys) = (signed(&key), KeySet::from(&key));
    let served: Value =
        serde_json::from_str(&raw(&server, "GET", AgentCard::PATH, Value::Null).await.1).unwrap();
    let verify = |change: &dyn Fn(&mut Value)| {
        let mut card = served.clone();
        change(&mut card);
        keys.verify_card(&card.to_string())
    };
    let genuine = server.card("http://localhost");
    assert_eq!(verify(&|_| {}), Ok(genuine.clone()));
    assert_eq!(verify(&|card| card["url"] = "https://example.com/elsewhere".into()), Ok(genuine));
    assert_eq!(
        verify(&|card| card["supportedInterfaces"][0]["url"] = "https://example.com".into()),
        Err(JwsError::Mismatch)
    );
    assert_eq!(verify(&|card| card["signatures"] = json!([])), Err(JwsError::Unsigned));
    // The signature that drops empty values must not let one be slipped in.
    let opened = verify(&|card| card["securityRequirements"] = json!([{}])).unwrap();
    assert!(opened.security_requirements.iter().all(|requirement| !requirement.schemes.is_empty()));

    let stranger = Client::builder().service(server).verify_cards((&new_key()).into());
    assert!(
        stranger.connect("http://localhost").await.unwrap_err().to_string().contains("trusted key")
    );
}

#[test]
fn each_kind_of_key_signs_and_a_card_made_from_the_request_is_never_signed() {
    let generate = |algorithm| rcgen::KeyPair::generate_for(algorithm).unwrap().serialize_pem();
    // An Ed25519 key as OpenSSL writes it, without its public half. Its seed is all zeros.
    let ed25519 = format!(
        "-----BEGIN {0}-----\nMC4CAQAwBQYDK2VwBCIEI{1}\n-----END {0}-----\n",
        "PRIVATE KEY",
        "A".repeat(43)
    );
    for pem in
        [generate(&rcgen::PKCS_ECDSA_P384_SHA384), ed25519, generate(&rcgen::PKCS_RSA_SHA256)]
    {
        let key = SigningKey::from_pem(pem).unwrap();
        assert_eq!(KeySet::from(&key).verify_jwt(&key.sign_jwt(&7.into())), Ok(7.into()));
    }
    assert_eq!(
        builder(Script).sign_card(new_key()).build().unwrap_err().field(),
        Some("public_url")
    );
}
