//! Bearer JWTs from an OpenID Connect issuer.

mod issuer;

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex};
use std::time::UNIX_EPOCH;

use a2a_types::jws::{JwsError, KeySet};
use a2a_types::{Error, Json, Metadata, OpenIdConnectScheme, SecurityScheme};
use http::request::Parts;
use serde::Deserialize;

use self::issuer::Issuer;
use super::{Authenticator, Principal, Security, authorization, unauthenticated};
use crate::store::{Digest, digest};
use crate::{AgentError, lock};

/// How far the issuer's clock may be ahead of this one, in seconds.
const SKEW: f64 = 30.0;

/// How many tokens are remembered, so that their signatures need no second check.
const REMEMBERED: usize = 10_000;

/// Knows callers by a JWT in `Authorization: Bearer`, and checks its signature, issuer, audience
/// and expiry. The principal has its `sub`, its `scope` or `scp`, and all its claims.
#[derive(Clone)]
pub struct Oidc(Arc<Inner>);

struct Inner {
    name: String,
    audience: String,
    issuer: Option<Arc<Issuer>>,
    trusted: Mutex<Trusted>,
}

struct Trusted {
    keys: Arc<KeySet>,
    /// Tokens that these keys have passed, with when each expires.
    seen: HashMap<Digest, (Principal, f64)>,
}

impl Oidc {
    /// Takes the keys from the issuer's discovery document, and fetches them again every few
    /// minutes and when a token names a new one. While the issuer is down, the last keys hold.
    pub async fn discover(issuer: &str, audience: &str) -> Result<Self, Error> {
        // An agent's error shows its causes too.
        let failed = |cause| {
            Error::unavailable(format!("cannot use the issuer: {}", AgentError::from(cause)))
        };
        let (source, name, keys) = Issuer::discover(issuer).await.map_err(failed)?;
        Ok(Self::build(&name, audience, keys, Some(source.into())))
    }

    /// Trusts fixed keys. The card then asks for a bearer token and names no provider.
    pub fn with_keys(issuer: &str, audience: &str, keys: KeySet) -> Self {
        Self::build(issuer, audience, keys, None)
    }

    fn build(name: &str, audience: &str, keys: KeySet, issuer: Option<Arc<Issuer>>) -> Self {
        let trusted = Trusted { keys: keys.into(), seen: HashMap::new() }.into();
        Self(Arc::new(Inner { name: name.into(), audience: audience.into(), issuer, trusted }))
    }

    async fn refresh(self, issuer: Arc<Issuer>) {
        let replace = |keys: KeySet| {
            let mut trusted = lock(&self.0.trusted);
            // A key that was withdrawn takes its tokens with it.
            if *trusted.keys != keys {
                *trusted = Trusted { keys: keys.into(), seen: HashMap::new() };
            }
        };
        issuer.refetch(replace).await;
    }

    fn check(&self, token: &str, id: Digest, now: f64) -> Result<Principal, JwsError> {
        let keys = lock(&self.0.trusted).keys.clone();
        let (principal, expires) =
            self.read(keys.verify_jwt(token)?, now).map_err(|p| JwsError::Malformed(p.into()))?;
        let mut trusted = lock(&self.0.trusted);
        if trusted.seen.len() >= REMEMBERED {
            trusted.seen.clear();
        }
        if Arc::ptr_eq(&trusted.keys, &keys) {
            trusted.seen.insert(id, (principal.clone(), expires));
        }
        Ok(principal)
    }

    /// The principal in a token's claims, and when they expire.
    fn read(&self, json: Json, now: f64) -> Result<(Principal, f64), &'static str> {
        const INCOMPLETE: &str = "it needs the claims iss, sub, aud and exp";
        let claims: Claims = json.parse().map_err(|_| INCOMPLETE)?;
        if claims.iss != self.0.name {
            return Err("it is from another issuer");
        } else if !claims.aud.into_vec().contains(&self.0.audience) {
            return Err("it is for another audience");
        } else if claims.exp <= now {
            return Err("it has expired");
        } else if claims.nbf.is_some_and(|from| from > now + SKEW) {
            return Err("it is not valid yet");
        } else if claims.sub.is_empty() {
            return Err(INCOMPLETE);
        }
        let scopes: Vec<_> =
            claims.scope.into_iter().chain(claims.scp).flat_map(Texts::into_vec).collect();
        let principal = Principal::issued_by(&claims.iss, claims.sub)
            .with_scopes(scopes.iter().flat_map(|s| s.split_whitespace()));
        Ok((principal.with_claims(Metadata::try_from(json).map_err(|_| INCOMPLETE)?), claims.exp))
    }
}

#[derive(Deserialize)]
struct Claims {
    iss: String,
    sub: String,
    aud: Texts,
    exp: f64,
    nbf: Option<f64>,
    scope: Option<Texts>,
    scp: Option<Texts>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Texts {
    One(String),
    Many(Vec<String>),
}

impl Texts {
    fn into_vec(self) -> Vec<String> {
        match self {
            Self::One(text) => vec![text],
            Self::Many(texts) => texts,
        }
    }
}

impl Authenticator for Oidc {
    async fn authenticate(&self, request: &Parts) -> Result<Principal, Error> {
        let token = authorization(request, "Bearer")?;
        if let Some(issuer) = self.0.issuer.as_ref().filter(|issuer| issuer.is_due()) {
            tokio::spawn(self.clone().refresh(issuer.clone()));
        }
        let (id, now) = (
            digest([token.as_bytes()]),
            UNIX_EPOCH.elapsed().map_or(f64::MAX, |now| now.as_secs_f64()),
        );
        if let Some((principal, _)) =
            lock(&self.0.trusted).seen.get(&id).filter(|(_, expires)| *expires > now)
        {
            return Ok(principal.clone());
        }

        let mut result = self.check(token, id, now);
        if let (Err(JwsError::UnknownKey | JwsError::Mismatch), Some(issuer)) =
            (&result, &self.0.issuer)
        {
            // In a task of its own, so that a caller who leaves does not waste the one fetch allowed.
            let _ = tokio::spawn(self.clone().refresh(issuer.clone())).await;
            result = self.check(token, id, now);
        }
        result.map_err(|problem| unauthenticated(format!("the token is not valid: {problem}")))
    }

    fn security(&self) -> Security {
        let Some(issuer) = &self.0.issuer else {
            return Security::new("bearer", SecurityScheme::http("Bearer"));
        };
        let scheme =
            OpenIdConnectScheme { description: None, open_id_connect_url: issuer.document.clone() };
        Security::new("oidc", SecurityScheme::OpenIdConnect(scheme))
    }
}

impl fmt::Debug for Oidc {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Oidc").field("issuer", &self.0.name).finish_non_exhaustive()
    }
}
