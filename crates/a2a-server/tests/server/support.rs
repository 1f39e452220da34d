//! A scripted agent, and raw requests to any service.

use std::convert::Infallible;
use std::time::Duration;

use a2a_server::types::AgentCard;
use a2a_server::{
    AgentError, BoxError, Limits, MemoryStore, Outcome, Server, ServerBuilder, Turn, agent_fn,
};
use axum::body::Body;
use bytes::Bytes;
use http::{HeaderMap, Request, Response};
use http_body_util::BodyExt;
use serde_json::{Value, json};
use tower::{Service, ServiceExt};

/// Does what each word of the message says, and replies with a word that it does not know.
async fn script(turn: Turn) -> Result<Outcome, AgentError> {
    let mut out = turn.artifact("out");
    for word in turn.text().split(' ') {
        match word {
            "work" => turn.working().await?,
            "chunk" => out.append("x\n").await?,
            "nap" => tokio::time::sleep(Duration::from_secs(10)).await,
            "hang" => std::future::pending().await,
            "ask" => return Ok(Outcome::ask("Which?")),
            "auth" => return Ok(Outcome::auth_required("Sign in")),
            "fail" => return Err("broken".into()),
            "who" => return Ok(Outcome::reply(turn.principal().map_or("-", |p| p.subject()))),
            "active" => return Ok(Outcome::reply(turn.active_extensions().join(" "))),
            "done" => break,
            other => return Ok(Outcome::reply(other)),
        }
    }
    Ok(Outcome::done())
}

pub(crate) fn card() -> AgentCard {
    AgentCard::new("Script", "Does as it is told")
}

pub(crate) fn builder(card: AgentCard) -> ServerBuilder {
    Server::builder(card, agent_fn(script), MemoryStore::new())
}

pub(crate) fn server() -> Server {
    limited(|_| {})
}

pub(crate) fn limited(change: impl FnOnce(&mut Limits)) -> Server {
    builder(card()).limits(change).build().unwrap()
}

/// The parameters of a send.
pub(crate) fn say(text: &str) -> Value {
    json!({"message": {"messageId": "m", "role": "ROLE_USER", "parts": [{"text": text}]}})
}

/// The parameters of a send, with one field of the message set.
pub(crate) fn say_with(text: &str, field: &str, value: impl Into<Value>) -> Value {
    let mut params = say(text);
    params["message"][field] = value.into();
    params
}

pub(crate) fn envelope(method: &str, params: Value) -> String {
    json!({"jsonrpc": "2.0", "id": "r1", "method": method, "params": params}).to_string()
}

pub(crate) fn post(body: impl Into<Body>) -> Request<Body> {
    let request = Request::post("/").body(body.into()).unwrap();
    request.with("content-type", "application/json").with("a2a-version", "1.0")
}

pub(crate) fn rpc(method: &str, params: Value) -> Request<Body> {
    post(envelope(method, params))
}

pub(crate) fn send(text: &str) -> Request<Body> {
    rpc("SendMessage", say(text))
}

pub(crate) fn get_card(prefix: &str) -> Request<Body> {
    let request = Request::get(format!("{prefix}{}", AgentCard::PATH)).body(Body::empty());
    request.unwrap().with("host", "agent.test:8080").with("a2a-version", "1.0")
}

pub(crate) trait Edit {
    fn with(self, name: &'static str, value: &str) -> Self;
    fn without(self, name: &str) -> Self;
    fn at(self, uri: &str) -> Self;
}

impl Edit for Request<Body> {
    fn with(mut self, name: &'static str, value: &str) -> Self {
        self.headers_mut().insert(name, value.parse().unwrap());
        self
    }

    fn without(mut self, name: &str) -> Self {
        self.headers_mut().remove(name);
        self
    }

    fn at(mut self, uri: &str) -> Self {
        *self.uri_mut() = uri.parse().unwrap();
        self
    }
}

/// A whole response. `json` is null if the body is not JSON.
#[derive(Debug)]
pub(crate) struct Answer {
    pub(crate) status: u16,
    headers: HeaderMap,
    pub(crate) text: String,
    pub(crate) json: Value,
}

impl Answer {
    pub(crate) fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    /// The error's code, or 0 for a result.
    pub(crate) fn code(&self) -> i64 {
        assert!(self.json.get("result").is_some() != self.json.get("error").is_some(), "{self:?}");
        self.json["error"]["code"].as_i64().unwrap_or_default()
    }

    /// The error's code, and the field that it names.
    pub(crate) fn fault(&self) -> (i64, &str) {
        let field = &self.json["error"]["data"][1]["fieldViolations"][0]["field"];
        (self.code(), field.as_str().unwrap_or_default())
    }

    pub(crate) fn reply(&self) -> &Value {
        &self.json["result"]["message"]["parts"][0]["text"]
    }

    pub(crate) fn task(&self) -> &Value {
        &self.json["result"]["task"]
    }
}

pub(crate) async fn call<S, B>(service: &S, request: Request<Body>) -> Answer
where
    S: Service<Request<Body>, Response = Response<B>, Error = Infallible> + Clone,
    B: http_body::Body<Data = Bytes, Error: Into<BoxError>>,
{
    whole(service.clone().oneshot(request).await.unwrap()).await
}

/// The response with its body unread.
pub(crate) async fn open(server: &Server, request: Request<Body>) -> Response<a2a_server::Body> {
    server.clone().oneshot(request).await.unwrap()
}

pub(crate) async fn whole<B>(response: Response<B>) -> Answer
where
    B: http_body::Body<Data = Bytes, Error: Into<BoxError>>,
{
    let (head, body) = response.into_parts();
    let body = tokio::time::timeout(Duration::from_secs(3600), body.collect()).await;
    let bytes = body.expect("the body ends").map_err(Into::into).unwrap().to_bytes();
    let text = String::from_utf8(bytes.into()).unwrap();
    let json = serde_json::from_str(&text).unwrap_or_default();
    Answer { status: head.status.as_u16(), headers: head.headers, text, json }
}

/// Each event's id and result. It fails unless an event is one `id` line and one `data` line.
pub(crate) fn events(stream: &Answer) -> Vec<(u64, Value)> {
    assert!(stream.text.ends_with("\n\n"), "{stream:?}");
    let event = |block: &str| {
        let (id, data) = block.strip_prefix("id: ").unwrap().split_once("\ndata: ").unwrap();
        assert!(!data.contains(['\r', '\n']), "{block}");
        let mut data: Value = serde_json::from_str(data).unwrap();
        assert_eq!((&data["jsonrpc"], &data["id"]), (&json!("2.0"), &json!("r1")));
        (id.parse().unwrap(), data["result"].take())
    };
    stream
        .text
        .split_terminator("\n\n")
        .filter(|block| !block.starts_with(':'))
        .map(event)
        .collect()
}
