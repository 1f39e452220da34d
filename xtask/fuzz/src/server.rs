//! The whole server. It must answer every request, and never with an internal error.

use std::time::Duration;

use a2a_server::auth::{ApiKeys, Authenticator, Basic};
use a2a_server::{MemoryStore, Outcome, Server, ServerBuilder, Turn, agent_fn};
use a2a_types::{AgentCard, AgentExtension, Artifact, Op};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use bytes::Bytes;
use http::request::Builder;
use http::{HeaderName, HeaderValue, Request};
use http_body_util::{BodyExt, Full};
use serde_json::json;
use tower::ServiceExt;

/// Makes the task `t`, which asks a question.
const ASK: &str = r#"{"jsonrpc":"2.0","id":1,"method":"tasks/send","params":{"id":"t","message":{"role":"user","parts":[{"text":"ask"}]}}}"#;

fn builder() -> ServerBuilder {
    let agent = agent_fn(async |turn: Turn| {
        turn.conversation().last(3).await?;
        turn.add_artifact(Artifact { parts: turn.message().parts.clone(), ..Artifact::default() })
            .await?;
        turn.add_metadata(turn.message().metadata.clone()).await?;
        Ok(if turn.text() == "ask" { Outcome::ask("What next?") } else { Outcome::done() })
    });
    let mut card =
        AgentCard::new("Fuzz", "Repeats its input").input_modes(["text/*", "application/*"]);
    card.capabilities.extensions.push(AgentExtension::new("urn:a", "Does nothing"));
    Server::builder(card, agent, MemoryStore::new()).mount(a2a_grpc::Grpc::new()).single_user()
}

fn post() -> Builder {
    Request::post("/").header("content-type", "application/json")
}

async fn call(server: &Server, request: Builder, body: impl Into<Bytes>) -> String {
    let request = request.body(Full::new(body.into())).expect("a request");
    let Ok(response) = server.clone().oneshot(request).await;
    assert_ne!(response.status(), 500);
    // A subscription to the paused task never ends.
    let body = tokio::time::timeout(Duration::from_secs(1), response.into_body().collect()).await;
    let body = body.map(|body| body.expect("a body").to_bytes()).unwrap_or_default();
    let text = String::from_utf8_lossy(&body).into_owned();
    assert!(!text.contains(r#""error":{"code":-32603"#) || text.contains(r#""result":"#), "{text}");
    text
}

/// JSON-RPC requests, one on each line. Whatever they store must then be readable in each version.
pub(crate) fn handler(input: &[u8]) {
    crate::block_on(async {
        let server = builder().build().expect("a server");
        call(&server, post(), ASK).await;
        for line in input.split(|byte| *byte == b'\n').take(8) {
            call(&server, post(), line.to_vec()).await;
        }
        for path in [
            "/tasks?includeArtifacts=true",
            "/tasks?includeArtifacts=true&historyLength=9",
            "/v1/tasks/t",
        ] {
            let json = call(&server, Request::get(path), "").await;
            serde_json::from_str::<a2a_types::Json>(&json).expect(&json);
            assert!(
                json.starts_with(r#"{"tasks":[{"#) || json.starts_with(r#"{"id":"t""#),
                "{json}"
            );
        }
    });
}

pub(crate) fn page_tokens(input: &[u8]) {
    crate::block_on(async {
        let server = builder().build().expect("a server");
        call(&server, post(), ASK).await;
        let text = String::from_utf8_lossy(input);
        for params in [
            json!({"pageToken": text}),
            json!({"pageToken": URL_SAFE_NO_PAD.encode(input)}),
            json!({"statusTimestampAfter": text}),
        ] {
            let request =
                json!({"jsonrpc": "2.0", "id": 1, "method": "ListTasks", "params": params});
            let answer = call(&server, post(), request.to_string()).await;
            assert!(answer.contains(r#""totalSize""#) || answer.contains("-32602"), "{answer}");
        }
    });
}

/// A `name: value` on each line.
pub(crate) fn headers(input: &[u8]) {
    let header = |line: &[u8]| {
        let (name, value) = line.split_at(line.iter().position(|byte| *byte == b':')?);
        Some((
            HeaderName::from_bytes(name).ok()?,
            HeaderValue::from_bytes(value[1..].trim_ascii()).ok()?,
        ))
    };
    let headers =
        http::HeaderMap::from_iter(input.split(|byte| *byte == b'\n').take(50).filter_map(header));
    let with = |mut request: Builder| {
        request.headers_mut().expect("a request").extend(headers.clone());
        request
    };
    let _ = a2a_types::header::retry_after(&headers);
    crate::block_on(async {
        let keys = ApiKeys::cookie("key")
            .key("s3cret", "ada")
            .or(Basic::new().user("ada", "s3cret", "ada"));
        let guarded = builder().auth(keys).behind_proxy().build().expect("a server");
        for server in [guarded, builder().build().expect("a server").local()] {
            call(&server, with(Request::get(AgentCard::PATH)), "").await;
            call(&server, with(post()), ASK).await;
            call(&server, with(Request::get("/tasks/t:subscribe")), "").await;
        }
        let (receiver, _) =
            a2a_client::webhooks::Receiver::new(a2a_client::webhooks::Proof::token("s3cret"));
        let notification =
            with(post()).body(Full::from(r#"{"task":{"id":"t"}}"#)).expect("a request");
        drop(receiver.oneshot(notification.map(|body: Full<Bytes>| body)).await);
    });
}

/// One message for each method, in a frame and bare.
pub(crate) fn grpc(input: &[u8]) {
    crate::block_on(async {
        let server = builder().build().expect("a server");
        call(&server, post(), ASK).await;
        let framed = [&[0], &(input.len() as u32).to_be_bytes()[..], input].concat();
        for (op, body) in Op::ALL.iter().map(|op| (op, &*framed)).chain([(&Op::Send, input)]) {
            let request = Request::post(format!("/lf.a2a.v1.A2AService/{}", op.name()));
            call(&server, request.header("content-type", "application/grpc"), body.to_vec()).await;
        }
    });
}
