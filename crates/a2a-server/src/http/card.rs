//! The public card, at its well-known path.

use std::time::SystemTime;

use a2a_types::AgentCard;
use bytes::Bytes;
use http::header::{CACHE_CONTROL, ETAG, IF_MODIFIED_SINCE, IF_NONE_MATCH, LAST_MODIFIED};
use http::request::Parts;
use http::{HeaderValue, Method, Response, StatusCode};

use super::respond::{json, refuse_with};
use super::{Body, Origin};
use crate::handler::Core;
use crate::store::digest;

/// If this asks for a card, the part of the path before the card's well-known name.
pub(crate) fn card_request<'a>(method: &Method, path: &'a str) -> Option<&'a str> {
    path.strip_suffix(AgentCard::PATH).filter(|_| matches!(*method, Method::GET | Method::HEAD))
}

pub(crate) struct CardEndpoint {
    modified: String,
}

impl CardEndpoint {
    pub(crate) fn new() -> Self {
        Self { modified: httpdate::fmt_http_date(SystemTime::now()) }
    }

    pub(crate) fn respond(&self, core: &Core, origin: &Origin, request: &Parts) -> Response<Body> {
        let base = match origin.base(request) {
            Ok(base) => base,
            Err(error) => return refuse_with(StatusCode::BAD_REQUEST, request, &error),
        };
        let card = core.card_at(&base);
        let body = Bytes::from(serde_json::to_vec(&card).expect("cards always encode"));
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
        let fixed = matches!(origin, Origin::Public { .. });
        let caching = if fixed { "public, max-age=300" } else { "private, max-age=300" };
        for (name, value) in
            [(CACHE_CONTROL, caching), (ETAG, &etag), (LAST_MODIFIED, &self.modified)]
        {
            response.headers_mut().extend(HeaderValue::from_str(value).map(|value| (name, value)));
        }
        response
    }
}
