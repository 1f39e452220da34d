//! The rows of `a2a_hooks`.

use a2a_server::store::{Digest, Hook, HookChange, ReplicaId, TaskKey, digest};

use crate::SqlStore;
use crate::database::{Result, Row, damaged, values};
use crate::keys::read_names;

const COLUMNS: &str = "id, config, serial, holder, delivered, failing_since, done";

/// A condition on `a2a_tasks` that holds unless a webhook is still owed some of the task's log.
pub(crate) const NOTHING_OWED: &str =
    "NOT EXISTS (SELECT 1 FROM a2a_hooks h WHERE h.task = a2a_tasks.task AND h.done = 0)";

fn read(row: &(dyn Row + 'static)) -> Result<Hook> {
    Ok(Hook {
        id: str::from_utf8(row.bytes(0)?).map_err(damaged)?.into(),
        config: row.json(1)?,
        serial: row.int(2)?,
        holder: row.int(3)?,
        cursor: row.int(4)? as u64,
        failing_since: row.int(5)?,
        done: row.int(6)? == 1,
    })
}

impl SqlStore {
    pub(crate) async fn read_hooks(&self, task: Digest) -> Result<Vec<Hook>> {
        let sql = format!("SELECT {COLUMNS} FROM a2a_hooks WHERE task = $1");
        self.database
            .reader()
            .run(sql, &values![&task])
            .await?
            .iter()
            .map(|row| read(&**row))
            .collect()
    }

    pub(crate) async fn write_hook(
        &self,
        task: Digest,
        change: &HookChange,
    ) -> Result<Option<Hook>> {
        let name = |id: &str| digest([id.as_bytes()]);
        let rows = match change {
            HookChange::Put { hook, limit } => {
                let mut transaction = self.database.begin().await?;
                // With the task's row locked, no two requests can both take its last place.
                let lock = transaction.dialect().for_update;
                transaction
                    .run(format!("SELECT 1 FROM a2a_tasks WHERE task = $1 {lock}"), &values![&task])
                    .await?;
                let sql = format!(
                    "INSERT INTO a2a_hooks SELECT task, $2, agent, $3, $4, $5, $6, $7, 0, $8 FROM a2a_tasks \
                     WHERE task = $1 AND (SELECT count(*) FROM a2a_hooks WHERE task = $1 AND hook <> $2) < $9 \
                     ON CONFLICT (task, hook) DO UPDATE SET config = $4, serial = $5, holder = $6, failing_since = 0, \
                     delivered = CASE a2a_hooks.done WHEN 0 THEN a2a_hooks.delivered ELSE $7 END, \
                     done = a2a_hooks.done * $8 RETURNING {COLUMNS}"
                );
                let (name, done) = (name(&hook.id), i64::from(hook.done));
                let params = values![
                    &task,
                    &name,
                    &hook.id,
                    hook.config.as_str(),
                    hook.serial,
                    hook.holder,
                    hook.cursor,
                    done,
                    *limit as u64
                ];
                let rows = transaction.run(sql, &params).await?;
                transaction.commit().await.map(|()| rows)?
            }
            HookChange::Advance(hook) => {
                let sql = format!(
                    "UPDATE a2a_hooks SET delivered = $5, failing_since = $6, done = $7 \
                     WHERE task = $1 AND hook = $2 AND serial = $3 AND holder = $4 RETURNING {COLUMNS}"
                );
                let (name, done) = (name(&hook.id), i64::from(hook.done));
                self.write(
                    sql,
                    &values![
                        &task,
                        &name,
                        hook.serial,
                        hook.holder,
                        hook.cursor,
                        hook.failing_since,
                        done
                    ],
                )
                .await?
            }
            HookChange::Delete(id) => {
                let sql = format!(
                    "DELETE FROM a2a_hooks WHERE task = $1 AND hook = $2 RETURNING {COLUMNS}"
                );
                self.write(sql, &values![&task, &name(id)]).await?
            }
        };
        rows.first().map(|row| read(&**row)).transpose()
    }

    pub(crate) async fn take_hooks(
        &self,
        replica: ReplicaId,
        limit: usize,
    ) -> Result<Vec<(TaskKey, Hook)>> {
        let mut reader = self.database.reader();
        let left = format!(
            "agent = $1 AND done = 0 AND holder <> $2 AND holder NOT IN (SELECT replica FROM a2a_leases WHERE expires > {})",
            reader.dialect().now,
        );
        let params = values![&self.keys.agent, replica, limit as u64];
        let some = format!("SELECT task, hook FROM a2a_hooks WHERE {left} LIMIT $3");
        // Nearly always there are none, and a read finds that out without the write lock.
        if reader.run(some.clone(), &params).await?.is_empty() {
            return Ok(Vec::new());
        }
        let sql = format!(
            "UPDATE a2a_hooks SET holder = $2 WHERE {left} AND (task, hook) IN ({some}) \
             RETURNING {COLUMNS}, (SELECT names FROM a2a_tasks t WHERE t.task = a2a_hooks.task)"
        );
        self.write(sql, &params)
            .await?
            .iter()
            .map(|row| Ok((read_names(&**row, 7)?.0, read(&**row)?)))
            .collect()
    }
}
