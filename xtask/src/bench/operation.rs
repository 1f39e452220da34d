//! What a caller does, and what it demands of each reply.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use futures_util::future::try_join_all;

use super::connection::{Connection, Events};
use super::inbox::Inbox;
use super::servers::Replicas;
use super::wire::{Call, Event, State, Task, Wire, message_id};

pub(super) const MIB: usize = 1 << 20;
pub(super) const PAGE_SIZE: usize = 50;
const CONTEXT: &str = "00000000-0000-4000-8000-c00000000000";
const TEXT: &str = "hello";
const CHUNK: &str = "0123456789abcdef0123456789abcdef";

#[derive(Clone)]
pub(super) enum Operation {
    /// Sends a text that comes back as a direct message.
    Message(String),
    /// Sends a text that comes back as a finished task's artifact.
    Task(String),
    /// The same, in a message with several parts, so many times over, and metadata.
    Rich(usize),
    /// Gets one of the stored tasks.
    Get,
    /// Lists the first page of the stored tasks.
    List,
    /// Streams chunks, each of which counts as an operation.
    Stream { count: u64, yields: bool },
    /// Opens a stream that stays idle.
    Hold,
    /// From sending a follow-up to one replica until a subscriber on the other sees it working.
    EventAcross,
    /// From sending a cancel to one replica until the turn's own stream on the other reports it.
    CancelAcross,
    /// Runs a task in the one conversation that all callers share, and that only grows.
    InConversation,
    /// Streams one task's chunks to each subscriber, 20 ms apart if `paced` and else in a burst.
    FanOut { subscribers: u64, chunks: u64, paced: bool },
    /// Runs a task of this many chunks with a webhook. Each request to it counts as an operation.
    Webhook(u64),
    /// From a send until its webhook has had both of the task's events, commits included.
    WebhookDelay,
    /// Leaves a webhook whose receiver refuses every connection.
    DeadWebhook,
}

impl Operation {
    pub(super) fn message(padding: usize) -> Self {
        Self::Message(format!("msg:{TEXT}{}", "x".repeat(padding)))
    }

    pub(super) fn task(padding: usize) -> Self {
        Self::Task(format!("{TEXT}{}", "x".repeat(padding)))
    }

    /// How many operations one request counts as. A text counts once for each MiB.
    pub(super) fn units(&self) -> u64 {
        match self {
            Self::Message(text) | Self::Task(text) => (text.len() / MIB).max(1) as u64,
            Self::Rich(times) => *times as u64,
            Self::Stream { count, .. } => *count,
            Self::FanOut { subscribers, chunks, .. } => subscribers * chunks,
            Self::Webhook(chunks) => chunks + 3,
            _ => 1,
        }
    }

    pub(super) fn replicas(&self) -> usize {
        if matches!(self, Self::EventAcross | Self::CancelAcross) { 2 } else { 1 }
    }
}

/// One user of a server, with a connection to each replica.
pub(super) struct Caller<'a> {
    replicas: &'a Replicas,
    connections: Vec<Connection>,
    /// The ids of the tasks that it has run to their end.
    pub(super) finished: Vec<String>,
    /// Its idle streams, which close when it is dropped.
    held: Vec<(Connection, Events)>,
    /// Connections for subscribers, opened before the round so that this is not what is measured.
    idle: Vec<Connection>,
    inbox: Option<Inbox>,
}

impl<'a> Caller<'a> {
    pub(super) async fn connect(
        replicas: &'a Replicas,
        wire: Wire,
        operation: &Operation,
    ) -> Result<Self> {
        let (mut connections, mut idle) = (Vec::new(), Vec::new());
        if let Operation::FanOut { subscribers, .. } = operation {
            for _ in 0..*subscribers {
                // A call shows that the server has accepted it, so that its backlog never fills.
                let mut connection = Connection::open(&replicas.served[0], wire).await?;
                finish(&mut connection, Call::Send(TEXT), TEXT).await?;
                idle.push(connection);
            }
        }
        for served in &replicas.served {
            connections.push(Connection::open(served, wire).await?);
        }
        Ok(Self {
            replicas,
            connections,
            finished: Vec::new(),
            held: Vec::new(),
            idle,
            inbox: None,
        })
    }

    /// Does the operation once and returns how long it took.
    pub(super) async fn run(
        &mut self,
        operation: &Operation,
        stored: Option<&str>,
    ) -> Result<Duration> {
        let (here, others) = self.connections.split_first_mut().context("no replica")?;
        let there = others.first_mut();
        let (wire, start) = (here.wire, Instant::now());
        match operation {
            Operation::Message(text) => {
                let reply = here.call(Call::Send(text)).await?;
                let Event::Message(reply) = wire.event(&reply)? else {
                    bail!("the reply is not a message");
                };
                ensure!(reply.texts().eq([text.as_str()]), "the message has the wrong text");
            }
            Operation::Task(text) => {
                self.finished.push(finish(here, Call::Send(text), text).await?)
            }
            Operation::Rich(times) => {
                self.finished.push(finish(here, Call::SendRich(TEXT, *times), TEXT).await?)
            }
            Operation::Get => {
                let id = stored.context("no stored task")?;
                let reply = here.call(Call::Get(id)).await?;
                let task = wire.task(&reply)?;
                ensure!(task.id == id, "got another task");
                check_finished(&task, TEXT)?;
            }
            Operation::List => {
                let reply = here.call(Call::List { page_size: PAGE_SIZE }).await?;
                let tasks = wire.page(&reply)?.tasks;
                ensure!(tasks.len() == PAGE_SIZE, "the page holds {} tasks", tasks.len());
                tasks.iter().try_for_each(|task| check_state(task, State::Completed))?;
            }
            Operation::Stream { count, yields } => stream(here, *count, *yields).await?,
            Operation::Hold => {
                let mut connection = Connection::open(&self.replicas.served[0], wire).await?;
                let (_, events) = hold(&mut connection).await?;
                self.held.push((connection, events));
            }
            Operation::InConversation => {
                drop(finish(here, Call::SendIn { context: CONTEXT, text: TEXT }, TEXT).await?)
            }
            Operation::FanOut { chunks, paced, .. } => {
                return fan_out(here, &mut self.idle, *chunks, *paced).await;
            }
            Operation::Webhook(chunks) => {
                let inbox = inbox(&mut self.inbox).await?;
                complete(
                    here,
                    Call::SendHooked { url: &inbox.url, text: &format!("stream:{chunks}") },
                )
                .await?;
                ensure!(
                    inbox.until_completed().await? == operation.units(),
                    "an event was lost or repeated"
                );
            }
            Operation::WebhookDelay => {
                let inbox = inbox(&mut self.inbox).await?;
                let start = Instant::now();
                let send =
                    complete(here, Call::SendHooked { url: &inbox.url, text: "msg:hello" }).await;
                inbox.until_completed().await?;
                return send.map(|_| start.elapsed());
            }
            Operation::DeadWebhook => {
                let url =
                    format!("http://127.0.0.1:{}/{}", self.replicas.closed_port, message_id());
                finish(here, Call::SendHooked { url: &url, text: TEXT }, TEXT).await?;
            }
            Operation::EventAcross => {
                return event_across(here, there.context("one replica")?).await;
            }
            Operation::CancelAcross => {
                return cancel_across(here, there.context("one replica")?).await;
            }
        }
        Ok(start.elapsed())
    }
}

/// Sends a message whose text must come back as an artifact, and returns the task's id.
async fn finish(connection: &mut Connection, call: Call<'_>, text: &str) -> Result<String> {
    let reply = connection.call(call).await?;
    let task = sent_task(connection.wire, &reply)?;
    check_finished(&task, text)?;
    Ok(task.id.into())
}

/// Sends a message whose task must complete, and whose events are checked where they arrive.
async fn complete(connection: &mut Connection, call: Call<'_>) -> Result<()> {
    let reply = connection.call(call).await?;
    check_state(&sent_task(connection.wire, &reply)?, State::Completed)
}

fn sent_task(wire: Wire, reply: &[u8]) -> Result<Task<'_>> {
    let Event::Task(task) = wire.event(reply)? else { bail!("the reply is not a task") };
    Ok(task)
}

fn check_finished(task: &Task, text: &str) -> Result<()> {
    check_state(task, State::Completed)?;
    let texts = task.artifacts.iter().flat_map(|artifact| artifact.texts());
    ensure!(texts.eq([text]), "the task has the wrong artifact");
    Ok(())
}

fn check_state(task: &Task, wanted: State) -> Result<()> {
    let state = task.status.state;
    ensure!(state == wanted, "the task is {state:?}, not {wanted:?}");
    Ok(())
}

async fn stream(connection: &mut Connection, count: u64, yields: bool) -> Result<()> {
    let text = format!("{}:{count}", if yields { "ystream" } else { "stream" });
    let mut events = connection.stream(Call::Stream(&text)).await?;
    events.task_in(State::Working).await?;
    hear(events, count, CHUNK).await.map(drop)
}

/// Reads a stream to its task's completion, before which it must have `count` times this chunk.
/// Returns when the first came.
async fn hear(mut events: Events, count: u64, chunk: &str) -> Result<Instant> {
    let (mut seen, mut first, mut last) = (0, None, None);
    let progress = |seen| format!("after {seen} of {count} chunks");
    while let Some(event) = events.next().await.with_context(|| progress(seen))? {
        last = event.state();
        let Event::ArtifactUpdate { artifact } = event else { continue };
        // An empty part may close the artifact.
        for text in artifact.texts().filter(|text| !text.is_empty()) {
            ensure!(text == chunk, "a wrong chunk came {}", progress(seen));
            seen += 1;
            first.get_or_insert_with(Instant::now);
        }
    }
    ensure!(seen == count, "the stream ended {}", progress(seen));
    ensure!(last == Some(State::Completed), "the stream did not end with completion");
    first.context("no chunk")
}

async fn inbox(slot: &mut Option<Inbox>) -> Result<&mut Inbox> {
    if slot.is_none() {
        *slot = Some(Inbox::open().await?);
    }
    slot.as_mut().context("no receiver")
}

/// Returns how long after the send every subscriber had its first chunk.
async fn fan_out(
    here: &mut Connection,
    idle: &mut [Connection],
    count: u64,
    paced: bool,
) -> Result<Duration> {
    let reply = here.call(Call::Send("ask")).await?;
    let task = sent_task(here.wire, &reply)?.id;
    let subscribe = async |connection: &mut Connection| {
        let mut events = connection.stream(Call::Subscribe(task)).await?;
        events.task_in(State::InputRequired).await.map(|_| events)
    };
    let subscribers = try_join_all(idle.iter_mut().map(&subscribe)).await?;
    let (text, chunk) = match paced {
        true => (format!("pace:{count}:20:32"), "x".repeat(32)),
        false => (format!("stream:{count}"), CHUNK.into()),
    };
    let heard = try_join_all(subscribers.into_iter().map(|events| hear(events, count, &chunk)));
    let start = Instant::now();
    let ((), firsts) =
        tokio::try_join!(complete(here, Call::FollowUp { task, text: &text }), heard)?;
    Ok(firsts.into_iter().max().context("no subscriber")? - start)
}

async fn hold(connection: &mut Connection) -> Result<(String, Events)> {
    let mut events = connection.stream(Call::Stream("hold")).await?;
    Ok((events.task_in(State::Working).await?, events))
}

async fn event_across(here: &mut Connection, there: &mut Connection) -> Result<Duration> {
    let reply = here.call(Call::Send("ask")).await?;
    let task = sent_task(here.wire, &reply)?.id;
    let mut events = there.stream(Call::Subscribe(task)).await?;
    events.task_in(State::InputRequired).await?;
    let answer = finish(here, Call::FollowUp { task, text: TEXT }, TEXT);
    time_until(events, State::Working, answer).await
}

async fn cancel_across(here: &mut Connection, there: &mut Connection) -> Result<Duration> {
    let (task, events) = hold(here).await?;
    let cancel = async {
        let reply = there.call(Call::Cancel(&task)).await?;
        check_state(&there.wire.task(&reply)?, State::Canceled)
    };
    time_until(events, State::Canceled, cancel).await
}

/// How long after `cause` begins the stream reports `state`.
async fn time_until<T>(
    mut events: Events,
    state: State,
    cause: impl Future<Output = Result<T>>,
) -> Result<Duration> {
    let start = Instant::now();
    let heard = async { events.until(state).await.map(|()| start.elapsed()) };
    let (_, delay) = tokio::try_join!(cause, heard)?;
    events.end().await?;
    Ok(delay)
}
