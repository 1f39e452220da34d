//! The operations on one task that exists.

use a2a_types::{Error, Response, Task, Version, header};

use super::{Answer, Call, Handler, turn_end};
use crate::runtime::{Notes, Until};
use crate::store::{Record, TaskKey};

impl Handler {
    pub(super) async fn get(
        &self,
        call: &mut Call,
        key: TaskKey,
        history_length: Option<i32>,
    ) -> Result<Answer, Error> {
        let task = self.read(call, &key).await?.into_task();
        Ok(trimmed(task, call.history_length(history_length)))
    }

    pub(super) async fn cancel(&self, call: &mut Call, key: TaskKey) -> Result<Answer, Error> {
        self.settle_version(call, &key).await?;
        let task = self.0.runtime.cancel(key, call.version == Version::V1_0).await?;
        Ok(trimmed(task, call.history_length(None)))
    }

    pub(super) async fn subscribe(&self, call: &mut Call, key: TaskKey) -> Result<Answer, Error> {
        self.settle_version(call, &key).await?;
        let from = call.header(header::LAST_EVENT_ID);
        let from = from.and_then(|id| str::from_utf8(id).ok()?.parse().ok());
        let until = if call.version == Version::V1_0 { Until::End } else { turn_end(call.version) };
        Ok(Answer::Stream(self.0.runtime.subscribe(&key, from).await?.until(until)))
    }

    /// A visible record. If it is from 0.1 and the caller's version is a guess, so is the caller.
    async fn read(&self, call: &mut Call, key: &TaskKey) -> Result<Record, Error> {
        let record = self.0.runtime.store.read(key, 0).await?.filter(|record| record.head.visible);
        let record = record.ok_or_else(|| Error::task_not_found(&key.id))?;
        if call.version_is_guess && Notes::read(&record.notes)?.origin == Version::V0_1 {
            call.version = Version::V0_1;
        }
        Ok(record)
    }

    async fn settle_version(&self, call: &mut Call, key: &TaskKey) -> Result<(), Error> {
        if call.version_is_guess { self.read(call, key).await.map(drop) } else { Ok(()) }
    }
}

fn trimmed(mut task: Task, history_length: Option<usize>) -> Answer {
    task.trim_history(history_length.unwrap_or(usize::MAX));
    Answer::One(Response::Task(task))
}
