//! The public card and keys, at their well-known paths.

use std::time::SystemTime;

use a2a_types::{AgentCard, Error, ErrorKind, Version, WEBHOOK_KEYS_PATH};
use bytes::Bytes;
use http::header::{CACHE_CONTROL, ETAG, IF_MODIFIED_SINCE, IF_NONE_MATCH, LAST_MODIFIED, VARY};
use http::request::Parts;
use http::{HeaderValue, Method, Response, StatusCode};

use super::envelope::{json, refuse, refuse_with};
use super::{Body, Origin};
use crate::handler::{Core, declared_version};
use crate::store::digest;

/// If this asks for a card or for public keys, the part of the path before that well-known name.
pub(crate) fn card_request<'a>(method: &Method, path: &'a str) -> Option<&'a str> {
    let names = [AgentCard::PATH, AgentCard::OLDER_PATH, WEBHOOK_KEYS_PATH];
    matches!(*method, Method::GET | Method::HEAD)
        .then(|| names.iter().find_map(|name| path.strip_suffix(name)))?
}

pub(crate) struct CardEndpoint {
    modified: String,
}

impl CardEndpoint {
    pub(crate) fn new() -> Self {
        Self { modified: httpdate::fmt_http_date(SystemTime::now()) }
    }

    pub(crate) fn respond(&self, core: &Core, request: &Parts) -> Response<Body> {
        if request.uri.path().ends_with(WEBHOOK_KEYS_PATH) {
            let none = || {
                refuse(
                    request,
                    &Error::new(ErrorKind::MethodNotFound, "this agent signs no webhooks"),
                )
            };
            let keys = core.runtime.courier().and_then(|courier| courier.jwks());
            return keys.map_or_else(none, |keys| json(keys.to_string().into()));
        }
        let base = match core.origin.base(request) {
            Ok(base) => base,
            Err(error) => return refuse_with(StatusCode::BAD_REQUEST, request, &error),
        };
        let card = core.card_at(&base);
        // Even 1.0 clients may not say so when they fetch a card, and they all skip older fields.
        let body = Bytes::from(match declared_version(request) {
            Ok(Some(Version::V1_0)) => serde_json::to_vec(&card).expect("cards always encode"),
            _ => card.for_every_version().as_str().into(),
        });
        let etag = format!("\"{:032x}\"", u128::from_be_bytes(digest([&*body])));

        let header = |name| request.headers.get(name).and_then(|value| value.to_str().ok());
        let matches = |tag: &str| tag.trim() == "*" || tag.trim().trim_start_matches("W/") == etag;
        let unchanged = match header(IF_NONE_MATCH) {
            Some(tags) => tags.split(',').any(matches),
            None => header(IF_MODIFIED_SINCE) == Some(&self.modified),
        };
        let mut response = if unchanged { Response::default() } else { json(body) };
        if unchanged {
            *response.status_mut() = StatusCode::NOT_MODIFIED;
        }
        // A card made from one request's headers must not be handed to others by a shared cache.
        let fixed = matches!(core.origin, Origin::Public { .. });
        let caching = if fixed { "public, max-age=300" } else { "private, max-age=300" };
        for (name, value) in [
            (CACHE_CONTROL, caching),
            (ETAG, &etag),
            (LAST_MODIFIED, &self.modified),
            (VARY, "A2A-Version"),
        ] {
            response.headers_mut().extend(HeaderValue::from_str(value).map(|value| (name, value)));
        }
        response
    }
}
