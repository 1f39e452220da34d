//! What each binding puts around a result or an error.

use a2a_jsonrpc::Id;
use a2a_types::rest::{self, Route};
use a2a_types::{Error, Version};
use bytes::Bytes;
use http::header::{ACCEPT, CONTENT_TYPE, RETRY_AFTER};
use http::request::Parts;
use http::{HeaderValue, Method, Response, StatusCode};
use serde::Serialize;

use super::{Body, sse};

const JSON: &str = "application/json";
pub(super) const A2A_JSON: &str = "application/a2a+json";
const GRPC: &str = "application/grpc";

pub(super) enum Envelope {
    JsonRpc(Id),
    Rest { media_type: &'static str },
}

impl Envelope {
    /// REST's own media type goes only to a caller that names it.
    pub(super) fn rest(request: &Parts) -> Self {
        let values = [ACCEPT, CONTENT_TYPE].map(|name| request.headers.get(name)?.to_str().ok());
        let named = values.into_iter().flatten().any(|value| value.contains(A2A_JSON));
        Self::Rest { media_type: if named { A2A_JSON } else { JSON } }
    }

    /// What a request's head says of its binding and version. gRPC has no envelope.
    fn guess(request: &Parts) -> Option<(Self, Version)> {
        if is_grpc(request) {
            return None;
        }
        // A layer may sit outside the router that cuts off the agent's own prefix.
        let (method, path) = (request.method.as_str(), request.uri.path());
        let routes = path
            .rmatch_indices('/')
            .take(5)
            .filter_map(|(at, _)| Route::find(method, &path[at..], None));
        Some(match routes.map(|route| route.dialect.version()).min() {
            None if request.method == Method::POST => (Self::JsonRpc(Id::default()), Version::V1_0),
            version => (Self::rest(request), version.unwrap_or_default()),
        })
    }

    pub(super) fn write_result(&self, out: &mut Vec<u8>, result: &impl Serialize) {
        match self {
            Self::JsonRpc(id) => a2a_jsonrpc::encode_result(out, id, result),
            Self::Rest { .. } => {
                serde_json::to_writer(out, result).expect("the protocol's types always encode")
            }
        }
    }

    /// The body for a result that is already JSON.
    pub(super) fn around(&self, result: String) -> Vec<u8> {
        match self {
            Self::JsonRpc(id) => a2a_jsonrpc::encode_json_result(id, &result),
            Self::Rest { .. } => result.into(),
        }
    }

    pub(super) fn write_error_event(&self, out: &mut Vec<u8>, version: Version, error: &Error) {
        // Without an envelope, only the event's type says that this is an error.
        if let Self::Rest { .. } = self {
            out.extend_from_slice(b"event: error\n");
        }
        sse::event(out, None, |out| {
            self.write_error(out, version, rest::status(version, error), error)
        });
    }

    fn write_error(&self, out: &mut Vec<u8>, version: Version, status: u16, error: &Error) {
        match self {
            Self::JsonRpc(id) => a2a_jsonrpc::encode_error(out, id, version, error),
            Self::Rest { .. } => rest::encode_error(out, version, status, error),
        }
    }

    pub(super) fn respond(&self, body: Vec<u8>) -> Response<Body> {
        typed(if let Self::Rest { media_type } = self { media_type } else { JSON }, body.into())
    }

    /// In JSON-RPC, only what HTTP itself refuses has a status other than 200.
    pub(super) fn error(&self, version: Version, error: &Error) -> Response<Body> {
        let is_http = error.kind().is_http() || matches!(self, Self::Rest { .. });
        self.error_with(if is_http { rest::status(version, error) } else { 200 }, version, error)
    }

    fn error_with(&self, status: u16, version: Version, error: &Error) -> Response<Body> {
        let mut body = Vec::new();
        self.write_error(&mut body, version, status, error);
        let mut response = self.respond(body);
        *response.status_mut() =
            StatusCode::from_u16(status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        if let Some(wait) = error.retry_after() {
            response.headers_mut().insert(RETRY_AFTER, wait.as_secs().max(1).into());
        }
        response
    }
}

pub(super) fn json(body: Bytes) -> Response<Body> {
    typed(JSON, body)
}

fn typed(media_type: &'static str, body: Bytes) -> Response<Body> {
    let mut response = Response::new(body.into());
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(media_type));
    response
}

fn is_grpc(request: &Parts) -> bool {
    request
        .headers
        .get(CONTENT_TYPE)
        .is_some_and(|value| value.as_bytes().starts_with(GRPC.as_bytes()))
}

/// Refuses a request whose body has not been read, in the caller's protocol.
pub(crate) fn refuse(request: &Parts, error: &Error) -> Response<Body> {
    match Envelope::guess(request) {
        Some((envelope, version)) => envelope.error(version, error),
        None => refuse_grpc(error),
    }
}

/// The same, with an HTTP status that says more than the error's own.
pub(super) fn refuse_with(status: StatusCode, request: &Parts, error: &Error) -> Response<Body> {
    match Envelope::guess(request) {
        Some((envelope, version)) => envelope.error_with(status.as_u16(), version, error),
        None => refuse_grpc(error),
    }
}

fn refuse_grpc(error: &Error) -> Response<Body> {
    let mut response = typed(GRPC, Bytes::new());
    let message =
        percent_encoding::utf8_percent_encode(error.message(), percent_encoding::NON_ALPHANUMERIC);
    response.headers_mut().insert("grpc-status", error.kind().grpc_status().0.into());
    response.headers_mut().extend(
        message
            .to_string()
            .try_into()
            .map(|text: HeaderValue| (http::HeaderName::from_static("grpc-message"), text)),
    );
    response
}
