//! Tokens that expire, fetched once for all the calls that wait for one.

use std::sync::Arc;
use std::time::Duration;

use a2a_types::Secret;
use futures_util::future::BoxFuture;
use http::HeaderValue;
use tokio::sync::Mutex;
use tokio::time::Instant;

use super::secret_header;
use crate::Error;

/// A bearer token.
#[derive(Clone, Debug)]
pub struct Token {
    /// The token itself.
    pub secret: Secret,
    /// How long it lasts. Without that, it is used until it is refused.
    pub expires_in: Option<Duration>,
}

pub(super) type Fetch = dyn Fn() -> BoxFuture<'static, Result<Token, Error>> + Send + Sync;

pub(super) struct Tokens {
    fetch: Box<Fetch>,
    current: Mutex<Option<Arc<Issued>>>,
}

pub(super) struct Issued {
    pub(super) header: HeaderValue,
    renew_at: Option<Instant>,
}

impl Tokens {
    pub(super) fn new(fetch: Box<Fetch>) -> Self {
        Self { fetch, current: Mutex::default() }
    }

    /// A token that is still good, and is not `refused`.
    pub(super) async fn get(&self, refused: Option<&Arc<Issued>>) -> Result<Arc<Issued>, Error> {
        let mut current = self.current.lock().await;
        let good = |token: &&Arc<Issued>| {
            token.renew_at.is_none_or(|at| Instant::now() < at)
                && !refused.is_some_and(|old| Arc::ptr_eq(old, token))
        };
        if let Some(token) = current.as_ref().filter(good) {
            return Ok(token.clone());
        }
        let (asked, Token { secret, expires_in }) = (Instant::now(), (self.fetch)().await?);
        // It is renewed a little early, so that it does not expire on the way.
        let renew_at = expires_in
            .and_then(|life| asked.checked_add(life - (life / 10).min(Duration::from_secs(30))));
        let header = secret_header(&format!("Bearer {}", secret.expose().trim()))?;
        Ok(current.insert(Arc::new(Issued { header, renew_at })).clone())
    }
}
