//! A stand-in for your identity provider: discovery, keys and the client-credentials grant.

use std::time::{SystemTime, UNIX_EPOCH};

use a2a::types::jws::SigningKey;
use anyhow::Result;
use axum::http::{HeaderMap, StatusCode, header::AUTHORIZATION};
use axum::routing::{get, post};
use axum::{Json, Router};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use tokio::net::TcpListener;

/// Each client, and the scopes that it is granted.
pub(crate) type Clients = &'static [(&'static str, &'static str)];

pub(crate) const AUDIENCE: &str = "notary";
const LIFETIME_SECONDS: u64 = 300;
const CLIENTS: Clients = &[
    ("ada", "notary.read notary.write"),
    ("bob", "notary.read notary.write"),
    ("eve", "notary.read"),
];

/// A real issuer gives each client a random one.
pub(crate) fn secret_of(client: &str) -> String {
    format!("example-secret-of-{client}")
}

/// The client that a request's secret proves, and its scopes.
fn authenticate(clients: Clients, headers: &HeaderMap) -> Option<(&'static str, &'static str)> {
    let given = headers.get(AUTHORIZATION)?.to_str().ok()?.strip_prefix("Basic ")?;
    clients.iter().copied().find(|(client, _)| {
        given == BASE64_STANDARD.encode(format!("{client}:{}", secret_of(client)))
    })
}

/// Starts the notary's issuer, and gives its URL.
pub(crate) async fn start() -> Result<String> {
    start_for(AUDIENCE, CLIENTS).await
}

/// Starts an issuer of tokens for this audience, and gives its URL.
pub(crate) async fn start_for(audience: &'static str, clients: Clients) -> Result<String> {
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let url = format!("http://{}", listener.local_addr()?);
    let key = SigningKey::from_pem(rcgen::KeyPair::generate()?.serialize_pem())?;
    let keys: Value = key.jwks().parse()?;
    let discovery = json!({
        "issuer": url,
        "jwks_uri": format!("{url}/keys"),
        "token_endpoint": format!("{url}/token"),
        "token_endpoint_auth_methods_supported": ["client_secret_basic"],
    });
    let issuer = url.clone();
    let token = move |headers: &HeaderMap| {
        let (client, scope) = authenticate(clients, headers)?;
        let exp = SystemTime::now().duration_since(UNIX_EPOCH).ok()?.as_secs() + LIFETIME_SECONDS;
        let claims =
            json!({"iss": issuer, "aud": audience, "sub": client, "scope": scope, "exp": exp});
        Some(key.sign_jwt(&claims.into()))
    };
    let grant = async move |headers: HeaderMap| match token(&headers) {
        Some(token) => {
            let granted = json!({"access_token": token, "token_type": "Bearer", "expires_in": LIFETIME_SECONDS});
            (StatusCode::OK, Json(granted))
        }
        None => (StatusCode::UNAUTHORIZED, Json(json!({"error": "invalid_client"}))),
    };
    let app = Router::new()
        .route("/.well-known/openid-configuration", get(Json(discovery)))
        .route("/keys", get(Json(keys)))
        .route("/token", post(grant));
    tokio::spawn(axum::serve(listener, app).into_future());
    Ok(url)
}
