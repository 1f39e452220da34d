//! HTTP Basic, with fixed passwords.

use std::collections::HashMap;
use std::fmt;

use a2a_types::{Error, SecurityScheme};
use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;
use http::request::Parts;

use super::{Authenticator, Principal, Security, authorization, unauthenticated};
use crate::store::{Digest, digest};

/// Knows callers by a name and a password in the `Authorization` header.
///
/// Only hashes are kept and compared, so the time that a check takes says nothing of either.
#[derive(Clone, Default)]
pub struct Basic {
    users: HashMap<Digest, Principal>,
}

impl Basic {
    /// An authenticator that knows nobody yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a user. One with an empty password is left out, as that is usually an unset variable.
    #[must_use]
    pub fn user(mut self, name: &str, password: &str, principal: impl Into<Principal>) -> Self {
        if !password.is_empty() {
            self.users.insert(digest([format!("{name}:{password}").as_bytes()]), principal.into());
        }
        self
    }
}

impl Authenticator for Basic {
    async fn authenticate(&self, request: &Parts) -> Result<Principal, Error> {
        let encoded = authorization(request, "Basic")?;
        let user = STANDARD_PAD_INDIFFERENT
            .decode(encoded)
            .ok()
            .and_then(|pair| self.users.get(&digest([&*pair])));
        user.cloned().ok_or_else(|| unauthenticated("the name or the password is wrong"))
    }

    fn security(&self) -> Security {
        Security::new("basic", SecurityScheme::http("Basic"))
    }
}

impl fmt::Debug for Basic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Basic").finish_non_exhaustive()
    }
}
