//! A send and its finished task, on gRPC and in the older versions.

use anyhow::{Context, Result, ensure};
use http_body_util::Full;
use hyper::Request;
use hyper::body::Bytes;

use super::wire::{Content, State, Status, Task, Wire, envelope};

pub(super) fn send(wire: Wire, id: &str, text: &str) -> Result<Request<Full<Bytes>>> {
    let (path, body) = match wire {
        Wire::Grpc => return grpc_send(id, text),
        Wire::Rest03 => {
            let message = format!(
                r#"{{"messageId":"{id}","role":"ROLE_USER","content":[{{"text":"{text}"}}]}}"#
            );
            ("/v1/message:send", format!(r#"{{"message":{message}}}"#))
        }
        Wire::JsonRpc01 => {
            let message =
                format!(r#"{{"role":"user","parts":[{{"type":"text","text":"{text}"}}]}}"#);
            ("/", envelope("tasks/send", &format!(r#""id":"{id}","message":{message}"#)))
        }
        _ => {
            let parts = format!(r#"[{{"kind":"text","text":"{text}"}}]"#);
            let message =
                format!(r#"{{"kind":"message","messageId":"{id}","role":"user","parts":{parts}}}"#);
            ("/", envelope("message/send", &format!(r#""message":{message}"#)))
        }
    };
    Ok(Request::post(path).header("content-type", "application/json").body(body.into())?)
}

fn grpc_send(id: &str, text: &str) -> Result<Request<Full<Bytes>>> {
    ensure!(id.len() + text.len() < 100, "only lengths of one byte are written");
    let field = |number: u8, bytes: &[u8]| [&[number << 3 | 2, bytes.len() as u8], bytes].concat();
    let message = [field(1, id.as_bytes()), vec![4 << 3, 1], field(5, &field(1, text.as_bytes()))];
    let request = field(2, &message.concat());
    let framed = [&[0, 0, 0, 0, request.len() as u8], &*request].concat();
    let request = Request::post("http://127.0.0.1/lf.a2a.v1.A2AService/SendMessage");
    Ok(request
        .header("content-type", "application/grpc")
        .header("te", "trailers")
        .header("a2a-version", "1.0")
        .body(framed.into())?)
}

pub(super) fn grpc_task(body: &[u8]) -> Result<Task<'_>> {
    let read = || {
        let task = field(body.get(5..)?, 1)?;
        let text = |bytes| str::from_utf8(bytes).ok();
        let artifact = Content::of(text(field(field(field(task, 4)?, 4)?, 1)?)?);
        let status = field(task, 3)?
            .starts_with(&[1 << 3, 3])
            .then_some(Status { state: State::Completed })?;
        Some(Task { id: text(field(task, 1)?)?, status, artifacts: vec![artifact] })
    };
    read().context("the reply is no completed task with an artifact")
}

/// A message's first field with this number. Those before it must all have a length.
fn field(mut message: &[u8], number: u8) -> Option<&[u8]> {
    loop {
        let (&tag, rest) = message.split_first()?;
        let (digits, rest) = rest.split_at(rest.iter().position(|byte| *byte < 0x80)? + 1);
        let length =
            digits.iter().rfold(0, |length, digit| length << 7 | usize::from(digit & 0x7f));
        let value;
        (value, message) = rest.split_at_checked(length)?;
        if tag >> 3 == number {
            return Some(value);
        }
    }
}
