//! Authentication: who is calling.
//!
//! An [`Authenticator`] turns a request's credentials into a [`Principal`], whose owner then scopes
//! every task. Give one to [`ServerBuilder::auth`](crate::ServerBuilder::auth), or wrap any
//! service in an [`AuthLayer`].

mod api_keys;
mod layer;
mod principal;

use std::collections::BTreeMap;

use a2a_types::{Error, ErrorKind, SecurityRequirement, SecurityScheme};
pub use api_keys::ApiKeys;
use http::request::Parts;
pub use layer::{Auth, AuthLayer};
pub use principal::Principal;

/// Checks a request's credentials.
#[diagnostic::on_unimplemented(note = "try `ApiKeys`, or implement `Authenticator`")]
pub trait Authenticator: Send + Sync + 'static {
    /// The caller, or [`unauthenticated`]. The error's text is shown to the caller.
    fn authenticate(
        &self,
        request: &Parts,
    ) -> impl Future<Output = Result<Principal, Error>> + Send;

    /// What the card tells callers to send.
    fn security(&self) -> Security;
}

/// The part of a card that says how to authenticate.
#[derive(Clone, Debug, Default)]
pub struct Security {
    /// The schemes, by name.
    pub schemes: BTreeMap<String, SecurityScheme>,
    /// A caller must meet one of these.
    pub requirements: Vec<SecurityRequirement>,
}

impl Security {
    /// One scheme, which is required.
    pub fn new(name: &str, scheme: SecurityScheme) -> Self {
        Self {
            schemes: [(name.into(), scheme)].into(),
            requirements: vec![SecurityRequirement::new(name)],
        }
    }
}

/// The error for credentials that are missing or wrong: 401 on HTTP.
pub fn unauthenticated(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Unauthenticated, message)
}

/// The `WWW-Authenticate` value that goes with a 401.
pub(crate) fn challenge(schemes: &BTreeMap<String, SecurityScheme>) -> http::HeaderValue {
    let names = std::collections::BTreeSet::from_iter(
        schemes.values().filter_map(SecurityScheme::challenge),
    );
    let challenges: Vec<_> = names.iter().map(|name| format!("{name} realm=\"a2a\"")).collect();
    let value = http::HeaderValue::try_from(challenges.join(", ")).ok().filter(|v| !v.is_empty());
    value.unwrap_or(http::HeaderValue::from_static("Negotiate"))
}
