//! The server on HTTP: routing, the JSON bindings, the card, and a listener.

mod body;
mod card;
mod endpoint;
mod envelope;
mod json;
mod origin;
mod read;
mod serve;
mod sse;
#[cfg(feature = "tls")]
mod tls;

use std::borrow::Cow;

pub use body::Body;
pub(crate) use card::{CardEndpoint, card_request};
pub(crate) use endpoint::{Endpoint, Shared};
pub(crate) use envelope::refuse;
#[cfg(feature = "oidc")]
pub(crate) use origin::is_loopback;
pub(crate) use origin::{Origin, check_loopback_host};
#[cfg(feature = "tls")]
pub use tls::Tls;

/// In the extensions of a request that came over this server's own TLS.
#[derive(Clone)]
#[cfg_attr(not(feature = "tls"), allow(dead_code))]
pub(crate) struct Connection {
    /// Whom the client's certificate names.
    pub(crate) client: Option<crate::auth::Principal>,
}

/// The first value of a query parameter.
pub(crate) fn query_parameter<'a>(uri: &'a http::Uri, name: &str) -> Option<Cow<'a, str>> {
    let mut parameters = form_urlencoded::parse(uri.query()?.as_bytes());
    parameters.find(|(key, _)| key == name).map(|(_, value)| value)
}
