//! What the tests share.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use a2a::client::Error;
use a2a::prelude::*;
use a2a::server::store::*;
use a2a::server::{ServerBuilder, Store};
use a2a::types::{SendMessageRequest, TaskId};
use a2a_testbed::{Script, card};
use tokio::net::TcpListener;
use xtask::process::Served;

pub(crate) const TESTBED: &str = env!("CARGO_BIN_EXE_a2a-testbed");

/// A testbed process, started after the shell commands that set its limits.
pub(crate) fn confined(limits: &str, arguments: &[&str]) -> Served {
    let mut command = std::process::Command::new("sh");
    command.args(["-c", &format!("{limits} && exec \"$@\""), "sh", TESTBED]).args(arguments);
    Served::start(command.stderr(std::process::Stdio::null())).unwrap()
}

pub(crate) fn builder(agent: impl Agent) -> ServerBuilder {
    Server::builder(card(), agent, MemoryStore::new())
}

pub(crate) fn connect(server: &Server) -> Client {
    a2a::test::connect(server, Client::builder())
}

pub(crate) fn testbed() -> Client {
    a2a::test::client(Script)
}

/// Serves on loopback, and returns the URL.
pub(crate) async fn listen(server: &Server) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(server.clone().serve_on(listener));
    url
}

/// Sends a message without waiting, and returns its task's id.
pub(crate) async fn start(client: &Client, message: impl Into<Message>) -> TaskId {
    let reply = client.send(SendMessageRequest::new(message).return_immediately()).await.unwrap();
    reply.task().unwrap().id.clone()
}

pub(crate) async fn task_of(client: &Client, message: impl Into<SendMessageRequest>) -> Task {
    client.send(message).await.unwrap().task().expect("a task").clone()
}

pub(crate) async fn drain(run: &mut Run) -> Vec<Event> {
    let mut events = Vec::new();
    while let Some(event) = run.next().await {
        events.push(event.unwrap());
    }
    events
}

/// Reads events until the task is in `state`.
pub(crate) async fn reach(run: &mut Run, state: TaskState) -> TaskId {
    while run.next().await.expect("the stream ended first").unwrap().state() != Some(state) {}
    run.task().unwrap().id.clone()
}

/// The text that a reader who prints each event would show.
pub(crate) fn streamed_text(events: &[Event]) -> String {
    let text = |event: &Event| match event {
        Event::Task(task) => task.artifacts.iter().map(Artifact::text).collect(),
        Event::Artifact(update) => update.artifact.text(),
        _ => String::new(),
    };
    events.iter().map(text).collect()
}

pub(crate) fn history(task: &Task) -> Vec<String> {
    task.history.iter().map(Message::text).collect()
}

pub(crate) fn refusal<T: std::fmt::Debug>(result: Result<T, Error>) -> a2a::types::Error {
    match result {
        Err(Error::Agent(error)) => error,
        other => panic!("expected the agent's error, got {other:?}"),
    }
}

/// Waits for something that has no signal of its own.
pub(crate) async fn eventually(mut holds: impl AsyncFnMut() -> bool) {
    for _ in 0..3000 {
        if holds().await {
            return;
        }
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    panic!("it never came to hold");
}

/// An agent that streams the numbers below the one in the message, a millisecond apart.
pub(crate) fn counter() -> impl Agent + Clone {
    agent_fn(async |turn: Turn| {
        let mut numbers = turn.artifact("numbers");
        for number in 0..turn.text().parse()? {
            tokio::time::sleep(Duration::from_millis(1)).await;
            numbers.append(format!("{} ", number as u32)).await?;
        }
        Ok(Outcome::done())
    })
}

pub(crate) fn counted(to: u32) -> String {
    (0..to).map(|number| format!("{number} ")).collect()
}

/// Counts how many of its guards are alive.
#[derive(Clone, Default)]
pub(crate) struct Gauge(Arc<AtomicUsize>);

pub(crate) struct Guard(Gauge);

impl Gauge {
    pub(crate) fn enter(&self) -> Guard {
        self.0.fetch_add(1, Ordering::SeqCst);
        Guard(self.clone())
    }

    pub(crate) fn get(&self) -> usize {
        self.0.load(Ordering::SeqCst)
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        self.0.0.fetch_sub(1, Ordering::SeqCst);
    }
}

/// What to do with a commit in place of applying it.
pub(crate) enum Fault {
    Refuse,
    /// Apply it, and report that the store could not be reached.
    LoseAnswer,
}

type Rule = dyn FnMut(&Commit) -> Option<Fault> + Send;

/// One replica's handle on a shared memory store, which can be made to fail.
#[derive(Clone)]
pub(crate) struct Faulty {
    store: Arc<MemoryStore>,
    rule: Arc<Mutex<Box<Rule>>>,
    cut_off: Arc<AtomicBool>,
}

impl Faulty {
    pub(crate) fn new() -> Self {
        Self::on(Arc::default())
    }

    fn on(store: Arc<MemoryStore>) -> Self {
        Self { store, rule: Arc::new(Mutex::new(Box::new(|_| None))), cut_off: Arc::default() }
    }

    /// Another replica's handle on the same store.
    pub(crate) fn replica(&self) -> Self {
        Self::on(self.store.clone())
    }

    pub(crate) fn rule(&self, rule: impl FnMut(&Commit) -> Option<Fault> + Send + 'static) {
        *self.rule.lock().unwrap() = Box::new(rule);
    }

    /// Makes this replica's calls hang, as if its process were frozen.
    pub(crate) fn cut_off(&self, cut_off: bool) {
        self.cut_off.store(cut_off, Ordering::SeqCst);
    }

    async fn reach(&self) -> &MemoryStore {
        while self.cut_off.load(Ordering::SeqCst) {
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
        &self.store
    }
}

impl Store for Faulty {
    async fn commit(&self, commit: &Commit) -> Result<u64, StoreError> {
        let fault = self.rule.lock().unwrap()(commit);
        match fault {
            None => self.reach().await.commit(commit).await,
            Some(Fault::Refuse) => Err(StoreError::Failed("disk full on db-host-7".into())),
            Some(Fault::LoseAnswer) => {
                self.store.commit(commit).await?;
                Err(StoreError::Unavailable("connection reset".into()))
            }
        }
    }

    async fn read(&self, key: &TaskKey, after: u64) -> Result<Option<Record>, StoreError> {
        self.reach().await.read(key, after).await
    }

    async fn list(&self, query: &Query) -> Result<Page, StoreError> {
        self.reach().await.list(query).await
    }

    async fn claimed(
        &self,
        scope: &Scope,
        key: Digest,
    ) -> Result<Option<(TaskId, Digest)>, StoreError> {
        self.reach().await.claimed(scope, key).await
    }

    async fn delete(
        &self,
        scope: &Scope,
        selection: &Selection,
    ) -> Result<Vec<TaskId>, StoreError> {
        self.reach().await.delete(scope, selection).await
    }

    async fn renew(&self, replica: ReplicaId, lease: Duration) -> Result<(), StoreError> {
        self.reach().await.renew(replica, lease).await
    }

    async fn overdue(&self, overdue: &Overdue) -> Result<Vec<(TaskKey, u64)>, StoreError> {
        self.reach().await.overdue(overdue).await
    }

    async fn watch(&self, wakeups: Wakeups) {
        loop {
            tokio::time::sleep(Duration::from_secs(1)).await;
            wakeups.followed().iter().for_each(|(key, _)| wakeups.wake(key));
        }
    }
}
