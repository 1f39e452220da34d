//! Fixed API keys.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt;

use a2a_types::{ApiKeyScheme, Error, SecurityScheme};
use http::request::Parts;

use super::{Authenticator, Principal, Security, unauthenticated};
use crate::store::{Digest, digest};

/// Knows callers by a key in a header, the query or a cookie.
///
/// Only the keys' hashes are kept and compared, so the time that a check takes says nothing of them.
///
/// ```
/// let keys = a2a_server::auth::ApiKeys::header("X-API-Key").key("s3cret-of-ada", "ada");
/// ```
#[derive(Clone)]
pub struct ApiKeys {
    place: Place,
    name: String,
    keys: HashMap<Digest, Principal>,
}

#[derive(Clone, Copy, Debug)]
enum Place {
    Header,
    Query,
    Cookie,
}

impl ApiKeys {
    /// Keys in this header.
    pub fn header(name: impl Into<String>) -> Self {
        Self { place: Place::Header, name: name.into(), keys: HashMap::new() }
    }

    /// Keys in this query parameter. Proxies often log those, so prefer a header.
    pub fn query(name: impl Into<String>) -> Self {
        Self { place: Place::Query, ..Self::header(name) }
    }

    /// Keys in this cookie.
    pub fn cookie(name: impl Into<String>) -> Self {
        Self { place: Place::Cookie, ..Self::header(name) }
    }

    /// Adds a key, and who it belongs to. White space around the key, as a file leaves it, is
    /// dropped, and an empty key matches no request.
    #[must_use]
    pub fn key(mut self, key: impl AsRef<str>, principal: impl Into<Principal>) -> Self {
        self.keys.insert(digest([key.as_ref().trim().as_bytes()]), principal.into());
        self
    }

    fn location(&self) -> &'static str {
        ["header", "query", "cookie"][self.place as usize]
    }

    fn presented<'a>(&self, request: &'a Parts) -> Option<Cow<'a, str>> {
        match self.place {
            Place::Header => {
                Some(str::from_utf8(request.headers.get(&self.name)?.as_bytes()).ok()?.into())
            }
            Place::Query => crate::http::query_parameter(&request.uri, &self.name),
            Place::Cookie => {
                let lines = request.headers.get_all(http::header::COOKIE).iter();
                let cookies = lines.flat_map(|line| line.as_bytes().split(|byte| *byte == b';'));
                let mut cookies =
                    cookies.filter_map(|c| str::from_utf8(c).ok()?.trim().split_once('='));
                Some(cookies.find(|(name, _)| *name == self.name)?.1.trim_matches('"').into())
            }
        }
    }
}

impl Authenticator for ApiKeys {
    async fn authenticate(&self, request: &Parts) -> Result<Principal, Error> {
        let key = self.presented(request).filter(|key| !key.is_empty()).ok_or_else(|| {
            unauthenticated(format!(
                "an API key is required in the {} {}",
                self.location(),
                self.name
            ))
        })?;
        let principal = self.keys.get(&digest([key.as_bytes()])).cloned();
        principal.ok_or_else(|| unauthenticated("the API key is not valid"))
    }

    fn security(&self) -> Security {
        let (location, name) = (self.location().into(), self.name.clone());
        Security::new(
            "apiKey",
            SecurityScheme::ApiKey(ApiKeyScheme { description: None, location, name }),
        )
    }
}

impl fmt::Debug for ApiKeys {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("ApiKeys").field(self.location(), &self.name).finish_non_exhaustive()
    }
}
