//! The background work: holding this replica's lease, recovering what others left, shutting down.

use std::sync::atomic::Ordering;
use std::sync::{Arc, Weak};
use std::time::Duration;

use a2a_types::{Fold, TaskState};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, timeout_at};

use super::drive::Start;
use super::launch::spawn;
use super::writer::Writer;
use super::{Runtime, Wakeups, rerun, shutting_down};
use crate::lock;
use crate::store::{Overdue, Record, StoreError, TaskKey, weight};

pub(super) const INTERRUPTED: &str =
    "The task was interrupted: the server that ran it stopped, or lost its lease or its store.";

/// How many tasks are recovered at once.
const SWEEP: usize = 256;

impl Runtime {
    /// Starts the workers, if they are not running yet and there is a tokio runtime for them.
    pub(crate) fn start(self: &Arc<Self>) {
        if self.workers.is_completed() || tokio::runtime::Handle::try_current().is_err() {
            return;
        }
        self.workers.call_once(|| {
            let (runtime, store) = (Arc::downgrade(self), self.store.clone());
            let wakeups = Wakeups { hub: Arc::downgrade(&self.hub), replica: self.replica };
            let (mut closed, period) = (self.closed.subscribe(), self.limits.lease / 3);
            spawn(async move {
                let workers = async {
                    tokio::join!(
                        every(period, &runtime, Self::renew),
                        every(period, &runtime, Self::sweep),
                        store.watch(wakeups),
                    )
                };
                tokio::select! {
                    biased;
                    _ = closed.wait_for(|closed| *closed) => {}
                    _ = workers => {}
                }
            });
        });
    }

    /// Makes sure that the lease is stored before anything is held under it.
    pub(super) async fn lease(self: &Arc<Self>) -> Result<(), StoreError> {
        self.leased.get_or_try_init(|| self.clone().renew()).await.copied()
    }

    async fn renew(self: Arc<Self>) -> Result<(), StoreError> {
        self.store.renew(self.replica, self.limits.lease).await
    }

    async fn sweep(self: Arc<Self>) -> Result<(), StoreError> {
        self.lease().await?;
        let orphans = std::mem::take(&mut *lock(&self.orphans));
        let mut orphans = orphans.into_iter();
        while let Some((key, attempt)) = orphans.next() {
            if let Err(error) = self.clone().recover(key.clone(), Reason::Orphan(attempt)).await {
                // It goes last, so that one that cannot be written does not hold up the others.
                lock(&self.orphans).extend(orphans.chain([(key, attempt)]));
                return Err(error);
            }
        }

        self.adopt_webhooks().await?;
        while !self.draining.load(Ordering::SeqCst) {
            let paused_before = self.tick() - self.limits.pause.as_micros() as i64;
            let overdue = Overdue { replica: self.replica, paused_before, limit: SWEEP };
            let tasks = self.store.overdue(&overdue).await?.into_iter();
            let recover = |(key, seq)| self.clone().recover(key, Reason::Overdue(seq));
            let results = tasks.map(recover).collect::<JoinSet<_>>().join_all().await;
            let more = results.len() == SWEEP;
            results.into_iter().collect::<Result<(), _>>()?;
            if !more {
                break;
            }
        }
        Ok(())
    }

    /// Cancels a task that was paused for too long, and fails or reruns one that was interrupted.
    async fn recover(self: Arc<Self>, key: TaskKey, reason: Reason) -> Result<(), StoreError> {
        let Some((record, events)) = self.open(&key).await? else { return Ok(()) };
        let mut writer = Writer::after(&self, events.feed(), &record)?;
        drop(events);
        let Some(live) = &writer.notes.live else { return Ok(()) };
        let unchanged = match reason {
            Reason::Overdue(seq) => record.seq == seq,
            Reason::Orphan(attempt) => live.started == attempt && !record.head.state.ends_turn(),
        };
        if !unchanged {
            return Ok(());
        }

        let result = if record.head.state.is_paused() {
            let reason = format!("The task was paused for more than {}.", span(self.limits.pause));
            writer
                .append(vec![writer.status(TaskState::Canceled, Some(reason.into()))], None)
                .await
                .map(drop)
        } else if live.attempt <= self.reruns && !live.partial {
            // Without room, it is left for a later sweep or another replica.
            let permit = self.permit().map_err(|error| StoreError::Unavailable(error.into()))?;
            tracing::warn!(task_id = ?key.id, "running an interrupted turn again");
            self.next_attempt(writer, record).await.map(|start| {
                spawn(async move {
                    start.run(Default::default()).await;
                    drop(permit);
                });
            })
        } else {
            tracing::warn!(task_id = ?key.id, "failing an interrupted turn");
            writer
                .append(vec![writer.status(TaskState::Failed, Some(INTERRUPTED.into()))], None)
                .await
                .map(drop)
        };
        // A conflict means that somebody else has seen to it.
        result.or_else(
            |error| if matches!(error, StoreError::Conflict) { Ok(()) } else { Err(error) },
        )
    }

    async fn next_attempt(&self, mut writer: Writer, record: Record) -> Result<Start, StoreError> {
        let live = writer.notes.live.get_or_insert_default();
        (live.attempt, live.started) = (live.attempt + 1, self.tick());
        let (mut events, leftovers) = rerun::rewind(&record.events, live);
        events.insert(0, writer.status(TaskState::Working, None));
        let log_bytes = record.events.iter().chain(&events).map(weight).sum();
        let mut fold = Fold::from(record.into_task());
        fold.extend(&*writer.append(events, None).await?);
        Ok(Start { leftovers, ..Start::new(writer.into(), fold.into_task(), log_bytes) })
    }

    /// Refuses new turns, waits for the running ones, interrupts those left, and ends all streams.
    pub(crate) async fn shutdown(&self) {
        let (limit, now) = (self.limits.shutdown, Instant::now());
        // The end of the time is kept for recording what had to be interrupted.
        let reserve = (limit / 4).min(Duration::from_secs(3));
        self.draining.store(true, Ordering::SeqCst);
        let _ = timeout_at(now + (limit - reserve), self.drained()).await;
        self.halted.store(true, Ordering::SeqCst);
        self.hub.all().iter().for_each(|feed| feed.wake_writer());
        let _ = timeout_at(now + (limit - reserve / 4), self.drained()).await;

        // What is still owed after this stays stored, for another replica or the next start.
        let flushed = async {
            while self.counters.webhook_backlog.get() > 0 || self.has_unread_news() {
                sleep(Duration::from_millis(10)).await;
            }
        };
        let _ =
            timeout_at((Instant::now() + reserve / 3).min(now + (limit - reserve / 4)), flushed)
                .await;
        self.deliveries.stop_all();
        self.closed.send_replace(true);
        self.hub.all().iter().for_each(|feed| feed.fault(shutting_down()));
        // With the lease given up, other replicas need not wait for it to run out.
        let _ = timeout_at(now + limit, self.store.renew(self.replica, Duration::ZERO)).await;
    }

    /// Whether a task has finished and its webhook's delivery has not.
    fn has_unread_news(&self) -> bool {
        let tasks: Vec<_> = lock(&self.deliveries.0).keys().map(|(key, _)| key.clone()).collect();
        tasks.iter().any(|key| self.hub.find(key).is_none_or(|feed| feed.is_finished()))
    }

    async fn drained(&self) {
        loop {
            let idle = self.idle.notified();
            if self.running.load(Ordering::SeqCst) == 0 {
                return;
            }
            idle.await;
        }
    }
}

/// Why a task is looked at, with what shows that nobody has touched it since.
enum Reason {
    /// The store listed it when its log ended at this number.
    Overdue(u64),
    /// This replica gave up the attempt that started at this time.
    Orphan(i64),
}

/// Runs `job` now and then, without keeping the runtime alive in between.
async fn every<F>(period: Duration, runtime: &Weak<Runtime>, job: impl Fn(Arc<Runtime>) -> F)
where
    F: Future<Output = Result<(), StoreError>>,
{
    while let Some(runtime) = runtime.upgrade() {
        let pause = sleep(period);
        if let Err(error) = job(runtime).await {
            tracing::warn!(%error, "cannot renew the lease or recover tasks; trying again soon");
        }
        pause.await;
    }
}

fn span(time: Duration) -> String {
    match time.as_secs() / 86_400 {
        0 | 1 => format!("{time:?}"),
        days => format!("{days} days"),
    }
}
