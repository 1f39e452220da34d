//! Fetches an issuer's keys, at a bounded rate.

use std::sync::Mutex;
use std::time::Duration;

use a2a_types::jws::KeySet;
use serde::Deserialize;
use tokio::time::Instant;

use crate::{BoxError, lock};

/// Keys are fetched again once they are this old, so that a withdrawn one stops working.
const MAX_AGE: Duration = Duration::from_secs(300);

/// However many tokens name unknown keys, the issuer is asked no more often than this.
const MIN_PAUSE: Duration = Duration::from_secs(2);

const MAX_BYTES: usize = 1 << 20;

pub(super) struct Issuer {
    /// The URL of its discovery document.
    pub(super) document: String,
    jwks_uri: String,
    http: reqwest::Client,
    /// When the keys are next fetched of their own accord.
    due: Mutex<Instant>,
    /// Held during a fetch, and says when the last one ended.
    last: tokio::sync::Mutex<Option<Instant>>,
}

#[derive(Deserialize)]
struct Document {
    issuer: String,
    jwks_uri: String,
}

impl Issuer {
    /// The issuer at this URL, the name that it gives itself, and its keys.
    pub(super) async fn discover(url: &str) -> Result<(Self, String, KeySet), BoxError> {
        let url = url.trim().trim_end_matches('/');
        let mut http = reqwest::Client::builder()
            .timeout(Duration::from_secs(5))
            .redirect(reqwest::redirect::Policy::none());
        if url.starts_with("http:") {
            http = http.no_proxy();
        }
        let (http, document) = (http.build()?, format!("{url}/.well-known/openid-configuration"));
        let Document { issuer, jwks_uri } = serde_json::from_str(&get(&http, &document).await?)
            .map_err(|error| format!("{document} is not a discovery document: {error}"))?;
        if issuer.trim_end_matches('/') != url {
            return Err(format!("{document} is the document of another issuer, {issuer:?}").into());
        }
        let keys = KeySet::from_jwks(&get(&http, &jwks_uri).await?)?;
        Ok((
            Self {
                document,
                jwks_uri,
                http,
                due: (Instant::now() + MAX_AGE).into(),
                last: None.into(),
            },
            issuer,
            keys,
        ))
    }

    /// True once in each period, for the caller who should then fetch.
    pub(super) fn is_due(&self) -> bool {
        let (mut due, now) = (lock(&self.due), Instant::now());
        let is_due = *due <= now;
        if is_due {
            *due = now + MAX_AGE;
        }
        is_due
    }

    /// Gives `take` the current keys, unless they have only just been fetched or cannot be.
    pub(super) async fn refetch(&self, take: impl FnOnce(KeySet)) {
        let mut last = self.last.lock().await;
        if last.is_some_and(|last| last.elapsed() < MIN_PAUSE) {
            return;
        }
        match get(&self.http, &self.jwks_uri).await.and_then(|jwks| Ok(KeySet::from_jwks(&jwks)?)) {
            Ok(keys) => take(keys),
            Err(error) => {
                tracing::warn!(%error, "cannot fetch the issuer's keys; keeping the last ones")
            }
        }
        *last = Some(Instant::now());
    }
}

async fn get(http: &reqwest::Client, url: &str) -> Result<String, BoxError> {
    let uri: http::Uri = url.parse().map_err(|_| format!("{url:?} is not a URL"))?;
    if uri.scheme_str() != Some("https") && !uri.authority().is_some_and(crate::http::is_loopback) {
        return Err(
            format!("{url} must be https, or anybody on the way could change the keys").into()
        );
    }
    let (mut response, mut body) = (http.get(url).send().await?.error_for_status()?, Vec::new());
    while let Some(chunk) = response.chunk().await? {
        body.extend_from_slice(&chunk);
        if body.len() > MAX_BYTES {
            return Err(format!("{url} is past the limit of {MAX_BYTES} bytes").into());
        }
    }
    Ok(String::from_utf8(body)?)
}
