//! Runs turns and keeps their logs, the same way for one process or many.
//!
//! [`admit`] turns a message into a turn, [`drive`] runs it, and the agent's updates pass through
//! an [`outbox`] to a [`writer`], which commits them. Only then do they reach the task's [`feed`],
//! where each reader has a [`cursor`]. [`upkeep`] holds the lease and recovers what others left.

mod admit;
mod control;
mod cursor;
mod deliver;
mod drive;
mod feed;
mod hooks;
mod hub;
mod launch;
mod notes;
mod outbox;
mod rerun;
mod upkeep;
mod writer;

use std::sync::atomic::{AtomicBool, AtomicI64, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::UNIX_EPOCH;

use a2a_types::Error;
use tokio::sync::{Notify, OnceCell, watch};

pub(crate) use self::admit::Admission;
pub(crate) use self::cursor::Until;
pub use self::cursor::{Entry, EventStream};
pub(crate) use self::drive::TurnState;
use self::hooks::Deliveries;
pub(crate) use self::hooks::{Config, Courier};
#[cfg(feature = "webhooks")]
pub(crate) use self::hooks::{Failure, Letter};
use self::hub::Hub;
pub use self::hub::Wakeups;
pub(crate) use self::notes::{Input, Notes, messages};
use crate::extension::Installed;
use crate::stats::{Counters, Stats};
use crate::store::{DynStore, ReplicaId, Store, TaskKey};
use crate::telemetry::Metrics;
use crate::{Agent, AgentError, BoxFuture, Limits, Outcome, Turn};

type RunAgent = dyn Fn(Turn) -> BoxFuture<'static, Result<Outcome, AgentError>> + Send + Sync;

#[derive(Default)]
pub(crate) struct Settings {
    pub(crate) limits: Limits,
    pub(crate) reruns: u32,
    pub(crate) extensions: Installed,
    pub(crate) courier: Option<Arc<dyn Courier>>,
}

pub(crate) struct Runtime {
    agent: Box<RunAgent>,
    pub(crate) store: Arc<dyn DynStore>,
    pub(crate) limits: Limits,
    reruns: u32,
    pub(crate) extensions: Installed,
    courier: Option<Arc<dyn Courier>>,
    deliveries: Deliveries,
    pub(crate) counters: Counters,
    pub(crate) metrics: Metrics,
    replica: ReplicaId,
    hub: Arc<Hub>,
    /// The last time given out, in microseconds.
    clock: AtomicI64,
    running: AtomicUsize,
    idle: Notify,
    draining: AtomicBool,
    /// Set when a shutdown stops waiting for the running turns.
    halted: AtomicBool,
    /// True once a shutdown is complete. The workers end then, or when this is dropped.
    pub(crate) closed: watch::Sender<bool>,
    workers: std::sync::Once,
    leased: OnceCell<()>,
    /// Turns that this replica may hold in the store, but gave up when a write failed.
    orphans: Mutex<Vec<(TaskKey, i64)>>,
}

impl Runtime {
    pub(crate) fn new(
        agent: Arc<impl Agent>,
        store: impl Store,
        settings: Settings,
        metrics: Metrics,
    ) -> Self {
        let Settings { limits, reruns, extensions, courier } = settings;
        let store: Arc<dyn DynStore> = Arc::new(store);
        let (high, low) = uuid::Uuid::new_v4().as_u64_pair();
        Self {
            agent: Box::new(move |turn| {
                let agent = agent.clone();
                Box::pin(async move { agent.run(turn).await })
            }),
            hub: Arc::new(Hub::new(store.clone())),
            store,
            limits,
            reruns,
            extensions,
            courier,
            deliveries: Deliveries::default(),
            counters: Counters::default(),
            metrics,
            replica: (high ^ low) as i64,
            clock: AtomicI64::new(0),
            running: AtomicUsize::new(0),
            idle: Notify::new(),
            draining: AtomicBool::new(false),
            halted: AtomicBool::new(false),
            closed: watch::Sender::new(false),
            workers: std::sync::Once::new(),
            leased: OnceCell::new(),
            orphans: Mutex::default(),
        }
    }

    /// The time in microseconds, and never the same twice, so that it also gives an order.
    fn tick(&self) -> i64 {
        let now = UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as i64;
        let next = |last: i64| now.max(last + 1);
        let update =
            self.clock.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |t| Some(next(t)));
        next(update.unwrap_or_else(|last| last))
    }

    pub(crate) fn stats(&self) -> Stats {
        Stats {
            running_turns: self.running.load(Ordering::Relaxed) as u64,
            open_streams: self.counters.open_streams.get(),
            webhooks_active: crate::lock(&self.deliveries.0).len() as u64,
            webhook_backlog: self.counters.webhook_backlog.get(),
            webhooks_delivered: self.counters.webhooks_delivered.load(Ordering::Relaxed),
            webhooks_given_up: self.counters.webhooks_given_up.load(Ordering::Relaxed),
        }
    }

    /// Leave to run one turn.
    fn permit(self: &Arc<Self>) -> Result<Permit, Error> {
        // Counting first means that a shutdown either sees this turn or is seen by it.
        let others = self.running.fetch_add(1, Ordering::SeqCst);
        let (permit, limit) = (Permit(self.clone()), self.limits.running_turns);
        if self.draining.load(Ordering::SeqCst) {
            Err(shutting_down())
        } else if others >= limit {
            Err(Error::unavailable(format!("the limit of {limit} running turns is reached")))
        } else {
            Ok(permit)
        }
    }
}

fn shutting_down() -> Error {
    Error::unavailable("the server is shutting down")
}

struct Permit(Arc<Runtime>);

impl Drop for Permit {
    fn drop(&mut self) {
        let last = self.0.running.fetch_sub(1, Ordering::SeqCst) == 1;
        if last && self.0.draining.load(Ordering::SeqCst) {
            self.0.idle.notify_waiters();
        }
    }
}
