//! Authentication and extensions: around a plain service, and inside the server.

use a2a_server::auth::{ApiKeys, AuthLayer, Authenticator, Principal};
use a2a_server::extension::{ExtensionsLayer, RequestedExtensions};
use a2a_server::types::{AgentCard, AgentExtension};
use axum::body::Body;
use axum::{Extension, Router};
use http::Request;
use serde_json::json;
use tower::Layer;

use crate::support::*;

fn keys() -> ApiKeys {
    ApiKeys::header("X-Key").key("hush", "ada").key("", "nobody")
}

fn whoami() -> Router {
    let subject = async |caller: Option<Extension<Principal>>| {
        caller.map_or("-".into(), |caller| caller.subject().to_owned())
    };
    Router::new().fallback(subject)
}

fn declared(required: bool) -> [AgentExtension; 3] {
    let [a, b, z] = ["urn:a", "urn:b", "urn:z"].map(|uri| AgentExtension::new(uri, ""));
    [AgentExtension { required, ..a }, b, z]
}

fn extended(required: bool) -> a2a_server::Server {
    let mut card = card();
    card.capabilities.extensions = declared(required).into();
    builder(card).build().unwrap()
}

fn in_both_headers(request: Request<Body>) -> Request<Body> {
    request.with("x-a2a-extensions", "urn:a").with("a2a-extensions", "urn:b, urn:c")
}

#[tokio::test]
async fn the_auth_layer_finds_a_key_in_a_header_the_query_or_a_cookie() {
    for (keys, request) in [
        (ApiKeys::header("X-Key"), post("").with("x-key", "hush+")),
        (ApiKeys::query("key"), post("").at("/?a=1&key=hush%2B")),
        (ApiKeys::cookie("key"), post("").with("cookie", "monkey=1; key=hush+")),
    ] {
        let app = AuthLayer::new(keys.key("hush+\n", "ada")).layer(whoami());
        assert_eq!(call(&app, request).await.text, "ada");
        assert_eq!(call(&app, post("")).await.status, 401);
    }
}

#[tokio::test]
async fn a_wrong_or_empty_key_gets_a_challenge_that_does_not_repeat_it() {
    let app = AuthLayer::new(keys()).layer(whoami());
    for key in ["hush2", ""] {
        let answer = call(&app, post("").with("x-key", key)).await;
        assert_eq!(answer.status, 401);
        assert!(answer.header("www-authenticate").starts_with("ApiKey"));
        assert!(!format!("{answer:?} {:?}", keys()).contains("hush"));
    }
}

#[tokio::test]
async fn the_auth_layer_lets_only_the_reading_of_cards_through_and_only_when_told() {
    let layer = AuthLayer::new(keys());
    assert_eq!(call(&layer.layer(whoami()), get_card("/a")).await.status, 401);
    let app = layer.public_cards().layer(whoami());
    assert_eq!(call(&app, get_card("/a")).await.text, "-");
    assert_eq!(call(&app, post("").at(AgentCard::PATH)).await.status, 401);
}

#[tokio::test]
async fn a_server_with_an_authenticator_says_so_in_its_public_card() {
    let server = builder(card()).auth(keys()).build().unwrap();
    let card = call(&server, get_card("")).await.json;
    let scheme = json!({"apiKeySecurityScheme": {"location": "header", "name": "X-Key"}});
    assert_eq!(card["securitySchemes"], json!({"apiKey": scheme}));
    assert_eq!(card["securityRequirements"], json!([{"schemes": {"apiKey": {}}}]));
    assert_eq!(call(&server, send("who")).await.status, 401);
    assert_eq!(call(&server, send("who").with("x-key", "hush")).await.reply(), "ada");
}

#[tokio::test]
async fn a_card_that_demands_credentials_is_enforced_without_a_layer() {
    let (mut card, security) = (card(), keys().security());
    (card.security_schemes, card.security_requirements) = (security.schemes, security.requirements);
    let server = builder(card).build().unwrap();
    for request in [send("who").with("x-key", "hush"), rpc("GetTask", json!({"id": "t"}))] {
        let answer = call(&server, request).await;
        assert_eq!(answer.status, 401);
        assert!(answer.header("www-authenticate").starts_with("ApiKey"));
    }
    let wrapped = AuthLayer::new(keys()).layer(server);
    assert_eq!(call(&wrapped, send("who").with("x-key", "hush")).await.reply(), "ada");
}

#[tokio::test]
async fn the_extensions_layer_passes_on_all_that_is_requested_and_echoes_what_is_active() {
    let list =
        async |Extension(all): Extension<RequestedExtensions>| Vec::from_iter(all.iter()).join(" ");
    let app = ExtensionsLayer::new(declared(false)).layer(Router::new().fallback(list));
    let mut request = in_both_headers(post(""));
    request.headers_mut().append("a2a-extensions", ",urn:d ,".parse().unwrap());
    let answer = call(&app, request).await;
    assert_eq!(answer.text, "urn:a urn:b urn:c urn:d");
    assert_eq!(answer.header("a2a-extensions"), "urn:a, urn:b");

    let older = call(&app, post("").with("x-a2a-extensions", "urn:b")).await;
    assert_eq!((older.header("x-a2a-extensions"), older.header("a2a-extensions")), ("urn:b", ""));
}

#[tokio::test]
async fn both_extension_headers_count_on_a_send_and_on_a_stream() {
    for method in ["SendMessage", "SendStreamingMessage"] {
        let answer = call(&extended(true), in_both_headers(rpc(method, say("active")))).await;
        assert!(answer.text.contains(r#"{"text":"urn:a urn:b"}"#), "{answer:?}");
        for name in ["a2a-extensions", "x-a2a-extensions"] {
            assert_eq!(answer.header(name), "urn:a, urn:b");
        }
    }
}

#[tokio::test]
async fn a_required_extension_is_demanded_of_everything_but_the_card() {
    let request = || send("hi").with("a2a-extensions", "urn:b");
    let (server, plain) = (extended(true), ExtensionsLayer::new(declared(true)).layer(whoami()));
    let refused = call(&server, request()).await;
    assert_eq!((refused.code(), &refused.json["id"]), (-32008, &json!("r1")));
    assert!(refused.text.contains("urn:a"));
    assert_eq!(call(&plain, request()).await.code(), -32008);
    assert_eq!(call(&server, get_card("")).await.json["name"], "Script");
    assert_eq!(call(&plain, get_card("")).await.text, "-");
}
