//! What a replica reads from its environment.

use std::time::Duration;

use a2a::types::jws::SigningKey;
use anyhow::{Context, Result};

/// All but `replica` must be the same on every replica.
pub(crate) struct Settings {
    /// This replica's name.
    pub(crate) replica: String,
    pub(crate) database_url: String,
    /// The load balancer's URL, which the cards give to callers.
    pub(crate) public_url: String,
    pub(crate) issuer: String,
    /// A receiver gets the public key from one replica, and its events from any.
    pub(crate) webhook_key: SigningKey,
    /// A private address or network that webhooks may go to, besides public ones.
    pub(crate) webhook_network: Option<String>,
    /// How long a dead replica keeps its turns, if not the default.
    pub(crate) lease: Option<Duration>,
}

impl Settings {
    pub(crate) fn from_env() -> Result<Self> {
        let var = |name: &str| std::env::var(name).with_context(|| format!("set {name}"));
        let lease = var("LEASE_SECONDS").ok().map(|seconds| seconds.parse()).transpose();
        Ok(Self {
            replica: var("REPLICA")?,
            database_url: var("DATABASE_URL")?,
            public_url: var("PUBLIC_URL")?,
            issuer: var("OIDC_ISSUER")?,
            webhook_key: SigningKey::from_pem(var("WEBHOOK_KEY")?).context("bad WEBHOOK_KEY")?,
            webhook_network: var("WEBHOOK_NETWORK").ok(),
            lease: lease.context("bad LEASE_SECONDS")?.map(Duration::from_secs),
        })
    }
}
