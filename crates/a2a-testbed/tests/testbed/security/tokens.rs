//! JWTs, against an issuer on loopback.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use a2a::client::{Bearer, Credentials, OAuthClient};
use a2a::prelude::*;
use a2a::server::auth::{Authenticator, Oidc, Scopes};
use a2a::types::jws::SigningKey;
use a2a::types::{Op, Timestamp};
use axum::routing::{get, post};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde_json::{Value, json};

use super::new_key;
use crate::support::*;

#[derive(Clone)]
pub(crate) struct Issuer {
    url: String,
    /// `None` while it is down.
    key: Arc<Mutex<Option<SigningKey>>>,
    key_fetches: Arc<AtomicUsize>,
    tokens_issued: Arc<AtomicUsize>,
}

impl Issuer {
    pub(crate) async fn start() -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let issuer = Self {
            url: url.clone(),
            key: Arc::new(Some(new_key()).into()),
            key_fetches: Arc::default(),
            tokens_issued: Arc::default(),
        };
        let document = json!({"issuer": url, "jwks_uri": format!("{url}/keys"), "token_endpoint": format!("{url}/token")});
        let (keys, tokens) = (issuer.clone(), issuer.clone());
        let jwks = async move || {
            keys.key_fetches.fetch_add(1, Ordering::SeqCst);
            keys.key
                .lock()
                .unwrap()
                .as_ref()
                .map(|key| key.jwks().to_string())
                .ok_or(http::StatusCode::BAD_GATEWAY)
        };
        let token = async move |headers: http::HeaderMap, form: String| {
            // studio:s%3Acret
            assert_eq!(headers["authorization"], "Basic c3R1ZGlvOnMlM0FjcmV0");
            assert_eq!(form, "scope=read+write&grant_type=client_credentials");
            tokens.tokens_issued.fetch_add(1, Ordering::SeqCst);
            axum::Json(json!({"access_token": tokens.token(json!({})), "expires_in": 600}))
        };
        let app = axum::Router::new()
            .route("/.well-known/openid-configuration", get(async move || axum::Json(document)))
            .route("/keys", get(jwks))
            .route("/token", post(token));
        tokio::spawn(axum::serve(listener, app).into_future());
        issuer
    }

    fn claims(&self, changes: Value) -> Json {
        let mut claims = json!({"iss": self.url, "aud": ["x", "studio"], "sub": "ada", "exp": now() + 600, "scope": "read write", "org": "acme"});
        claims.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        claims.into()
    }

    pub(crate) fn token(&self, changes: Value) -> String {
        self.key.lock().unwrap().as_ref().unwrap().sign_jwt(&self.claims(changes))
    }

    pub(crate) async fn oidc(&self) -> Oidc {
        Oidc::discover(&self.url, "studio").await.unwrap()
    }
}

fn now() -> i64 {
    (Timestamp::now().nanos() / 1_000_000_000) as i64
}

fn serve(authenticator: impl Authenticator) -> Server {
    let whoami = agent_fn(async |turn: Turn| {
        let caller = turn.principal().unwrap();
        turn.working().await?;
        Ok(Outcome::reply(format!(
            "{} {:?} {:?}",
            caller.subject(),
            caller.scopes(),
            caller.data::<u8>()
        )))
    });
    builder(whoami)
        .auth(authenticator)
        .policy(Scopes::all("read").require(Op::Send, "write"))
        .build()
        .unwrap()
}

fn bearing(server: &Server, token: &str) -> Client {
    a2a::test::connect(server, Client::builder().interceptor(Bearer::new(token)))
}

#[tokio::test]
async fn only_a_token_that_is_right_in_every_way_gets_in() {
    let issuer = Issuer::start().await;
    let server = serve(issuer.oidc().await);
    let good = issuer.token(json!({}));
    assert_eq!(
        bearing(&server, &good).send("x").await.unwrap().text(),
        r#"ada ["read", "write"] None"#
    );

    let [header, payload, signature] = *Vec::from_iter(good.split('.')) else {
        panic!("not a JWT")
    };
    let named = |algorithm: &str| {
        let mut changed: Value =
            serde_json::from_slice(&URL_SAFE_NO_PAD.decode(header).unwrap()).unwrap();
        changed["alg"] = algorithm.into();
        format!("{}.{payload}.", URL_SAFE_NO_PAD.encode(changed.to_string()))
    };
    let richer = URL_SAFE_NO_PAD.encode(issuer.claims(json!({"sub": "root"})).as_str());
    for (token, reason) in [
        (issuer.token(json!({"exp": now() - 1})), "expired"),
        (issuer.token(json!({"exp": null})), "needs the claims"),
        (issuer.token(json!({"nbf": now() + 300})), "not valid yet"),
        (issuer.token(json!({"aud": "studio2"})), "another audience"),
        (issuer.token(json!({"iss": "https://example.com"})), "another issuer"),
        (new_key().sign_jwt(&issuer.claims(json!({}))), "trusted key"),
        (named("none"), "algorithm"),
        (named("HS256") + signature, "algorithm"),
        (named("RS256") + signature, "trusted key"),
        (format!("{header}.{richer}.{signature}"), "does not match"),
    ] {
        let error = refusal(bearing(&server, &token).send("x").await);
        assert!(
            error.kind() == ErrorKind::Unauthenticated && error.message().contains(reason),
            "{error}"
        );
        assert!(!format!("{error:?}").contains(&token));
    }
}

#[tokio::test]
async fn a_rotation_needs_no_restart_and_an_outage_changes_nothing() {
    let issuer = Issuer::start().await;
    let (server, old) = (serve(issuer.oidc().await), issuer.token(json!({})));
    let gets_in = async |token: &str| bearing(&server, token).send("x").await.is_ok();
    assert!(gets_in(&old).await);
    let next = new_key();
    *issuer.key.lock().unwrap() = Some(next.clone());
    assert!(gets_in(&issuer.token(json!({}))).await && !gets_in(&old).await);

    *issuer.key.lock().unwrap() = None;
    tokio::time::pause();
    tokio::time::advance(Duration::from_secs(3)).await;
    tokio::time::resume();
    let stranger = new_key().sign_jwt(&issuer.claims(json!({})));
    for _ in 0..20 {
        assert!(!gets_in(&stranger).await);
    }
    assert!(gets_in(&next.sign_jwt(&issuer.claims(json!({"sub": "grace"})))).await);
    assert!((3..10).contains(&issuer.key_fetches.load(Ordering::SeqCst)));
}

#[tokio::test]
async fn two_issuers_equal_subjects_are_two_owners_unless_they_are_made_a_team() {
    let (first, second) = (Issuer::start().await, Issuer::start().await);
    for team in [false, true] {
        let either = first.oidc().await.or(second.oidc().await).map(move |caller| {
            let org: String = caller.claims().get("org").unwrap().unwrap();
            Ok(if team { caller.with_team(&org).with_data(7u8) } else { caller })
        });
        let server = serve(either);
        let task = task_of(&bearing(&server, &first.token(json!({}))), "x").await;
        assert_eq!(task.text().ends_with("Some(7)"), team);
        assert_eq!(bearing(&server, &second.token(json!({}))).get(&task.id).await.is_ok(), team);
    }
}

#[tokio::test]
async fn client_credentials_are_fetched_once_for_all_and_again_when_refused() {
    let issuer = Issuer::start().await;
    let server = serve(issuer.oidc().await);
    let with = |issuer: &str| {
        Client::builder()
            .credentials(Credentials::new().oauth(OAuthClient::new(issuer, "studio", "s:cret")))
    };
    let url = listen(&server).await;
    let agent = with(&issuer.url).connect(&url).await.unwrap();
    let many = async || {
        futures_util::future::try_join_all((0..10).map(|_| agent.send("x"))).await.unwrap()
    };
    many().await;
    assert_eq!(issuer.tokens_issued.load(Ordering::SeqCst), 1);

    *issuer.key.lock().unwrap() = Some(new_key());
    bearing(&server, &issuer.token(json!({}))).send("this withdraws the old key").await.unwrap();
    many().await;
    assert_eq!(issuer.tokens_issued.load(Ordering::SeqCst), 2);

    let error = with("http://127.0.0.1:1").connect(&url).await.unwrap_err();
    assert!(error.to_string().contains("a client of the issuer at"), "{error}");
}

#[tokio::test]
async fn an_issuer_must_be_https_or_on_loopback() {
    let error = Oidc::discover("http://issuer.invalid", "studio").await.unwrap_err();
    assert!(error.to_string().contains("must be https"), "{error}");
}
