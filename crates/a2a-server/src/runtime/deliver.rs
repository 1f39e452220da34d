//! Delivers one webhook: a cursor that posts each event in order, and waits out its receiver.

use std::sync::atomic::Ordering;
use std::sync::{Arc, Weak};
use std::time::Duration;

use a2a_types::dialect::Dialect;
use a2a_types::{Response, Version};
use bytes::Bytes;
use tokio::time::{Instant, sleep, timeout};

use super::feed::Feed;
use super::hooks::{Config, Courier, Letter};
use super::{EventStream, Runtime, Until};
use crate::store::{DynStore, Hook, HookChange, StoreError, TaskKey, digest};

/// Progress is stored at least this often. After a crash, up to so many events are posted again.
const SAVE_EVERY: u64 = 32;

/// After a whole task of this many bytes, the next waits a second, unless the turn ends first. So
/// the bytes grow with the task's duration, not with the square of its chunks.
const BYTES_PER_SECOND: f64 = 20_000.0;

pub(super) struct Delivery {
    /// Weak, so that a webhook which waits does not keep its server alive.
    pub(super) runtime: Weak<Runtime>,
    pub(super) store: Arc<dyn DynStore>,
    pub(super) courier: Arc<dyn Courier>,
    pub(super) key: TaskKey,
    pub(super) hook: Hook,
    pub(super) config: Config,
}

/// Why a delivery stops short.
enum Stop {
    /// The webhook was deleted, replaced or taken over, or its server has gone.
    Gone,
    GaveUp,
    Store(StoreError),
}

impl From<StoreError> for Stop {
    fn from(error: StoreError) -> Self {
        Self::Store(error)
    }
}

impl Delivery {
    pub(super) async fn run(mut self) {
        loop {
            let result = if self.hook.done { self.save().await } else { self.follow().await };
            match result {
                Ok(()) | Err(Stop::Gone) => return,
                Err(Stop::GaveUp) => self.hook.done = true,
                Err(Stop::Store(error)) => {
                    tracing::debug!(%error, "a webhook waits for the store");
                    sleep(Duration::from_secs(1)).await;
                }
            }
        }
    }

    fn runtime(&self) -> Result<Arc<Runtime>, Stop> {
        self.runtime.upgrade().ok_or(Stop::Gone)
    }

    async fn follow(&mut self) -> Result<(), Stop> {
        let feed = self.runtime()?.open(&self.key).await?.ok_or(Stop::Gone)?.1.feed().clone();
        while !self.hook.done {
            // A stream is held only to wait on, so a receiver that is down pins no events here.
            let mut news = EventStream::new(feed.clone());
            if !feed.is_finished() && feed.following().is_some_and(|seq| seq <= self.hook.cursor) {
                news.next().await;
            }
            drop(news);
            let finished = match self.config.version {
                Version::V1_0 => self.post_events().await?,
                older => self.post_task(&feed, older.into()).await?,
            };
            self.hook.done = finished;
            self.save().await?;
        }
        Ok(())
    }

    /// Posts each event that is owed, and says whether the task has finished.
    async fn post_events(&mut self) -> Result<bool, Stop> {
        let record = self.store.read(&self.key, self.hook.cursor).await?.ok_or(Stop::Gone)?;
        let first = record.seq + 1 - record.events.len() as u64;
        for (seq, event) in (first..).zip(record.events) {
            self.post(seq, serde_json::to_vec(&event).expect("events always encode").into())
                .await?;
            if seq % SAVE_EVERY == 0 {
                self.save().await?;
            }
        }
        Ok(record.head.state.is_terminal())
    }

    /// Posts the task as it is now, and says whether it has finished.
    async fn post_task(&mut self, feed: &Arc<Feed>, dialect: Dialect) -> Result<bool, Stop> {
        let (task, seq) = feed.snapshot();
        let state = task.state();
        if seq <= self.hook.cursor {
            self.check().await?;
            return Ok(state.is_terminal());
        }
        let body = serde_json::to_vec(&dialect.response(&Response::Task(task)))
            .expect("tasks always encode");
        let pause = Duration::from_secs_f64(body.len() as f64 / BYTES_PER_SECOND)
            .max(Duration::from_millis(100));
        self.post(seq, body.into()).await?;

        let mut turn = EventStream::new(feed.clone()).until(Until::Pause);
        if !feed.state().ends_turn() {
            let _ = timeout(pause, async { while let Some(Ok(_)) = turn.next().await {} }).await;
        }
        Ok(state.is_terminal())
    }

    /// Posts one body until it is taken, and moves the cursor to `seq`.
    async fn post(&mut self, seq: u64, body: Bytes) -> Result<(), Stop> {
        let TaskKey { scope, id: task } = &self.key;
        let names = [&*scope.tenant, &scope.owner, task, &self.hook.id].map(str::as_bytes);
        let id = format!("{:032x}-{seq}", u128::from_be_bytes(digest(names)));
        let _behind = self.runtime()?.counters.webhook_backlog.clone();
        for attempt in 0.. {
            // The turn comes first, so that a delete during the wait for it is seen.
            let turn = self.courier.turn(&self.config.webhook, self.hook.failing_since > 0).await;
            self.check().await?;
            let result = self
                .courier
                .post(Letter { config: &self.config, id: &id, body: body.clone() })
                .await;
            drop(turn);
            let Err(failure) = result else { break };

            let (runtime, began) = (self.runtime()?, Instant::now());
            let (now, patience) = (runtime.tick(), runtime.limits.webhook_patience);
            let since = if self.hook.failing_since == 0 { now } else { self.hook.failing_since };
            let left = patience.saturating_sub(Duration::from_micros((now - since).max(0) as u64));
            if left.is_zero() || failure.is_final {
                let (task_id, reason) = (&self.key.id, failure.reason);
                tracing::warn!(?task_id, webhook = ?self.hook.id, %reason, "giving up on a webhook");
                runtime.counters.webhooks_given_up.fetch_add(1, Ordering::Relaxed);
                return Err(Stop::GaveUp);
            }
            tracing::debug!(task_id = ?self.key.id, reason = %failure.reason, "a webhook failed; trying again");
            drop(runtime);
            if std::mem::replace(&mut self.hook.failing_since, since) == 0 {
                self.save().await?;
            }
            tokio::time::sleep_until(began + backoff(attempt).max(failure.retry_after).min(left))
                .await;
        }
        self.runtime()?.counters.webhooks_delivered.fetch_add(1, Ordering::Relaxed);
        (self.hook.cursor, self.hook.failing_since) = (seq, 0);
        Ok(())
    }

    /// Stops unless the webhook is still stored, and still this replica's to deliver.
    async fn check(&self) -> Result<(), Stop> {
        let Hook { id, serial, holder, .. } = &self.hook;
        let hooks = self.store.hooks(&self.key).await?;
        hooks
            .iter()
            .any(|hook| (&hook.id, &hook.serial, &hook.holder) == (id, serial, holder))
            .then_some(())
            .ok_or(Stop::Gone)
    }

    async fn save(&self) -> Result<(), Stop> {
        let saved =
            self.store.change_hook(&self.key, &HookChange::Advance(self.hook.clone())).await?;
        saved.map(drop).ok_or(Stop::Gone)
    }
}

/// From a second, doubling up to five minutes, and each time between half and all of that.
fn backoff(attempt: u32) -> Duration {
    let jitter = 0.5 + f64::from(uuid::Uuid::new_v4().as_bytes()[0]) / 512.0;
    Duration::from_secs(300.min(1 << attempt.min(9))).mul_f64(jitter)
}
