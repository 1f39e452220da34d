//! What the JSON bindings share: the HTTP exchange, and reading one result or a stream of them.

use a2a_types::{AgentInterface, Binding, ErrorKind, Op, Response, Version};
use async_stream::try_stream;
use futures_util::StreamExt;
use http::HeaderValue;
use http::header::{ACCEPT, CONTENT_TYPE};

use super::jsonrpc;
use crate::http::{Body, Http, Parser, Request, next_chunk, read, refusal, within};
use crate::{Answer, Call, Error, Events, Limits, Payload, Received, Transport};

const JSON: HeaderValue = HeaderValue::from_static("application/json");
const EVENT_STREAM: &str = "text/event-stream";

pub(crate) struct JsonTransport(pub(crate) Http);

impl Transport for JsonTransport {
    fn supports(&self, interface: &AgentInterface) -> bool {
        interface.binding() == Some(Binding::JsonRpc)
            && interface.version() == Some(Version::V1_0)
            && interface.url.starts_with("http")
    }

    async fn call(&self, call: Call) -> Result<Answer, Error> {
        let (op, target) = (call.operation.op(), call.target.clone());
        let (method, mut url, body) = jsonrpc::encode(&call, target.url.clone());
        for (name, value) in &call.query {
            url.query_pairs_mut().append_pair(name, value.expose());
        }
        let mut headers = call.headers;
        headers.insert(
            ACCEPT,
            if op.streams() { HeaderValue::from_static(EVENT_STREAM) } else { JSON },
        );
        if !body.is_empty() {
            headers.insert(CONTENT_TYPE, JSON);
        }

        // An agent may work for any time before it answers a message.
        let limits = &target.limits;
        let patience = (!matches!(op, Op::Send | Op::Stream)).then_some(limits.idle_timeout);
        let request = Request { method, url, headers, body: body.into() };
        let (head, body) = within(patience, self.0.send(request)).await?.0.into_parts();

        let kind = head
            .headers
            .get(CONTENT_TYPE)
            .and_then(|kind| kind.as_bytes().get(..EVENT_STREAM.len()));
        if head.status.is_success()
            && kind.is_some_and(|k| k.eq_ignore_ascii_case(EVENT_STREAM.as_bytes()))
        {
            let payload = Payload::Stream(events(body, op, limits.clone()));
            return Ok(Answer { headers: head.headers, payload });
        }
        let body = read(body, limits.reply_bytes, limits.idle_timeout).await?;
        match decode(&body, op) {
            Ok(result) if head.status.is_success() => {
                Ok(Answer { headers: head.headers, payload: Payload::One(result) })
            }
            Err(Error::Agent(sent)) => Err(refusal(head.status, &head.headers, &body, Some(sent))),
            Err(error) if head.status.is_success() => Err(error),
            _ => Err(refusal(head.status, &head.headers, &body, None)),
        }
    }
}

fn decode(body: &[u8], op: Op) -> Result<Response, Error> {
    let body = str::from_utf8(body).map_err(Error::invalid)?;
    Ok(jsonrpc::decode(body, op).map_err(Error::invalid)??)
}

fn events(mut body: Body, op: Op, limits: Limits) -> Events {
    let events = try_stream! {
        let mut parser = Parser::new(limits.reply_bytes);
        // Before a send's first event there is no task to reconnect to, so silence is waited out.
        let mut idle = (op != Op::Stream).then_some(limits.idle_timeout);
        while let Some(chunk) = next_chunk(&mut body, idle).await? {
            parser.feed(chunk);
            while let Some(frame) = parser.next()? {
                let event = match decode(&frame.data, op) {
                    Ok(Response::Event(event)) if !frame.is_error => Ok(event),
                    Err(error @ Error::Agent(_)) => Err(error),
                    Err(error) if !frame.is_error => Err(error),
                    _ => Err(announced(&frame.data)),
                };
                idle = Some(limits.idle_timeout);
                yield Received { event: event?, id: frame.id.take() };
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
