//! Who is calling, and what they may do.
//!
//! An [`Authenticator`] turns a request's credentials into a [`Principal`], whose owner then scopes
//! every task. Give one to [`ServerBuilder::auth`](crate::ServerBuilder::auth), or wrap any
//! service in an [`AuthLayer`].

mod api_keys;
mod basic;
#[cfg(feature = "tls")]
pub(crate) mod certificate;
mod combine;
mod layer;
#[cfg(feature = "oidc")]
mod oidc;
mod policy;
mod principal;

use std::collections::BTreeMap;

use a2a_types::{Error, ErrorKind, SecurityRequirement, SecurityScheme};
pub use api_keys::ApiKeys;
pub use basic::Basic;
#[cfg(feature = "tls")]
pub use certificate::ClientCertificate;
use http::request::Parts;
pub use layer::{Auth, AuthLayer};
#[cfg(feature = "oidc")]
pub use oidc::Oidc;
pub(crate) use policy::DynPolicy;
pub use policy::{Policy, Scopes, forbidden};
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

    /// Takes a caller whom either this or `other` takes.
    fn or<B: Authenticator>(self, other: B) -> impl Authenticator
    where
        Self: Sized,
    {
        combine::Or(self, other)
    }

    /// Takes a caller whom both this and `other` take. The principal is this one's, with the scopes
    /// of both and only the tenants that both allow. The two together own the tasks.
    fn and<B: Authenticator>(self, other: B) -> impl Authenticator
    where
        Self: Sized,
    {
        combine::And(self, other)
    }

    /// Changes or refuses each principal, as to give it a team, tenants or data of your own.
    fn map<F>(self, change: F) -> impl Authenticator
    where
        Self: Sized,
        F: Fn(Principal) -> Result<Principal, Error> + Send + Sync + 'static,
    {
        combine::Map(self, change)
    }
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

/// What follows `scheme` in the request's `Authorization` header.
pub fn authorization<'a>(request: &'a Parts, scheme: &str) -> Result<&'a str, Error> {
    let value =
        request.headers.get(http::header::AUTHORIZATION).and_then(|value| value.to_str().ok());
    let given = value
        .and_then(|value| value.split_once(' '))
        .filter(|(given, _)| given.eq_ignore_ascii_case(scheme));
    let missing = || {
        unauthenticated(format!("an Authorization header with {scheme} credentials is required"))
    };
    given.map(|(_, credentials)| credentials.trim()).ok_or_else(missing)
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
