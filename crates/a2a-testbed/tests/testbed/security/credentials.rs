//! The client sends what the card asks for, and no credential is kept or shown.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use a2a::client::{Credentials, Error, Token};
use a2a::prelude::*;
use a2a::server::auth::{ApiKeys, Authenticator, Basic, Oidc};
use a2a_grpc::Grpc;
use a2a_testbed::{Script, card};

use super::new_key;
use crate::support::*;
use crate::wires::{WIRES, on};

const SECRET: &str = "s3cret-value";

fn client(server: &Server, credentials: Credentials) -> Result<Client, Error> {
    Client::builder()
        .credentials(credentials)
        .service(server.clone())
        .from_card(server.card("http://localhost"))
}

#[tokio::test]
async fn each_credential_goes_where_the_card_says_on_every_wire() {
    let everything = Credentials::new()
        .api_key(format!("{SECRET}\n"))
        .basic("ada", "pass:word")
        .bearer("unused");
    for server in [
        builder(Script).auth(ApiKeys::header("X-Key").key(SECRET, "ada")),
        builder(Script).auth(ApiKeys::query("key").key(SECRET, "ada")),
        builder(Script).auth(ApiKeys::cookie("key").key(SECRET, "ada")),
        builder(Script).auth(Basic::new().user("ada", "pass:word", "ada")),
    ] {
        let server = server.mount(Grpc::new()).build().unwrap();
        for wire in WIRES {
            a2a::test::connect(&server, on(wire).credentials(everything.clone()))
                .send("x")
                .await
                .unwrap();
        }
        let wrong =
            client(&server, Credentials::new().api_key("other").basic("ada", "pass")).unwrap();
        assert_eq!(refusal(wrong.send("x").await).kind(), ErrorKind::Unauthenticated);
    }
}

#[tokio::test]
async fn a_requirement_of_two_schemes_gets_both_or_says_which_is_missing() {
    let both = ApiKeys::query("app")
        .key("a", "studio")
        .and(ApiKeys::cookie("user").key("u", "ada").key("g", "grace"));
    let server =
        builder(Script).auth(both.or(Basic::new().user("root", "r", "root"))).build().unwrap();
    let as_user =
        |key| client(&server, Credentials::new().api_key("a").api_key_for("apiKey2", key)).unwrap();
    let task = task_of(&as_user("u"), "x").await;
    assert_eq!(
        refusal(as_user("g").get(&task.id).await).kind(),
        ErrorKind::TaskNotFound,
        "one app, two users"
    );
    client(&server, Credentials::new().basic("root", "r")).unwrap().send("x").await.unwrap();

    let error = client(&server, Credentials::new().api_key("a")).unwrap_err().to_string();
    assert_eq!(
        error,
        r#"the agent needs an API key (for "apiKey2"), or a name and password (for "basic")"#
    );
}

#[tokio::test(start_paused = true)]
async fn a_token_source_is_asked_again_just_before_its_token_expires() {
    let (key, asked) = (new_key(), Arc::new(AtomicUsize::new(0)));
    let server =
        builder(Script).auth(Oidc::with_keys("me", "studio", (&key).into())).build().unwrap();
    let token = key.sign_jwt(
        &serde_json::json!({"iss": "me", "aud": "studio", "sub": "ada", "exp": 1e12}).into(),
    );
    let count = asked.clone();
    let source = Credentials::new().token_source(move || {
        count.fetch_add(1, Ordering::SeqCst);
        std::future::ready(Ok(Token {
            secret: token.as_str().into(),
            expires_in: Some(Duration::from_secs(100)),
        }))
    });
    let agent = client(&server, source).unwrap();
    for (wait, times) in [(0, 1), (80, 1), (15, 2)] {
        tokio::time::advance(Duration::from_secs(wait)).await;
        agent.send("x").await.unwrap();
        assert_eq!(asked.load(Ordering::SeqCst), times);
    }
}

#[tokio::test]
async fn no_credential_reaches_the_store_or_debug_output() {
    let (store, written) = (Faulty::new(), Arc::new(std::sync::Mutex::new(String::new())));
    let log = written.clone();
    store.rule(move |commit| {
        *log.lock().unwrap() += &format!("{commit:?}");
        None
    });
    let (keys, basic) =
        (ApiKeys::query("key").key(SECRET, "ada"), Basic::new().user("ada", SECRET, "ada"));
    let credentials = Credentials::new().api_key(SECRET).basic("ada", SECRET);
    let mut shown = format!("{keys:?} {basic:?} {credentials:?}");
    let server =
        Server::builder(card(), Script, store).auth(keys.and(basic)).reruns(1).build().unwrap();
    let reply = client(&server, credentials).unwrap().send("ask").await.unwrap();
    shown += &format!("{server:?} {reply:?} {}", written.lock().unwrap());
    assert!(
        shown.contains("ada")
            && !shown.contains(SECRET)
            && !shown.contains("YWRhOnMzY3JldC12YWx1ZQ")
    );
}
