//! The JSON bindings, in every version: encoding a call, and reading one result or a stream.

use std::sync::atomic::{AtomicU64, Ordering};

use a2a_types::dialect::{Dialect, Indexes};
use a2a_types::{
    AgentInterface, Binding, ContextId, ErrorKind, Event, Op, Response, Version, rest,
};
use async_stream::try_stream;
use futures_util::StreamExt;
use http::HeaderValue;
use http::header::{ACCEPT, CONTENT_TYPE};

use crate::http::{Body, Parser, next_chunk, read, refusal};
use crate::{Answer, Call, Error, Events, Limits, Payload, Received, Transport};

const JSON: HeaderValue = HeaderValue::from_static("application/json");
const EVENT_STREAM: &str = "text/event-stream";

pub(crate) struct JsonTransport;

impl Transport for JsonTransport {
    fn supports(&self, interface: &AgentInterface) -> bool {
        matches!(
            (interface.binding(), interface.version()),
            (Some(Binding::JsonRpc), Some(_))
                | (Some(Binding::Rest), Some(Version::V0_3 | Version::V1_0))
        )
    }

    async fn call(&self, mut call: Call) -> Result<Answer, Error> {
        let codec = Codec::of(&call);
        let session = name_task(&mut call);
        let mut request = codec.encode(&call)?;
        let accept = if codec.op.streams() { HeaderValue::from_static(EVENT_STREAM) } else { JSON };
        request.headers_mut().insert(ACCEPT, accept);
        if !request.body().is_empty() {
            request.headers_mut().insert(CONTENT_TYPE, JSON);
        }
        let (head, body) = call.http(request).await?.into_parts();

        let (limits, status) = (call.limits(), head.status);
        let kind = head
            .headers
            .get(CONTENT_TYPE)
            .and_then(|kind| kind.as_bytes().get(..EVENT_STREAM.len()));
        let payload = if status.is_success()
            && kind.is_some_and(|k| k.eq_ignore_ascii_case(EVENT_STREAM.as_bytes()))
        {
            Payload::Stream(events(body, codec, limits.clone()))
        } else {
            let body = read(body, limits.reply_bytes, limits.idle_timeout).await?;
            match codec.decode(status.as_u16(), &body) {
                Ok(result) if status.is_success() => Payload::One(result),
                Err(Error::Agent(sent)) => {
                    return Err(refusal(status, &head.headers, &body, Some(sent)));
                }
                Err(error) if status.is_success() => return Err(error),
                _ => return Err(refusal(status, &head.headers, &body, None)),
            }
        };
        let answer = Answer { headers: head.headers, payload };
        Ok(match session {
            Some(session) => answer.on_event(move |event| name_context(event, &session)),
            None => answer,
        })
    }
}

/// In 0.1 the caller names the task and the session. Both come from the message's id, so that a
/// retry has the same ones. Returns the session.
fn name_task(call: &mut Call) -> Option<ContextId> {
    let oldest = call.version() == Version::V0_1;
    let message = call.message_mut().filter(|_| oldest)?;
    if message.task_id.is_none() {
        message.task_id = Some(message.message_id.as_str().into());
        message.context_id.get_or_insert_with(|| message.message_id.as_str().into());
    }
    message.context_id.clone()
}

/// 0.1's events do not repeat the session.
fn name_context(event: &mut Event, session: &ContextId) {
    let context = match event {
        Event::Task(task) => &mut task.context_id,
        Event::Status(update) => &mut update.context_id,
        Event::Artifact(update) => &mut update.context_id,
        Event::Message(_) => return,
    };
    if context.is_empty() {
        context.clone_from(session);
    }
}

#[derive(Clone, Copy)]
struct Codec {
    op: Op,
    rest: bool,
    dialect: Dialect,
}

impl Codec {
    fn of(call: &Call) -> Self {
        let rest = call.route().binding == Some(Binding::Rest);
        let dialect = match call.version() {
            Version::V0_3 if rest => Dialect::Rest0_3 { twice: call.target.is_python },
            version => version.into(),
        };
        Self { op: call.operation.op(), rest, dialect }
    }

    fn encode(self, call: &Call) -> Result<http::Request<bytes::Bytes>, Error> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        if !self.rest {
            let id = NEXT_ID.fetch_add(1, Ordering::Relaxed).into();
            let mut request = http::Request::new(
                a2a_jsonrpc::encode_request(&id, call.version(), &call.operation)?.into(),
            );
            *request.method_mut() = http::Method::POST;
            return Ok(request);
        }
        let rest::Request { method, target, body } =
            rest::encode_request(self.dialect, &call.operation)?;
        http::Request::builder()
            .method(method)
            .uri(target)
            .body(body.into())
            .map_err(|e| Error::Other(e.into()))
    }

    fn decode(self, status: u16, body: &[u8]) -> Result<Response, Error> {
        let body = str::from_utf8(body).map_err(Error::invalid)?;
        if !self.rest {
            return Ok(a2a_jsonrpc::decode_response(body, self.op, self.dialect.version())
                .map_err(Error::invalid)??);
        }
        let read = match body.trim() {
            _ if status >= 300 => Err(Error::invalid("expected an error")),
            "" if self.op == Op::DeleteWebhook => Ok(Response::Empty {}),
            body => a2a_types::read_json(body, self.dialect.response_reader(self.op))
                .map_err(Error::invalid),
        };
        read.map_err(|unread| rest::decode_error(status, body).map_or(unread, Error::Agent))
    }
}

fn events(mut body: Body, codec: Codec, limits: Limits) -> Events {
    let events = try_stream! {
        let (mut parser, mut indexes) = (Parser::new(limits.reply_bytes), Indexes::default());
        // Before a send's first event there is no task to reconnect to, so silence is waited out.
        let mut idle = (codec.op != Op::Stream).then_some(limits.idle_timeout);
        while let Some(chunk) = next_chunk(&mut body, idle).await? {
            parser.feed(chunk);
            while let Some(frame) = parser.next()? {
                let mut event = match codec.decode(200, &frame.data) {
                    Ok(Response::Event(event)) if !frame.is_error => Ok(event),
                    Err(error @ Error::Agent(_)) => Err(error),
                    Err(error) if !frame.is_error => Err(error),
                    _ => Err(announced(&frame.data)),
                }?;
                if let (Event::Artifact(update), Dialect::V0_1) = (&mut event, codec.dialect) {
                    indexes.identify(update);
                }
                idle = Some(limits.idle_timeout);
                yield Received { event, id: frame.id.take() };
            }
        }
        if parser.is_cut() {
            Err(Error::cut())?;
        }
    };
    events.boxed()
}

/// An `event: error` whose data is not an error of the binding.
fn announced(data: &[u8]) -> Error {
    let text = String::from_utf8_lossy(&data[..data.len().min(500)]);
    a2a_types::Error::new(ErrorKind::Internal, text.trim()).into()
}
