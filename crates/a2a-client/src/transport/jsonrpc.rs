//! The JSON-RPC binding.

use std::sync::atomic::{AtomicU64, Ordering};

use a2a_types::{Op, Response};
use http::Method;
use url::Url;

use crate::Call;

pub(super) fn encode(call: &Call, url: Url) -> (Method, Url, Vec<u8>) {
    static NEXT_ID: AtomicU64 = AtomicU64::new(1);
    let id = NEXT_ID.fetch_add(1, Ordering::Relaxed).into();
    (Method::POST, url, a2a_jsonrpc::encode_request(&id, &call.operation))
}

pub(super) fn decode(
    body: &str,
    op: Op,
) -> Result<Result<Response, a2a_types::Error>, a2a_types::Error> {
    a2a_jsonrpc::decode_response(body, op)
}
