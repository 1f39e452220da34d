//! A task's webhooks: adding, reading and deleting them, and keeping a delivery running for each.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use a2a_types::{Error, ErrorKind, Json, Version, Webhook};
use bytes::Bytes;
use serde::{Deserialize, Serialize};
use tokio::task::JoinHandle;

use super::Runtime;
use super::deliver::Delivery;
use super::launch::{spawn, uninterrupted};
use crate::store::{Hook, HookChange, StoreError, TaskKey};
use crate::{BoxFuture, lock};

/// A [`Hook`]'s `config`, and so a stored format.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Config {
    /// With its id.
    pub(crate) webhook: Webhook,
    /// The version that registered it, whose bodies it gets.
    pub(crate) version: Version,
    /// The `traceparent` of the call that registered it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) trace: Option<String>,
}

/// What makes the HTTP requests.
pub(crate) trait Courier: Send + Sync {
    /// Refuses a webhook that could never be posted to.
    fn check(&self, webhook: &Webhook) -> Result<(), Error>;
    /// Waits until one more request may be in flight, for as long as the result is held.
    fn turn<'a>(
        &'a self,
        webhook: &'a Webhook,
        failing: bool,
    ) -> BoxFuture<'a, Box<dyn Send + Sync>>;
    fn post<'a>(&'a self, letter: Letter<'a>) -> BoxFuture<'a, Result<(), Failure>>;
    /// The public keys that check its signatures.
    fn jwks(&self) -> Option<Json>;
}

#[cfg_attr(not(feature = "webhooks"), allow(dead_code))]
pub(crate) struct Letter<'a> {
    pub(crate) config: &'a Config,
    /// The same for each attempt.
    pub(crate) id: &'a str,
    pub(crate) body: Bytes,
}

pub(crate) struct Failure {
    pub(crate) reason: String,
    pub(crate) retry_after: Duration,
    /// Whether trying again is pointless.
    pub(crate) is_final: bool,
}

/// The deliveries that run here, by task and webhook, with their hooks' serials.
#[derive(Default)]
pub(super) struct Deliveries(pub(super) Mutex<HashMap<(TaskKey, String), Running>>);

type Running = (i64, JoinHandle<()>);

impl Deliveries {
    pub(super) fn stop_all(&self) {
        let running = std::mem::take(&mut *lock(&self.0));
        running.values().for_each(|(_, delivery)| delivery.abort());
    }
}

impl Drop for Deliveries {
    fn drop(&mut self) {
        self.stop_all();
    }
}

fn config(hook: &Hook) -> Result<Config, StoreError> {
    hook.config.parse().map_err(|_| StoreError::Failed("a stored webhook cannot be read".into()))
}

impl Runtime {
    /// Without the feature there is none, and the compiler can then leave out what would use it.
    pub(crate) fn courier(&self) -> Option<&Arc<dyn Courier>> {
        self.courier.as_ref().filter(|_| cfg!(feature = "webhooks"))
    }

    /// Adds a webhook, which is owed the events that come after this.
    pub(crate) async fn add_webhook(
        self: &Arc<Self>,
        key: TaskKey,
        config: Config,
    ) -> Result<(), Error> {
        let runtime = self.clone();
        uninterrupted(async move {
            runtime.lease().await?;
            let record =
                runtime.store.read(&key, u64::MAX - 1).await?.filter(|record| record.head.visible);
            let record = record.ok_or_else(|| Error::task_not_found(&key.id))?;
            runtime.put_webhook(&key, &config, record.seq, record.head.state.is_terminal()).await
        })
        .await
    }

    pub(super) async fn put_webhook(
        self: &Arc<Self>,
        key: &TaskKey,
        config: &Config,
        cursor: u64,
        done: bool,
    ) -> Result<(), Error> {
        let (id, limit) =
            (config.webhook.id.clone().unwrap_or_default(), self.limits.webhooks_per_task);
        let config = Json::new(config).expect("webhooks always encode");
        let hook = Hook {
            id,
            config,
            serial: self.tick(),
            holder: self.replica,
            cursor,
            failing_since: 0,
            done,
        };
        let stored =
            self.store.change_hook(key, &HookChange::Put { hook: hook.clone(), limit }).await;
        // If the write may have landed, a delivery finds out, and otherwise ends by itself.
        let Some(stored) = stored.inspect_err(|_| self.deliver(key.clone(), hook))? else {
            let message = format!("the task is at the limit of {limit} webhooks");
            return Err(Error::new(ErrorKind::InvalidParams, message));
        };
        self.deliver(key.clone(), stored);
        Ok(())
    }

    /// A visible task's webhooks, in the order of their ids.
    pub(crate) async fn webhooks(&self, key: &TaskKey) -> Result<Vec<Webhook>, Error> {
        let record = self.store.read(key, u64::MAX - 1).await?;
        record
            .filter(|record| record.head.visible)
            .ok_or_else(|| Error::task_not_found(&key.id))?;
        let mut hooks = self.store.hooks(key).await?;
        hooks.sort_unstable_by(|a, b| a.id.cmp(&b.id));
        hooks
            .iter()
            .map(|hook| Ok(Webhook { task_id: Some(key.id.clone()), ..config(hook)?.webhook }))
            .collect()
    }

    pub(crate) async fn delete_webhook(&self, key: TaskKey, id: String) -> Result<(), Error> {
        self.webhooks(&key).await?;
        self.store.change_hook(&key, &HookChange::Delete(id.clone())).await?;
        let running = lock(&self.deliveries.0).remove(&(key, id));
        if let Some((_, delivery)) = running {
            delivery.abort();
            let _ = delivery.await;
        }
        Ok(())
    }

    /// Takes over the webhooks of replicas whose leases have ended.
    pub(super) async fn adopt_webhooks(self: &Arc<Self>) -> Result<(), StoreError> {
        const ROUND: usize = 1000;
        while self.courier().is_some() {
            let adopted = self.store.adopt_hooks(self.replica, ROUND).await?;
            let more = adopted.len() == ROUND;
            adopted.into_iter().for_each(|(key, hook)| self.deliver(key, hook));
            if !more {
                break;
            }
        }
        Ok(())
    }

    fn deliver(self: &Arc<Self>, key: TaskKey, hook: Hook) {
        let (Some(courier), Ok(config), false) =
            (self.courier().cloned(), config(&hook), hook.done)
        else {
            return;
        };
        let (name, serial, runtime) =
            ((key.clone(), hook.id.clone()), hook.serial, Arc::downgrade(self));
        let delivery = Delivery {
            runtime: runtime.clone(),
            store: self.store.clone(),
            courier,
            key,
            hook,
            config,
        };
        // Locked until it is listed, so that a quick one cannot end before that. An earlier one of
        // the same name finds that it has been replaced, and ends.
        let mut running = lock(&self.deliveries.0);
        let own = name.clone();
        let task = spawn(async move {
            delivery.run().await;
            if let Some(runtime) = runtime.upgrade() {
                let mut running = lock(&runtime.deliveries.0);
                if running.get(&own).is_some_and(|(listed, _)| *listed == serial) {
                    running.remove(&own);
                }
            }
        });
        running.insert(name, (serial, task));
    }
}
