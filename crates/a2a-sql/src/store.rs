//! The store: opening it, its settings, and the `Store` trait.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use a2a_server::store::{
    Commit, Digest, Hook, HookChange, Overdue, Page, Query, Record, ReplicaId, Scope, Selection,
    Store, StoreError, TaskKey, Wakeups,
};
use a2a_types::TaskId;

use crate::commit::Prepared;
use crate::database::{self, Database, Rows, Value, store_error, timed, values};
use crate::keys::{Keys, Phase, read_names};
use crate::writer::Writer;
use crate::{read, schema};

/// One agent's tasks, in SQLite or PostgreSQL. A commit is durable before anybody hears of it.
///
/// `agent` is a name that you choose and never change. Replicas that give the same name share their
/// tasks; agents with other names may use the same database, and see nothing of each other.
#[derive(Clone)]
pub struct SqlStore {
    pub(crate) database: Arc<dyn Database>,
    writer: Writer,
    pub(crate) keys: Keys,
    pub(crate) retention: Option<Duration>,
    pub(crate) compact_after: Duration,
}

/// Why a store could not be opened. The database is left as it was.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum OpenError {
    /// The URL names no database that is compiled in.
    #[error("a store's URL starts with sqlite: or postgres://, and needs the feature of that name")]
    Url,
    /// The file or the table is somebody else's.
    #[error("this is not an A2A task store")]
    Foreign,
    /// A later release has migrated the database.
    #[error(
        "the task store has schema version {found}, and this release knows only up to {supported}"
    )]
    Newer {
        /// The database's version.
        found: usize,
        /// The newest that this release knows.
        supported: usize,
    },
    /// An SQLite URL names no file, or has options.
    #[error(
        "an SQLite URL is sqlite:PATH, with no options; for tasks in memory, use the memory store"
    )]
    NoFile,
    /// The database could not be reached, or refused.
    #[error("cannot open the task store: {0}")]
    Database(#[from] sqlx::Error),
}

impl SqlStore {
    /// Opens `sqlite:PATH` or `postgres://...`, and creates or migrates its tables. PostgreSQL's URL
    /// takes `sslmode` and `sslrootcert`.
    pub async fn open(url: &str, agent: &str) -> Result<Self, OpenError> {
        match url.split_once(':') {
            #[cfg(feature = "sqlite")]
            Some(("sqlite", path)) => {
                // URLs that are written for sqlx say this, which is what happens anyway.
                let path = path.strip_suffix("?mode=rwc").unwrap_or(path);
                match path.strip_prefix("//").unwrap_or(path) {
                    path if path.is_empty() || path.contains(":memory:") || path.contains('?') => {
                        Err(OpenError::NoFile)
                    }
                    path => Self::sqlite(path, agent).await,
                }
            }
            #[cfg(feature = "postgres")]
            Some(("postgres" | "postgresql", _)) => {
                Self::new(timed(database::postgres::Postgres::connect(url)).await?, agent).await
            }
            _ => Err(OpenError::Url),
        }
    }

    /// Opens an SQLite file, which is created if need be.
    #[cfg(feature = "sqlite")]
    pub async fn sqlite(path: impl AsRef<std::path::Path>, agent: &str) -> Result<Self, OpenError> {
        Self::new(database::sqlite::Sqlite::open(path.as_ref()).await?, agent).await
    }

    /// Uses your own PostgreSQL pool. One more connection, with the pool's options, listens.
    #[cfg(feature = "postgres")]
    pub async fn from_pool(pool: sqlx::PgPool, agent: &str) -> Result<Self, OpenError> {
        Self::new(database::postgres::Postgres(pool), agent).await
    }

    async fn new(database: impl Database + 'static, agent: &str) -> Result<Self, OpenError> {
        schema::migrate(&database).await?;
        let database = Arc::new(database);
        let (writer, keys) = (Writer::start(database.clone()), Keys::new(agent));
        Ok(Self { database, writer, keys, retention: None, compact_after: Duration::from_secs(60) })
    }

    /// Another agent's store on the same connections, with the same settings.
    #[must_use]
    pub fn for_agent(&self, agent: &str) -> Self {
        Self { keys: Keys::new(agent), ..self.clone() }
    }

    /// Deletes tasks and direct replies this long after they finished. By default they stay.
    #[must_use]
    pub fn retention(self, age: Duration) -> Self {
        Self { retention: Some(age), ..self }
    }

    /// Replaces a finished task's log by its folded form after this long, by default a minute.
    /// Until then, a stream on another replica can still read each event.
    #[must_use]
    pub fn compact_after(self, compact_after: Duration) -> Self {
        Self { compact_after, ..self }
    }

    /// Runs one statement that writes.
    pub(crate) async fn write(&self, sql: String, params: &[Value<'_>]) -> database::Result<Rows> {
        let mut transaction = self.database.begin().await?;
        let rows = transaction.run(sql, params).await?;
        transaction.commit().await.map(|()| rows)
    }
}

async fn attempt<T>(work: impl Future<Output = database::Result<T>>) -> Result<T, StoreError> {
    timed(work).await.map_err(|error| store_error(&error))
}

impl Store for SqlStore {
    async fn commit(&self, commit: &Commit) -> Result<u64, StoreError> {
        self.writer.commit(Prepared::new(self.keys, commit)).await
    }

    async fn read(&self, key: &TaskKey, after: u64) -> Result<Option<Record>, StoreError> {
        attempt(read::record(&mut *self.database.reader(), self.keys.task(key), after)).await
    }

    async fn list(&self, query: &Query) -> Result<Page, StoreError> {
        attempt(read::page(&mut *self.database.reader(), self.keys, query)).await
    }

    async fn claimed(
        &self,
        scope: &Scope,
        key: Digest,
    ) -> Result<Option<(TaskId, Digest)>, StoreError> {
        let (mut reader, claim) = (self.database.reader(), self.keys.claim(scope, key));
        let sql = format!(
            "SELECT t.names, c.message FROM a2a_claims c JOIN a2a_tasks t ON t.task = c.task \
             WHERE c.claim = $1 AND c.expires > {}",
            reader.dialect().now,
        );
        attempt(async {
            let rows = reader.run(sql, &values![&claim]).await?;
            rows.first().map(|row| Ok((read_names(&**row, 0)?.0.id, row.digest(1)?))).transpose()
        })
        .await
    }

    async fn delete(
        &self,
        scope: &Scope,
        selection: &Selection,
    ) -> Result<Vec<TaskId>, StoreError> {
        let (condition, key) = match selection {
            Selection::Task(id) => ("task = $1", self.keys.task(&scope.key(id))),
            Selection::Context(id) => ("context = $1", self.keys.context(scope, id)),
        };
        let mut all = Vec::new();
        let result = self.delete_where(condition, &values![&key], |ids| all.extend(ids)).await;
        result.map(|()| all).map_err(|error| store_error(&error))
    }

    async fn renew(&self, replica: ReplicaId, lease: Duration) -> Result<(), StoreError> {
        let sql = format!(
            "INSERT INTO a2a_leases VALUES ($1, {} + $2) ON CONFLICT (replica) DO UPDATE SET expires = excluded.expires",
            self.database.reader().dialect().now,
        );
        attempt(self.write(sql, &values![replica, lease.as_micros() as u64])).await.map(drop)
    }

    async fn overdue(&self, overdue: &Overdue) -> Result<Vec<(TaskKey, u64)>, StoreError> {
        let mut reader = self.database.reader();
        let (now, running, paused) =
            (reader.dialect().now, Phase::Running as i64, Phase::Paused as i64);
        let sql = format!(
            "SELECT names, seq FROM a2a_tasks WHERE agent = $1 AND phase = {running} AND holder <> $2 \
             AND holder NOT IN (SELECT replica FROM a2a_leases WHERE expires > {now}) \
             UNION ALL SELECT names, seq FROM a2a_tasks WHERE agent = $1 AND phase = {paused} AND updated < $3 \
             LIMIT $4"
        );
        let params =
            values![&self.keys.agent, overdue.replica, overdue.paused_before, overdue.limit as u64];
        attempt(async {
            let rows = reader.run(sql, &params).await?;
            rows.iter().map(|row| Ok((read_names(&**row, 0)?.0, row.int(1)? as u64))).collect()
        })
        .await
    }

    async fn hooks(&self, key: &TaskKey) -> Result<Vec<Hook>, StoreError> {
        attempt(self.read_hooks(self.keys.task(key))).await
    }

    async fn change_hook(
        &self,
        key: &TaskKey,
        change: &HookChange,
    ) -> Result<Option<Hook>, StoreError> {
        attempt(self.write_hook(self.keys.task(key), change)).await
    }

    async fn adopt_hooks(
        &self,
        replica: ReplicaId,
        limit: usize,
    ) -> Result<Vec<(TaskKey, Hook)>, StoreError> {
        attempt(self.take_hooks(replica, limit)).await
    }

    async fn watch(&self, wakeups: Wakeups) {
        self.run_upkeep(&wakeups).await;
    }
}

impl fmt::Debug for SqlStore {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("SqlStore").field("retention", &self.retention).finish_non_exhaustive()
    }
}
