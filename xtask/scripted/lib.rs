//! An OpenAI-compatible server on loopback that says what a test or an example tells it to.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::io;
use std::sync::{Arc, Mutex};

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::response::sse::{Event, Sse};
use axum::response::{IntoResponse, Response};
use axum::serve::ListenerExt;
use axum::{Json, Router, routing};
use serde_json::{Value, json};
use tokio::sync::watch;
use tokio::task::JoinHandle;

/// The answer to one request.
#[derive(Clone, Debug)]
pub enum Step {
    /// Streams this text a word at a time, and then calls these tools, each by name and arguments.
    Answer(String, Vec<(String, Value)>),
    /// Streams this text, and then waits until the caller hangs up.
    Stall(String),
    /// Answers with this HTTP status and an error that repeats the caller's key, as some do.
    Refuse(u16),
}

impl Step {
    /// Only text.
    pub fn say(text: &str) -> Self {
        Self::Answer(text.into(), Vec::new())
    }

    /// Only a call of one tool.
    pub fn call(tool: &str, arguments: Value) -> Self {
        Self::Answer(String::new(), vec![(tool.into(), arguments)])
    }
}

/// The server. It answers streamed chat completions, and stops listening when it is dropped.
#[derive(Debug)]
pub struct ScriptedModel {
    url: String,
    script: Arc<Script>,
    server: JoinHandle<io::Result<()>>,
}

#[derive(Debug)]
struct Script {
    steps: Mutex<VecDeque<Step>>,
    requests: Mutex<Vec<Value>>,
    /// Each stalled response holds a receiver.
    stalled: watch::Sender<()>,
}

impl ScriptedModel {
    /// Starts a server that takes one step for each request, and answers 500 when none is left.
    pub async fn start(steps: impl IntoIterator<Item = Step>) -> io::Result<Self> {
        let script = Arc::new(Script {
            steps: Mutex::new(steps.into_iter().collect()),
            requests: Mutex::default(),
            stalled: watch::Sender::new(()),
        });
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
        let url = format!("http://{}/v1", listener.local_addr()?);
        let listener = listener.tap_io(|socket| drop(socket.set_nodelay(true)));
        let app = Router::new().route("/v1/chat/completions", routing::post(complete));
        let server = axum::serve(listener, app.with_state(script.clone()));
        Ok(Self { url, script, server: tokio::spawn(server.into_future()) })
    }

    /// The base URL.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// Adds a step to the end of the script.
    pub fn then(&self, step: Step) {
        self.script.steps.lock().unwrap().push_back(step);
    }

    /// The bodies of the requests so far.
    pub fn requests(&self) -> Vec<Value> {
        self.script.requests.lock().unwrap().clone()
    }

    /// Waits until the caller has closed every [stalled](Step::Stall) response.
    pub async fn hung_up(&self) {
        self.script.stalled.closed().await;
    }
}

impl Drop for ScriptedModel {
    fn drop(&mut self) {
        self.server.abort();
    }
}

async fn complete(
    State(script): State<Arc<Script>>,
    headers: HeaderMap,
    Json(request): Json<Value>,
) -> Response {
    let number = request["messages"].as_array().map_or(0, Vec::len);
    script.requests.lock().unwrap().push(request);
    let step = script.steps.lock().unwrap().pop_front().unwrap_or(Step::Refuse(500));
    let (text, calls, stall) = match step {
        Step::Answer(text, calls) => (text, calls, None),
        Step::Stall(text) => (text, Vec::new(), Some(script.stalled.subscribe())),
        Step::Refuse(status) => {
            let message = format!("Refused {:?}", headers.get("authorization"));
            let status = StatusCode::from_u16(status).expect("the script gives a valid status");
            return (status, Json(json!({"error": {"message": message}}))).into_response();
        }
    };
    let events = async_stream::stream! {
        for word in text.split_inclusive(' ') {
            yield chunk(json!({"content": word}), None);
        }
        if let Some(_held) = stall {
            std::future::pending::<()>().await;
        }
        for (index, (name, arguments)) in calls.iter().enumerate() {
            let function = json!({"name": name, "arguments": arguments.to_string()});
            let id = format!("call_{number}_{index}");
            let call = json!({"index": index, "id": id, "type": "function", "function": function});
            yield chunk(json!({"tool_calls": [call]}), None);
        }
        yield chunk(json!({}), Some(if calls.is_empty() { "stop" } else { "tool_calls" }));
        yield Ok(Event::default().data("[DONE]"));
    };
    Sse::new(events).into_response()
}

fn chunk(delta: Value, finish: Option<&str>) -> Result<Event, Infallible> {
    let choice = json!({"index": 0, "delta": delta, "finish_reason": finish});
    let chunk = json!({"id": "scripted", "object": "chat.completion.chunk", "choices": [choice]});
    Ok(Event::default().data(chunk.to_string()))
}
