//! A peer that gives scripted responses, and remembers what it was asked.

use std::collections::VecDeque;
use std::io;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use a2a_client::types::AgentCard;
use a2a_client::{Client, ClientBuilder, Error, Run};
use axum::body::Body;
use bytes::Bytes;
use futures_util::{Stream, StreamExt, stream};
use http::{HeaderMap, Request, Response};
use http_body_util::{BodyExt, Full};
use serde_json::{Value, json};

/// The mock's address. Nothing connects to it, since the mock stands in for the network.
pub(crate) const HOME: &str = "https://agent.test";

#[derive(Clone, Debug)]
pub(crate) struct Seen {
    pub(crate) url: String,
    pub(crate) headers: HeaderMap,
    pub(crate) body: Value,
}

#[derive(Clone, Default)]
pub(crate) struct Mock {
    responses: Arc<Mutex<VecDeque<Response<Body>>>>,
    seen: Arc<Mutex<Vec<Seen>>>,
}

impl Mock {
    /// Gives these responses in order, and then 404.
    pub(crate) fn new(responses: impl IntoIterator<Item = Response<Body>>) -> Self {
        Self { responses: Arc::new(Mutex::new(responses.into_iter().collect())), ..Self::default() }
    }

    async fn respond(&self, request: Request<Body>) -> Response<Body> {
        let (head, body) = request.into_parts();
        let body = body.collect().await.unwrap().to_bytes();
        let body = serde_json::from_slice(&body).unwrap_or_default();
        let seen = Seen { url: head.uri.to_string(), headers: head.headers, body };
        self.seen.lock().unwrap().push(seen);
        self.responses.lock().unwrap().pop_front().unwrap_or_else(|| status(404))
    }

    /// A builder whose every request comes here, whatever its URL.
    pub(crate) fn builder(&self) -> ClientBuilder {
        let mock = self.clone();
        Client::builder().service(tower::service_fn(move |request: Request<Full<Bytes>>| {
            let mock = mock.clone();
            async move { io::Result::Ok(mock.respond(request.map(Body::new)).await) }
        }))
    }

    pub(crate) fn client(&self) -> Client {
        self.builder().from_card(card(HOME)).unwrap()
    }

    /// Serves on loopback until the test's runtime ends, and returns the URL.
    pub(crate) async fn listen(&self) -> String {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (mock, url) = (self.clone(), format!("http://{}", listener.local_addr().unwrap()));
        let respond = async move |request: Request<Body>| mock.respond(request).await;
        tokio::spawn(axum::serve(listener, axum::Router::new().fallback(respond)).into_future());
        url
    }

    pub(crate) fn seen(&self) -> Vec<Seen> {
        self.seen.lock().unwrap().clone()
    }

    pub(crate) fn methods(&self) -> Vec<Value> {
        self.seen().into_iter().map(|mut seen| seen.body["method"].take()).collect()
    }
}

pub(crate) fn card(url: &str) -> AgentCard {
    let interface = json!({"url": url, "protocolBinding": "JSONRPC", "protocolVersion": "1.0"});
    let card = json!({"name": "Mock", "supportedInterfaces": [interface],
        "capabilities": {"streaming": true}});
    serde_json::from_str(&card.to_string()).unwrap()
}

pub(crate) trait With {
    fn with(self, name: &'static str, value: &str) -> Self;
}

impl With for Response<Body> {
    fn with(mut self, name: &'static str, value: &str) -> Self {
        self.headers_mut().insert(name, value.parse().unwrap());
        self
    }
}

pub(crate) fn status(status: u16) -> Response<Body> {
    Response::builder().status(status).body(Body::empty()).unwrap()
}

pub(crate) fn plain(body: impl ToString) -> Response<Body> {
    Response::new(body.to_string().into()).with("content-type", "application/json")
}

pub(crate) fn serve_card(url: &str) -> Response<Body> {
    plain(json!(card(url)))
}

pub(crate) fn result(result: &Value) -> String {
    json!({"jsonrpc": "2.0", "id": 1, "result": result}).to_string()
}

pub(crate) fn failure(code: i32) -> String {
    json!({"jsonrpc": "2.0", "id": 1, "error": {"code": code, "message": "no"}}).to_string()
}

/// The response to a send.
pub(crate) fn sent(event: Value) -> Response<Body> {
    plain(result(&event))
}

/// The response to `GetTask`, from a task event.
pub(crate) fn got(event: Value) -> Response<Body> {
    plain(result(&event["task"]))
}

pub(crate) fn data(event: &Value) -> String {
    format!("data: {}\n\n", result(event))
}

pub(crate) fn raw_sse(writes: impl Stream<Item: Into<Bytes>> + Send + 'static) -> Response<Body> {
    let body = Body::from_stream(writes.map(|write| io::Result::<Bytes>::Ok(write.into())));
    Response::new(body).with("content-type", "text/event-stream; charset=utf-8")
}

/// A stream of these events, which then closes cleanly.
pub(crate) fn sse(events: &[Value]) -> Response<Body> {
    raw_sse(stream::iter(Vec::from_iter(events.iter().map(data))))
}

/// Each write comes after its number of seconds.
pub(crate) fn slow_sse(writes: Vec<(u64, String)>) -> Response<Body> {
    raw_sse(stream::iter(writes).then(async |(seconds, write)| {
        tokio::time::sleep(Duration::from_secs(seconds)).await;
        write
    }))
}

pub(crate) fn message(text: &str) -> Value {
    json!({"message": {"messageId": text, "role": "ROLE_AGENT", "parts": [{"text": text}]}})
}

/// The task, with one artifact of these chunks unless there are none.
pub(crate) fn task(state: &str, chunks: &[&str]) -> Value {
    let parts = Vec::from_iter(chunks.iter().map(|text| json!({"text": text})));
    let artifacts = (!parts.is_empty()).then(|| json!([{"artifactId": "a", "parts": parts}]));
    json!({"task": {"id": "t", "contextId": "c", "artifacts": artifacts,
        "status": {"state": format!("TASK_STATE_{state}")}}})
}

pub(crate) fn update(state: &str) -> Value {
    json!({"statusUpdate": {"taskId": "t", "contextId": "c",
        "status": {"state": format!("TASK_STATE_{state}")}}})
}

/// A task or a status update, with a message in its status.
pub(crate) fn saying(mut event: Value, text: &str) -> Value {
    let body = event.as_object_mut().unwrap().values_mut().next().unwrap();
    body["status"]["message"] = message(text)["message"].take();
    event
}

pub(crate) fn chunk(text: &str) -> Value {
    json!({"artifactUpdate": {"taskId": "t", "contextId": "c", "append": true,
        "artifact": {"artifactId": "a", "parts": [{"text": text}]}}})
}

/// All that `next_text` gives.
pub(crate) async fn spoken(run: &mut Run) -> Result<String, Error> {
    let mut all = String::new();
    while let Some(text) = run.next_text().await? {
        all += &text;
    }
    Ok(all)
}
