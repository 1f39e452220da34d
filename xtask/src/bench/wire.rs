//! How calls and replies look on the wire. Nothing else in the benchmark knows.

use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{Context, Result, bail};
use http_body_util::Full;
use hyper::Request;
use hyper::body::Bytes;
use serde::Deserialize;

/// A binding and a protocol version, with any headers that go with them.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Wire {
    /// Protocol 1.0 over JSON-RPC.
    JsonRpc,
    /// The same, with one more header.
    JsonRpcWith(&'static str, &'static str),
    /// Protocol 1.0 over REST.
    Rest,
    /// The rest can only send a text that becomes a task.
    Grpc,
    JsonRpc03,
    Rest03,
    JsonRpc01,
}

/// A request. Its strings must need no escaping in JSON.
pub(super) enum Call<'a> {
    Send(&'a str),
    /// The text, then more parts of every kind so many times over, and metadata.
    SendRich(&'a str, usize),
    FollowUp {
        task: &'a str,
        text: &'a str,
    },
    /// A send within a conversation.
    SendIn {
        context: &'a str,
        text: &'a str,
    },
    /// A send with a webhook.
    SendHooked {
        url: &'a str,
        text: &'a str,
    },
    Stream(&'a str),
    Subscribe(&'a str),
    Get(&'a str),
    Cancel(&'a str),
    List {
        page_size: usize,
    },
}

impl Wire {
    pub(super) fn request(self, call: &Call) -> Result<Request<Full<Bytes>>> {
        if let (Call::Send(text), Self::Grpc | Self::JsonRpc03 | Self::Rest03 | Self::JsonRpc01) =
            (call, self)
        {
            return super::other_wires::send(self, &message_id(), text);
        }
        let (method, params) = match *call {
            Call::Send(text) => ("SendMessage", message(text, "", "")),
            Call::SendRich(text, times) => {
                ("SendMessage", message(text, &RICH_PARTS.repeat(times), RICH_METADATA))
            }
            Call::FollowUp { task, text } => {
                ("SendMessage", message(text, "", &format!(r#","taskId":"{task}""#)))
            }
            Call::SendIn { context, text } => {
                ("SendMessage", message(text, "", &format!(r#","contextId":"{context}""#)))
            }
            Call::SendHooked { url, text } => {
                let configuration = format!(
                    r#","configuration":{{"taskPushNotificationConfig":{{"url":"{url}"}}}}"#
                );
                ("SendMessage", message(text, "", "") + &configuration)
            }
            Call::Stream(text) => ("SendStreamingMessage", message(text, "", "")),
            Call::Subscribe(id) => ("SubscribeToTask", format!(r#""id":"{id}""#)),
            Call::Get(id) => ("GetTask", format!(r#""id":"{id}""#)),
            Call::Cancel(id) => ("CancelTask", format!(r#""id":"{id}""#)),
            Call::List { page_size } => ("ListTasks", format!(r#""pageSize":{page_size}"#)),
        };
        let (request, body) = match (self, call) {
            (Self::Rest, Call::Send(_)) => {
                (Request::post("/message:send"), format!("{{{params}}}"))
            }
            (Self::Rest, Call::Get(id)) => (Request::get(format!("/tasks/{id}")), String::new()),
            (Self::JsonRpc | Self::JsonRpcWith(..), _) => {
                (Request::post("/"), envelope(method, &params))
            }
            _ => bail!("this wire has no such call"),
        };
        let mut request =
            request.header("content-type", "application/json").header("a2a-version", "1.0");
        if let Self::JsonRpcWith(name, value) = self {
            request = request.header(name, value);
        }
        Ok(request.body(body.into())?)
    }

    /// The reply to a send, or one event of a stream.
    pub(super) fn event(self, body: &[u8]) -> Result<Event<'_>> {
        match self {
            Self::Grpc => super::other_wires::grpc_task(body).map(Event::Task),
            Self::JsonRpc03 | Self::JsonRpc01 => self.read(body).map(Event::Task),
            _ => self.read(body),
        }
    }

    /// The reply to a get or a cancel.
    pub(super) fn task(self, json: &[u8]) -> Result<Task<'_>> {
        self.read(json)
    }

    /// The reply to a list.
    pub(super) fn page(self, json: &[u8]) -> Result<Page<'_>> {
        self.read(json)
    }

    fn read<'a, T: Deserialize<'a>>(self, json: &'a [u8]) -> Result<T> {
        match self {
            Self::Rest | Self::Rest03 => {
                serde_json::from_slice(json).with_context(|| excerpt(json))
            }
            _ => result(json),
        }
    }
}

pub(super) fn envelope(method: &str, params: &str) -> String {
    format!(r#"{{"jsonrpc":"2.0","id":1,"method":"{method}","params":{{{params}}}}}"#)
}

/// A repeated id would let a server answer from its record of duplicates.
pub(super) fn message_id() -> String {
    static SENT: AtomicU64 = AtomicU64::new(0);
    format!("00000000-0000-4000-8000-{:012x}", SENT.fetch_add(1, Ordering::Relaxed))
}

fn message(text: &str, more_parts: &str, more_fields: &str) -> String {
    let id = message_id();
    format!(
        r#""message":{{"messageId":"{id}","role":"ROLE_USER","parts":[{{"text":"{text}"}}{more_parts}]{more_fields}}}"#
    )
}

const RICH_PARTS: &str = concat!(
    r#",{"text":"Compare the three quotes below.\nFlag any \"net 60\" terms.","mediaType":"text/markdown"}"#,
    r#",{"data":{"currency":"EUR","quotes":["#,
    r#"{"vendor":"Alder","total":1840.5,"days":30,"tags":["local","certified"],"approved":true},"#,
    r#"{"vendor":"Birch","total":1795.25,"days":60,"tags":["import"],"approved":false},"#,
    r#"{"vendor":"Cedar","total":2010.75,"days":14,"tags":["local","express"],"approved":true}"#,
    r#"]},"metadata":{"schema":"quotes/v2"}}"#,
    r#",{"url":"https://files.invalid/terms.pdf","filename":"terms.pdf","mediaType":"application/pdf"}"#,
    r#",{"raw":"dmVuZG9yLHRvdGFsCkFsZGVyLDE4NDAuNQpCaXJjaCwxNzk1LjI1CkNlZGFyLDIwMTAuNzUK","#,
    r#""filename":"totals.csv","mediaType":"text/csv"}"#,
);

const RICH_METADATA: &str = concat!(
    r#","metadata":{"locale":"en-GB","channel":"web","priority":2,"labels":["purchasing","review"],"#,
    r#""user":{"id":"u-4821","team":"finance","roles":["buyer","approver"]}}"#,
);

fn result<'a, T: Deserialize<'a>>(json: &'a [u8]) -> Result<T> {
    #[derive(Deserialize)]
    struct Envelope<T> {
        id: Option<u64>,
        result: Option<T>,
        error: Option<Refusal>,
    }
    #[derive(Deserialize)]
    struct Refusal {
        code: i64,
        message: String,
    }
    let unexpected = || format!("unexpected reply {}", excerpt(json));
    match serde_json::from_slice(json).with_context(unexpected)? {
        Envelope { error: Some(Refusal { code, message }), .. } => bail!("error {code}: {message}"),
        Envelope { id: Some(1), result: Some(result), .. } => Ok(result),
        _ => bail!(unexpected()),
    }
}

/// The start of a body, for an error message.
pub(super) fn excerpt(body: &[u8]) -> String {
    String::from_utf8_lossy(&body[..body.len().min(200)]).into_owned()
}

// The types below hold only what is checked, and borrow it, to keep the load cheap.

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound = "'de: 'a")]
pub(super) enum Event<'a> {
    Message(Content<'a>),
    Task(Task<'a>),
    StatusUpdate { status: Status },
    ArtifactUpdate { artifact: Content<'a> },
}

impl Event<'_> {
    pub(super) fn state(&self) -> Option<State> {
        match self {
            Self::Task(Task { status, .. }) | Self::StatusUpdate { status } => Some(status.state),
            Self::Message(_) | Self::ArtifactUpdate { .. } => None,
        }
    }
}

#[derive(Deserialize)]
#[serde(bound = "'de: 'a")]
pub(super) struct Page<'a> {
    pub(super) tasks: Vec<Task<'a>>,
}

#[derive(Deserialize)]
pub(super) struct Task<'a> {
    pub(super) id: &'a str,
    pub(super) status: Status,
    #[serde(default)]
    pub(super) artifacts: Vec<Content<'a>>,
}

#[derive(Deserialize)]
pub(super) struct Status {
    pub(super) state: State,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
pub(super) enum State {
    #[serde(rename = "TASK_STATE_SUBMITTED")]
    Submitted,
    #[serde(rename = "TASK_STATE_WORKING")]
    Working,
    #[serde(rename = "TASK_STATE_INPUT_REQUIRED")]
    InputRequired,
    #[serde(rename = "TASK_STATE_COMPLETED", alias = "completed")]
    Completed,
    #[serde(rename = "TASK_STATE_CANCELED")]
    Canceled,
    #[serde(rename = "TASK_STATE_FAILED")]
    Failed,
}

/// A message or an artifact.
#[derive(Deserialize)]
#[serde(bound = "'de: 'a")]
pub(super) struct Content<'a> {
    #[serde(default)]
    parts: Vec<Part<'a>>,
}

#[derive(Deserialize)]
struct Part<'a> {
    text: &'a str,
}

impl<'a> Content<'a> {
    pub(super) fn of(text: &'a str) -> Self {
        Self { parts: vec![Part { text }] }
    }

    pub(super) fn texts(&self) -> impl Iterator<Item = &'a str> {
        self.parts.iter().map(|part| part.text)
    }
}
