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
use crate::handler::Answer;
use crate::{Call, Limits};

/// An operation and how to answer it, or the refusal to send.
type Decoded = Result<(Box<Operation>, Responder), Response<Body>>;

pub(super) fn jsonrpc(call: &mut Call, body: Bytes) -> Decoded {
    let declared = call.declared_version();
    match (Request::decode(&body, declared.clone().unwrap_or_default()), declared) {
        // A version that is not supported is refused once the request's id is known.
        (Ok(Request { id, .. }) | Err(Refusal { id, .. }), Err(error)) => {
            Err(Envelope::JsonRpc(id).error(Version::V1_0, &error))
        }
        (Err(Refusal { id, error, method }), Ok(declared)) => {
            let (op, version) = method.unwrap_or((Op::Get, declared.unwrap_or_default()));
            Err(refuse(Envelope::JsonRpc(id), op, version, &error))
        }
        (Ok(Request { id, version, operation }), Ok(declared)) => {
            (call.version, call.version_is_guess) = (version, declared.is_none());
            let (envelope, op) = (Envelope::JsonRpc(id), operation.op());
            Ok((operation.into(), Responder { envelope, op, dialect: None, size: body.len() }))
        }
    }
}

pub(super) fn rest(call: &mut Call, mut route: Route<'_>, body: Bytes) -> Decoded {
    if let Dialect::Rest0_3 { twice } = &mut route.dialect {
        // Nothing else tells the official Python SDK's files from those of other SDKs.
        *twice = call
            .header(USER_AGENT.as_str())
            .is_some_and(|agent| agent.starts_with(b"python-httpx"));
    }
    let envelope = Envelope::rest(&call.parts);
    call.version = route.dialect.version();
    let operation = call
        .check_version()
        .and_then(|()| route.decode(call.parts.uri.query().unwrap_or_default(), &body))
        .map_err(|error| envelope.error(call.version, &error))?;
    let (op, dialect) = (operation.op(), Some(route.dialect));
    Ok((operation.into(), Responder { envelope, op, dialect, size: body.len() }))
}

pub(super) struct Responder {
    envelope: Envelope,
    op: Op,
    /// Unless it is JSON-RPC's, which the handler may still change.
    dialect: Option<Dialect>,
    /// The request's size, which the reply's is often close to.
    size: usize,
}

impl Responder {
    pub(super) fn respond(
        self,
        answer: Result<Answer, Error>,
        version: Version,
        limits: &Limits,
    ) -> Response<Body> {
        let Self { envelope, op, dialect, size } = self;
        let dialect = dialect.unwrap_or(version.into());
        match answer {
            Ok(Answer::Json(result)) => envelope.respond(envelope.around(result)),
            Ok(Answer::One(result)) => {
                let mut out = Vec::with_capacity(size + 640);
                envelope.write_result(&mut out, &dialect.response(&result));
                envelope.respond(out)
            }
            Ok(Answer::Stream(events)) => {
                let mut writer =
                    EventWriter::new(dialect, if events.joined { Op::Subscribe } else { op });
                sse::respond(events, limits.keep_alive, move |out, entry| match entry {
                    Ok(entry)
                        if dialect == Dialect::V1_0
                            && let Some(json) = entry.shared_json() =>
                    {
                        sse::event(out, entry.id(), |out| envelope.write_result(out, json));
                    }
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
