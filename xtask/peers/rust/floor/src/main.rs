//! Canned JSON-RPC replies from bare hyper. It parses no JSON and stores nothing, so its cost is
//! that of HTTP alone.

use std::convert::Infallible;

use futures::stream;
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full, StreamBody};
use hyper::body::{Bytes, Frame, Incoming};
use hyper::header::{CONTENT_TYPE, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response};
use hyper_util::rt::TokioIo;
use script::{Script, State, Step};

type Body = UnsyncBoxBody<Bytes, Infallible>;

/// Stands for every id, at the length of a real one.
const ID: &str = "00000000-0000-4000-8000-000000000000";

/// What the benchmark puts in the tasks that it later gets.
const STORED_TEXT: &str = "hello";

#[tokio::main]
async fn main() -> std::io::Result<()> {
    let listener = tokio::net::TcpListener::bind(("127.0.0.1", script::port())).await?;
    loop {
        let (socket, _) = listener.accept().await?;
        socket.set_nodelay(true)?;
        tokio::spawn(
            http1::Builder::new().serve_connection(TokioIo::new(socket), service_fn(answer)),
        );
    }
}

async fn answer(request: Request<Incoming>) -> hyper::Result<Response<Body>> {
    let body = request.into_body().collect().await?.to_bytes();
    let body = str::from_utf8(&body).unwrap_or("");
    let text = string_after(body, r#""text":""#);
    let reply = match string_after(body, r#""method":""#) {
        "SendStreamingMessage" => return Ok(respond("text/event-stream", events(text))),
        "GetTask" => task("", STORED_TEXT, ""),
        _ if text.starts_with("msg:") => format!(
            r#"{{"jsonrpc":"2.0","id":1,"result":{{"message":{{"messageId":"{ID}","contextId":"{ID}","role":"ROLE_AGENT","parts":[{{"text":"{text}"}}]}}}}}}"#
        ),
        _ => task(r#"{"task":"#, text, "}"),
    };
    Ok(respond("application/json", Full::from(reply).boxed_unsync()))
}

/// The JSON string that starts after `key`, provided that it has no escapes.
fn string_after<'a>(body: &'a str, key: &str) -> &'a str {
    body.split_once(key).and_then(|(_, rest)| rest.split('"').next()).unwrap_or("")
}

fn task(open: &str, text: &str, close: &str) -> String {
    format!(
        r#"{{"jsonrpc":"2.0","id":1,"result":{open}{{"id":"{ID}","contextId":"{ID}","status":{{"state":"TASK_STATE_COMPLETED"}},"artifacts":[{{"artifactId":"output","parts":[{{"text":"{text}"}}]}}]}}{close}}}"#
    )
}

fn events(text: &str) -> Body {
    let frames = stream::unfold(Script::new(text), |mut script| async {
        let (kind, id, field) = match script.next().await? {
            Step::Enter(State::Working) => ("task", "id", status("WORKING")),
            Step::Enter(State::Completed) => ("statusUpdate", "taskId", status("COMPLETED")),
            Step::Chunk { text, append, .. } => ("artifactUpdate", "taskId", chunk(&text, append)),
            _ => return None,
        };
        let event = format!(
            "data: {{\"jsonrpc\":\"2.0\",\"id\":1,\"result\":{{\"{kind}\":{{\"{id}\":\"{ID}\",\"contextId\":\"{ID}\",{field}}}}}}}\n\n"
        );
        Some((Ok(Frame::data(Bytes::from(event))), script))
    });
    StreamBody::new(frames).boxed_unsync()
}

fn status(state: &str) -> String {
    format!(r#""status":{{"state":"TASK_STATE_{state}"}}"#)
}

fn chunk(text: &str, append: bool) -> String {
    format!(
        r#""artifact":{{"artifactId":"output","parts":[{{"text":"{text}"}}]}},"append":{append}"#
    )
}

fn respond(media_type: &'static str, body: Body) -> Response<Body> {
    let mut response = Response::new(body);
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(media_type));
    response
}
