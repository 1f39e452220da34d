//! The real routes, tokens, permissions and store, with no socket.

use std::time::{SystemTime, UNIX_EPOCH};

use a2a::client::Credentials;
use a2a::types::jws::{KeySet, SigningKey};
use serde_json::json;
use tempfile::TempDir;

use super::*;

/// A client of the reviewer in a new app, whose token has these scopes.
async fn reviewer(folder: &TempDir, scope: &str) -> Result<Client> {
    let key = SigningKey::from_pem(rcgen::KeyPair::generate()?.serialize_pem())?;
    let settings = Settings {
        replica: "test".into(),
        database_url: format!("sqlite:{}", folder.path().join("tasks.db").display()),
        public_url: "https://studio.example.com".into(),
        issuer: "https://login.example.com".into(),
        webhook_key: key.clone(),
        webhook_network: None,
        lease: None,
    };
    let oidc = Oidc::with_keys(&settings.issuer, AUDIENCE, KeySet::from(&key));
    let store = SqlStore::open(&settings.database_url, "studio").await?;
    let app = App { settings, store, oidc };
    let ((router, _), settings) = (app.routes()?, app.settings);

    let exp = SystemTime::now().duration_since(UNIX_EPOCH)?.as_secs() + 300;
    let claims =
        json!({"iss": settings.issuer, "aud": AUDIENCE, "sub": "ada", "scope": scope, "exp": exp});
    let credentials = Credentials::new().bearer(key.sign_jwt(&claims.into()));
    let builder = Client::builder().service(router).credentials(credentials);
    Ok(builder.connect(format!("{}/agents/reviewer", settings.public_url)).await?)
}

#[tokio::test]
async fn the_reviewer_asks_for_a_title_and_uses_it() -> Result<()> {
    let folder = TempDir::new()?;
    let asked = reviewer(&folder, "studio.read studio.send").await?.send("It rained.").await?;
    assert_eq!(asked.answer("Weather").await?.text(), "# Weather\n\nIt rained.");
    Ok(())
}

#[tokio::test]
async fn a_caller_who_may_send_may_not_cancel() -> Result<()> {
    let folder = TempDir::new()?;
    let reviewer = reviewer(&folder, "studio.read studio.send").await?;
    let asked = reviewer.send("It rained.").await?;
    let refusal = reviewer.cancel(asked.task_id().unwrap()).await.unwrap_err();
    assert_eq!(refusal.kind(), Some(ErrorKind::PermissionDenied));
    Ok(())
}
