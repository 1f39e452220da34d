//! The JSON-RPC binding.

use a2a_jsonrpc::{Refusal, Request, encode_error, encode_result};
use a2a_types::Version;
use bytes::Bytes;
use http::Response;
use http::request::Parts;

use super::endpoint::declared_version;
use super::respond::{json, rpc_error};
use super::{Body, Endpoint, sse};
use crate::Reply;

pub(super) async fn respond(endpoint: &Endpoint, parts: Parts, body: Bytes) -> Response<Body> {
    // A version that is not supported is refused once the request's id is known.
    let declared = declared_version(&parts);
    let decoded = Request::decode(&body, declared.clone().unwrap_or(Some(Version::V1_0)));
    let size = body.len();
    drop(body);
    let Request { id, version, operation } = match (decoded, declared) {
        (Ok(Request { id, .. }) | Err(Refusal { id, .. }), Err(error))
        | (Err(Refusal { id, error }), _) => return rpc_error(&id, &error),
        (Ok(request), Ok(_)) => request,
    };

    let handler = &endpoint.shared.handler;
    match handler.handle(endpoint.call(parts, version), operation).await {
        Ok(Reply::One(result)) => {
            let mut out = Vec::with_capacity(size + 768);
            encode_result(&mut out, &id, &result);
            json(out)
        }
        Ok(Reply::Stream(events)) => {
            sse::respond(events, handler.limits().keep_alive, move |out, entry| match entry {
                Ok(entry) => encode_result(out, &id, entry.event()),
                Err(error) => encode_error(out, &id, error),
            })
        }
        Err(error) => rpc_error(&id, &error),
    }
}
