//! Canned replies from bare hyper. It parses no JSON or protobuf and stores nothing, so its cost is
//! that of HTTP alone.

mod canned;

use std::convert::Infallible;
use std::sync::LazyLock;

use futures::{Stream, StreamExt, stream};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full, StreamBody};
use hyper::body::{Bytes, Frame, Incoming};
use hyper::header::{CONTENT_TYPE, HeaderValue};
use hyper::server::conn::{http1, http2};
use hyper::service::service_fn;
use hyper::{HeaderMap, Request, Response};
use hyper_util::rt::{TokioExecutor, TokioIo};
use script::Script;
use tokio::sync::broadcast;

type Body = UnsyncBoxBody<Bytes, Infallible>;

/// What the benchmark puts in the tasks that it later gets, or sends on gRPC.
const STORED_TEXT: &str = "hello";
const RESULT: &str = r#"{"jsonrpc":"2.0","id":1,"result":"#;
const TASK_RESULT: &str = r#"{"jsonrpc":"2.0","id":1,"result":{"task":"#;

/// The events of the one task that has subscribers, and then `None`.
static NEWS: LazyLock<broadcast::Sender<Option<Bytes>>> =
    LazyLock::new(|| broadcast::Sender::new(4096));

#[tokio::main]
async fn main() -> std::io::Result<()> {
    let listener = tokio::net::TcpListener::bind(("127.0.0.1", script::port())).await?;
    let is_grpc = script::option("--binding").is_some_and(|binding| binding == "grpc");
    loop {
        let (socket, _) = listener.accept().await?;
        socket.set_nodelay(true)?;
        let socket = TokioIo::new(socket);
        if is_grpc {
            let http = http2::Builder::new(TokioExecutor::new());
            tokio::spawn(http.serve_connection(socket, service_fn(answer_grpc)));
        } else {
            tokio::spawn(http1::Builder::new().serve_connection(socket, service_fn(answer)));
        }
    }
}

async fn answer(request: Request<Incoming>) -> hyper::Result<Response<Body>> {
    let body = request.into_body().collect().await?.to_bytes();
    let body = str::from_utf8(&body).unwrap_or("");
    let text = string_after(body, r#""text":""#);
    let reply = match string_after(body, r#""method":""#) {
        "SendStreamingMessage" => return Ok(events(steps(text))),
        "SubscribeToTask" => return Ok(events(steps("ask").chain(news()))),
        "GetTask" => canned::task(RESULT, STORED_TEXT, "}"),
        "" if body.is_empty() => canned::task("", STORED_TEXT, ""),
        "" => canned::task(r#"{"task":"#, text, "}"),
        _ if text.starts_with("msg:") => canned::message(text),
        _ if text.starts_with("pace:") || text.starts_with("stream:") => {
            steps(text).for_each(async |event| drop(NEWS.send(Some(event)))).await;
            drop(NEWS.send(None));
            canned::task(TASK_RESULT, "", "}}")
        }
        _ => canned::task(TASK_RESULT, text, "}}"),
    };
    Ok(respond("application/json", Full::from(reply).boxed_unsync()))
}

async fn answer_grpc(request: Request<Incoming>) -> hyper::Result<Response<Body>> {
    request.into_body().collect().await?;
    let mut trailers = HeaderMap::new();
    trailers.insert("grpc-status", HeaderValue::from_static("0"));
    let body = Full::from(canned::grpc_task(STORED_TEXT));
    Ok(respond("application/grpc", body.with_trailers(async { Some(Ok(trailers)) }).boxed_unsync()))
}

/// The JSON string that starts after `key`, provided that it has no escapes.
fn string_after<'a>(body: &'a str, key: &str) -> &'a str {
    body.split_once(key).and_then(|(_, rest)| rest.split('"').next()).unwrap_or("")
}

fn steps(text: &str) -> impl Stream<Item = Bytes> + use<> {
    stream::unfold(Script::new(text), async |mut script| {
        Some((canned::event(&script.next().await?), script))
    })
}

fn news() -> impl Stream<Item = Bytes> {
    let events =
        stream::unfold(NEWS.subscribe(), async |mut news| Some((news.recv().await.ok()??, news)));
    // Those that are ready together share a write.
    events
        .ready_chunks(128)
        .map(|ready| if let [one] = &*ready { one.clone() } else { ready.concat().into() })
}

fn events(events: impl Stream<Item = Bytes> + Send + 'static) -> Response<Body> {
    let frames = events.map(|event| Ok(Frame::data(event)));
    respond("text/event-stream", StreamBody::new(frames).boxed_unsync())
}

fn respond(media_type: &'static str, body: Body) -> Response<Body> {
    let mut response = Response::new(body);
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(media_type));
    response
}
