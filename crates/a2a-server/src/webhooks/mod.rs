//! Webhooks on HTTP: their settings, where they may go, and the requests themselves.

mod address;
mod courier;
mod lanes;

use std::fmt;
use std::sync::Arc;

use a2a_types::Error;
use a2a_types::jws::SigningKey;
use url::Url;

use self::address::Rules;
use crate::Limits;
use crate::runtime::Courier;

type Filter = dyn Fn(&Url) -> bool + Send + Sync;

/// Turns webhooks on: see [`ServerBuilder::webhooks`](crate::ServerBuilder::webhooks).
///
/// They go to public addresses only, by no proxy, and follow no redirect.
#[derive(Clone, Default)]
#[must_use]
pub struct Webhooks {
    key: Option<SigningKey>,
    allowed: Vec<String>,
    filter: Option<Arc<Filter>>,
}

impl Webhooks {
    /// Webhooks that carry only the credentials that their owners give.
    pub fn new() -> Self {
        Self::default()
    }

    /// Webhooks that are also signed. The public key is served at `/.well-known/jwks.json`.
    pub fn signed(key: SigningKey) -> Self {
        Self { key: Some(key), ..Self::default() }
    }

    /// Allows a target that is not public: an address, a network such as `10.1.0.0/16`, or a host's
    /// name, whatever that resolves to.
    pub fn allow(mut self, target: impl Into<String>) -> Self {
        self.allowed.push(target.into());
        self
    }

    /// Posts only to URLs that pass this test. Others are registered as usual and get nothing; not
    /// even their names are looked up. It is meant for staging and tests.
    pub fn only(self, test: impl Fn(&Url) -> bool + Send + Sync + 'static) -> Self {
        Self { filter: Some(Arc::new(test)), ..self }
    }

    pub(crate) fn courier(self, limits: &Limits) -> Result<Arc<dyn Courier>, Error> {
        Ok(Arc::new(courier::Http::new(Rules::new(&self.allowed)?, self, limits)))
    }
}

impl fmt::Debug for Webhooks {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Webhooks")
            .field("key", &self.key)
            .field("allowed", &self.allowed)
            .finish_non_exhaustive()
    }
}
