//! Responses that hold one JSON value.

use a2a_jsonrpc::Id;
use a2a_types::Error;
use bytes::Bytes;
use http::header::{CONTENT_TYPE, RETRY_AFTER};
use http::request::Parts;
use http::{HeaderValue, Response, StatusCode};

use super::Body;

pub(super) fn json(body: impl Into<Bytes>) -> Response<Body> {
    let mut response = Response::new(body.into().into());
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    response
}

/// A JSON-RPC error. Only what HTTP itself refuses has a status other than 200.
pub(super) fn rpc_error(id: &Id, error: &Error) -> Response<Body> {
    let mut body = Vec::new();
    a2a_jsonrpc::encode_error(&mut body, id, error);
    let mut response = json(body);
    if error.kind().is_http() {
        *response.status_mut() = status(error);
    }
    if let Some(wait) = error.retry_after() {
        response.headers_mut().insert(RETRY_AFTER, wait.as_secs().max(1).into());
    }
    response
}

/// Refuses a request whose body has not been read, in the caller's protocol.
pub(crate) fn refuse(_request: &Parts, error: &Error) -> Response<Body> {
    rpc_error(&Id::default(), error)
}

/// The same, with a status that says more than the error's own.
pub(super) fn refuse_with(status: StatusCode, request: &Parts, error: &Error) -> Response<Body> {
    let mut response = refuse(request, error);
    *response.status_mut() = status;
    response
}

fn status(error: &Error) -> StatusCode {
    StatusCode::from_u16(error.kind().http_status()).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR)
}
