//! What a store does beside commits while its server runs: wake readers, compact and delete.

use std::collections::HashMap;
use std::time::Duration;

use a2a_server::store::{Digest, Wakeups};
use a2a_types::TaskId;
use futures_util::StreamExt;
use tokio::sync::Notify;

use crate::commit::{Counts, Notice, notify};
use crate::database::{Result, Value, timed, values};
use crate::hooks::NOTHING_OWED;
use crate::keys::{Phase, read_names, read_state};
use crate::{SqlStore, log, read};

/// How often followed tasks are compared with the database, in case a notification was lost.
const POLL: Duration = Duration::from_secs(1);

/// How many tasks one transaction deletes, or one round compacts.
const ROUND: usize = 256;

impl SqlStore {
    pub(crate) async fn run_upkeep(&self, wakeups: &Wakeups) {
        let lost = Notify::new();
        let listen = self.database.notifications().for_each(|payload| {
            match payload.and_then(|payload| serde_json::from_str::<Notice>(&payload).ok()) {
                Some((agent, writer, _))
                    if agent != self.keys.agent || writer == Some(wakeups.replica()) => {}
                Some((_, _, key)) => wakeups.wake(&key),
                None => lost.notify_one(),
            }
            std::future::ready(())
        });
        let poll = async {
            loop {
                let _ = tokio::time::timeout(POLL, lost.notified()).await;
                if let Err(error) = timed(self.poll(wakeups)).await {
                    tracing::debug!(%error, "cannot poll followed tasks");
                }
            }
        };
        let tidy = async {
            let soonest = self.retention.unwrap_or(Duration::MAX).min(self.compact_after);
            loop {
                tokio::time::sleep(
                    (soonest / 4).clamp(Duration::from_millis(50), Duration::from_secs(15)),
                )
                .await;
                if let Err(error) = self.tidy().await {
                    tracing::warn!(%error, "cannot compact or delete old tasks; trying again soon");
                }
            }
        };
        tokio::join!(listen, poll, tidy);
    }

    async fn poll(&self, wakeups: &Wakeups) -> Result<()> {
        let followed: Vec<_> = wakeups
            .followed()
            .into_iter()
            .map(|(key, seq)| (self.keys.task(&key), key, seq))
            .collect();
        let tasks: Vec<_> = followed.iter().map(|(task, ..)| values![task]).collect();
        let rows = self
            .database
            .reader()
            .for_rows("SELECT task, seq FROM a2a_tasks WHERE task IN ({rows})", &tasks)
            .await?;
        let stored = rows
            .iter()
            .map(|row| Ok((row.digest(0)?, row.int(1)? as u64)))
            .collect::<Result<HashMap<_, _>>>()?;
        let behind = followed.iter().filter(|(task, _, seq)| stored.get(task) != Some(seq));
        behind.for_each(|(_, key, _)| wakeups.wake(key));
        Ok(())
    }

    async fn tidy(&self) -> Result<()> {
        let now = self.database.reader().dialect().now;
        if let Some(age) = self.retention {
            let (finished, compact) = (Phase::Finished as i64, Phase::Compact as i64);
            let old = format!(
                "agent = $1 AND phase IN ({finished}, {compact}) AND updated < $2 AND {NOTHING_OWED}"
            );
            self.delete_where(&old, &values![&self.keys.agent, self.ago(age).await?], drop).await?;
        }
        for (table, key, grace) in
            [("a2a_claims", "claim", 0), ("a2a_leases", "replica", 86_400_000_000i64)]
        {
            let sql = format!(
                "DELETE FROM {table} WHERE {key} IN \
                 (SELECT {key} FROM {table} WHERE expires < (SELECT {now} - {grace}) LIMIT {ROUND}) RETURNING 1"
            );
            while timed(self.write(sql.clone(), &[])).await?.len() == ROUND {}
        }

        let phase = Phase::Finished as i64;
        let sql = format!(
            "SELECT task FROM a2a_tasks WHERE agent = $1 AND phase = {phase} AND updated < $2 AND {NOTHING_OWED} LIMIT {ROUND}"
        );
        let before = values![&self.keys.agent, self.ago(self.compact_after).await?];
        loop {
            let due = timed(self.database.reader().run(sql.clone(), &before)).await?;
            for row in &due {
                timed(self.compact(row.digest(0)?)).await?;
            }
            if due.len() < ROUND {
                return Ok(());
            }
        }
    }

    /// The database's time so long ago. One replica's wrong clock then deletes nothing early.
    async fn ago(&self, age: Duration) -> Result<i64> {
        let mut reader = self.database.reader();
        let rows = timed(reader.run(format!("SELECT {}", reader.dialect().now), &[])).await?;
        Ok(rows
            .first()
            .map_or(Ok(0), |row| row.int(0))?
            .saturating_sub(age.as_micros().try_into().unwrap_or(i64::MAX)))
    }

    async fn compact(&self, task: Digest) -> Result<()> {
        let Some(record) = read::record(&mut *self.database.reader(), task, 0).await? else {
            return Ok(());
        };
        let (seq, updated) = (record.seq, record.head.updated);
        let pieces = log::compacted(record.into_task());

        let mut transaction = self.database.begin().await?;
        let (from, to) = (Phase::Finished as i64, Phase::Compact as i64);
        let sql = format!(
            "UPDATE a2a_tasks SET phase = {to} WHERE task = $1 AND phase = {from} AND updated = $2 RETURNING 1"
        );
        if !transaction.run(sql, &values![&task, updated]).await?.is_empty() {
            transaction
                .run("DELETE FROM a2a_log WHERE task = $1 AND seq > 0".into(), &values![&task])
                .await?;
            let rows = pieces
                .each_ref()
                .map(|piece| values![&task, seq + piece.offset, piece.kind as i64, &piece.data]);
            transaction.for_rows("INSERT INTO a2a_log VALUES {rows}", &rows).await?;
        }
        transaction.commit().await
    }

    /// Deletes the tasks that meet a condition, some at a time, and gives their ids to `deleted`.
    pub(crate) async fn delete_where(
        &self,
        condition: &str,
        params: &[Value<'_>],
        mut deleted: impl FnMut(Vec<TaskId>),
    ) -> Result<()> {
        loop {
            let ids = timed(self.delete_some(condition, params)).await?;
            let more = ids.len() == ROUND;
            deleted(ids);
            if !more {
                return Ok(());
            }
        }
    }

    async fn delete_some(&self, condition: &str, params: &[Value<'_>]) -> Result<Vec<TaskId>> {
        let mut transaction = self.database.begin().await?;
        let sql = format!(
            "DELETE FROM a2a_tasks WHERE task IN (SELECT task FROM a2a_tasks WHERE {condition} LIMIT {ROUND}) \
             RETURNING task, scope, state, visible, names"
        );
        let rows = transaction.run(sql, params).await?;
        let (mut tasks, mut ids, mut followed, mut counts) =
            (vec![], vec![], vec![], Counts::default());
        for row in &rows {
            let (state, (key, _)) = (read_state(&**row, 2)?, read_names(&**row, 4)?);
            counts.add(row.digest(1)?, state, row.int(3)? == 1, -1);
            tasks.push(values![row.bytes(0)?]);
            ids.push(key.id.clone());
            followed.extend((!state.is_terminal()).then_some((self.keys.agent, None, key)));
        }
        for table in ["a2a_log", "a2a_claims", "a2a_hooks"] {
            transaction
                .for_rows(&format!("DELETE FROM {table} WHERE task IN ({{rows}})"), &tasks)
                .await?;
        }
        counts.write(&mut *transaction, 0).await?;
        notify(&mut *transaction, followed.into_iter()).await?;
        transaction.commit().await.map(|()| ids)
    }
}
