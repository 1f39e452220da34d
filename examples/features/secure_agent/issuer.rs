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

pub(crate) const AUDIENCE: &str = "notary";
const LIFETIME_SECONDS: u64 = 300;
/// Each client, and the scopes that it is granted.
const CLIENTS: [(&str, &str); 3] = [
    ("ada", "notary.read notary.write"),
    ("bob", "notary.read notary.write"),
    ("eve", "notary.read"),
];

/// A real issuer gives each client a random one.
pub(crate) fn secret_of(client: &str) -> String {
    format!("example-secret-of-{client}")
}

fn token(issuer: &str, key: &SigningKey, headers: &HeaderMap) -> Option<String> {
    let given = headers.get(AUTHORIZATION)?.to_str().ok()?.strip_prefix("Basic ")?;
    let (client, scope) = CLIENTS.into_iter().find(|(client, _)| {
        given == BASE64_STANDARD.encode(format!("{client}:{}", secret_of(client)))
    })?;
    let exp = SystemTime::now().duration_since(UNIX_EPOCH).ok()?.as_secs() + LIFETIME_SECONDS;
    let claims = json!({"iss": issuer, "aud": AUDIENCE, "sub": client, "scope": scope, "exp": exp});
    Some(key.sign_jwt(&claims.into()))
}

/// Gives the issuer's URL.
pub(crate) async fn start() -> Result<String> {
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let url = format!("http://{}", listener.local_addr()?);
    let key =
        std::sync::Arc::new(SigningKey::from_pem(rcgen::KeyPair::generate()?.serialize_pem())?);
    let keys: Value = key.jwks().parse()?;
    let discovery = json!({
        "issuer": url,
        "jwks_uri": format!("{url}/keys"),
        "token_endpoint": format!("{url}/token"),
        "token_endpoint_auth_methods_supported": ["client_secret_basic"],
    });
    let issuer = url.clone();
    let grant = async move |headers: HeaderMap| match token(&issuer, &key, &headers) {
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
