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

use std::borrow::Cow;

pub use body::Body;
pub(crate) use card::{CardEndpoint, card_request};
pub(crate) use endpoint::{Endpoint, Shared};
pub(crate) use envelope::refuse;
pub(crate) use origin::{Origin, check_loopback_host};

/// The first value of a query parameter.
pub(crate) fn query_parameter<'a>(uri: &'a http::Uri, name: &str) -> Option<Cow<'a, str>> {
    let mut parameters = form_urlencoded::parse(uri.query()?.as_bytes());
    parameters.find(|(key, _)| key == name).map(|(_, value)| value)
}
