//! The JSON bindings: each decodes a request its own way, and they answer alike.

use a2a_jsonrpc::{Refusal, Request};
use a2a_types::dialect::{Dialect, EventWriter};
use a2a_types::rest::Route;
use a2a_types::{Error, Op, Operation, Version};
use bytes::Bytes;
use http::Response;
use http::header::USER_AGENT;

use super::envelope::Envelope;
use super::{Body, sse};
use crate::{Call, Handler, Reply};

pub(super) async fn jsonrpc(handler: &Handler, mut call: Call, body: Bytes) -> Response<Body> {
    let declared = call.declared_version();
    let decoded = Request::decode(&body, declared.clone().unwrap_or_default());
    let size = body.len();
    drop(body);
    match (decoded, declared) {
        // A version that is not supported is refused once the request's id is known.
        (Ok(Request { id, .. }) | Err(Refusal { id, .. }), Err(error)) => {
            Envelope::JsonRpc(id).error(Version::V1_0, &error)
        }
        (Err(Refusal { id, error, method }), Ok(declared)) => {
            let (op, version) = method.unwrap_or((Op::Get, declared.unwrap_or_default()));
            refuse(Envelope::JsonRpc(id), op, version, &error)
        }
        (Ok(Request { id, version, operation }), Ok(declared)) => {
            (call.version, call.version_is_guess) = (version, declared.is_none());
            run(handler, call, operation, Envelope::JsonRpc(id), None, size).await
        }
    }
}

pub(super) async fn rest(
    handler: &Handler,
    mut call: Call,
    mut route: Route<'_>,
    body: Bytes,
) -> Response<Body> {
    if let Dialect::Rest0_3 { twice } = &mut route.dialect {
        // Nothing else tells the official Python SDK's files from those of other SDKs.
        *twice = call
            .header(USER_AGENT.as_str())
            .is_some_and(|agent| agent.starts_with(b"python-httpx"));
    }
    let envelope = Envelope::rest(&call.parts);
    call.version = route.dialect.version();
    let decoded = call
        .check_version()
        .and_then(|()| route.decode(call.parts.uri.query().unwrap_or_default(), &body));
    let size = body.len();
    drop(body);
    match decoded {
        Ok(operation) => run(handler, call, operation, envelope, Some(route.dialect), size).await,
        Err(error) => envelope.error(call.version, &error),
    }
}

/// `size` is the request's, which the reply's is often close to.
async fn run(
    handler: &Handler,
    mut call: Call,
    operation: Operation,
    envelope: Envelope,
    dialect: Option<Dialect>,
    size: usize,
) -> Response<Body> {
    let op = operation.op();
    let reply = handler.handle(&mut call, operation).await;
    let (version, dialect) = (call.version, dialect.unwrap_or(call.version.into()));
    match reply {
        Ok(Reply::One(result)) => {
            let mut out = Vec::with_capacity(size + 768);
            envelope.write_result(&mut out, &dialect.response(&result));
            envelope.respond(out)
        }
        Ok(Reply::Stream(events)) => {
            let mut writer = EventWriter::new(dialect, op);
            sse::respond(events, handler.limits().keep_alive, move |out, entry| match entry {
                Ok(entry) => writer.write(entry.event(), entry.is_last(), &mut |frame| {
                    // Older Python clients crash on a stream that mixes ids and comments.
                    let id = entry.id().filter(|_| version == Version::V1_0);
                    sse::event(out, id, |out| envelope.write_result(out, &frame));
                }),
                Err(error) => envelope.write_error_event(out, version, error),
            })
        }
        Err(error) => refuse(envelope, op, version, &error),
    }
}

/// Before 1.0, a JSON-RPC client that asks for a stream reads nothing else.
fn refuse(envelope: Envelope, op: Op, version: Version, error: &Error) -> Response<Body> {
    let as_event = op.streams() && version < Version::V1_0 && !error.kind().is_http();
    if !as_event || !matches!(envelope, Envelope::JsonRpc(_)) {
        return envelope.error(version, error);
    }
    let mut out = Vec::new();
    envelope.write_error_event(&mut out, version, error);
    sse::response(Bytes::from(out).into())
}
