//! The little that the store needs of a database. All else is the same SQL for both.

#[cfg(feature = "postgres")]
pub(crate) mod postgres;
#[cfg(feature = "sqlite")]
pub(crate) mod sqlite;

use std::fmt::Write;
use std::time::Duration;

use a2a_server::store::StoreError;
use futures_util::future::BoxFuture;
use futures_util::stream::BoxStream;

pub(crate) type Result<T> = std::result::Result<T, sqlx::Error>;
pub(crate) type Rows = Vec<Box<dyn Row>>;

/// Every column is an integer or bytes. So users' text may hold NUL, and neither a collation nor
/// the database's encoding matters.
#[derive(Clone, Copy)]
pub(crate) enum Value<'a> {
    Int(i64),
    Bytes(&'a [u8]),
}

/// A row of [`Value`]s.
macro_rules! values {
    ($($value:expr),* $(,)?) => { [$($crate::database::Value::from($value)),*] };
}
pub(crate) use values;

impl From<i64> for Value<'_> {
    fn from(number: i64) -> Self {
        Self::Int(number)
    }
}

impl From<u64> for Value<'_> {
    fn from(number: u64) -> Self {
        Self::Int(number.try_into().unwrap_or(i64::MAX))
    }
}

impl<'a, T: AsRef<[u8]> + ?Sized> From<&'a T> for Value<'a> {
    fn from(bytes: &'a T) -> Self {
        Self::Bytes(bytes.as_ref())
    }
}

pub(crate) trait Row: Send + Sync {
    fn int(&self, column: usize) -> Result<i64>;
    fn bytes(&self, column: usize) -> Result<&[u8]>;
}

impl dyn Row {
    pub(crate) fn digest(&self, column: usize) -> Result<a2a_server::store::Digest> {
        self.bytes(column)?.try_into().map_err(damaged)
    }

    pub(crate) fn json<T: serde::de::DeserializeOwned>(&self, column: usize) -> Result<T> {
        serde_json::from_str(str::from_utf8(self.bytes(column)?).map_err(damaged)?).map_err(damaged)
    }
}

pub(crate) fn damaged(error: impl Into<a2a_server::BoxError>) -> sqlx::Error {
    sqlx::Error::Decode(error.into())
}

pub(crate) fn json(value: &(impl serde::Serialize + ?Sized)) -> Vec<u8> {
    serde_json::to_vec(value).expect("stored values always encode")
}

/// The SQL that differs.
pub(crate) struct Dialect {
    /// The database's time, in microseconds since the Unix epoch.
    pub(crate) now: &'static str,
    /// Ends a `SELECT` that locks its rows.
    pub(crate) for_update: &'static str,
    /// Makes a transaction the only one that migrates.
    pub(crate) migration_lock: Option<&'static str>,
    /// Counts the tables that are ours, and then those that make a database somebody else's.
    pub(crate) count_tables: &'static str,
    /// Sends each of `{rows}` to the other replicas when the transaction commits.
    pub(crate) notify: Option<&'static str>,
    /// Whether a long list of parameters is better written with `?`.
    pub(crate) anonymous: bool,
    /// Has the last word on a statement's text.
    pub(crate) finish: fn(String) -> String,
}

/// Runs statements: the pool, or a transaction.
pub(crate) trait Session: Send {
    fn dialect(&self) -> &'static Dialect;
    fn run<'a>(&'a mut self, sql: String, params: &'a [Value<'a>]) -> BoxFuture<'a, Result<Rows>>;
    /// Commits, if this is a transaction. Dropping one rolls it back.
    fn commit(self: Box<Self>) -> BoxFuture<'static, Result<()>>;
}

impl dyn Session {
    /// Runs `sql`, whose only parameters are `{rows}`, for any number of rows. They go in groups
    /// whose sizes are powers of two, so that few statements are ever prepared.
    pub(crate) async fn for_rows<const N: usize>(
        &mut self,
        sql: &str,
        mut rows: &[[Value<'_>; N]],
    ) -> Result<Rows> {
        let (anonymous, mut results) = (self.dialect().anonymous, Vec::new());
        let (before, after) = sql.split_once("{rows}").expect("the statement has a place for rows");
        while !rows.is_empty() {
            let group;
            (group, rows) = rows.split_at(1 << rows.len().min(128).ilog2());
            let mut sql = before.to_owned();
            for i in 0..group.len() * N {
                sql += if i == 0 {
                    "("
                } else if i % N == 0 {
                    "), ("
                } else {
                    ", "
                };
                let _ = if anonymous { write!(sql, "?") } else { write!(sql, "${}", i + 1) };
            }
            results.extend(self.run(sql + ")" + after, group.as_flattened()).await?);
        }
        Ok(results)
    }
}

pub(crate) trait Database: Send + Sync {
    /// A session whose statements each see what is committed.
    fn reader(&self) -> Box<dyn Session>;
    /// A transaction that may write.
    fn begin(&self) -> BoxFuture<'_, Result<Box<dyn Session>>>;
    /// What other replicas notify. `None` says that some may have been lost.
    fn notifications(&self) -> BoxStream<'_, Option<String>>;
}

/// Implements [`Row`] and [`Session`] for one of sqlx's drivers.
macro_rules! driver {
    ($db:ty, $row:ty, $dialect:expr) => {
        impl super::Row for $row {
            fn int(&self, column: usize) -> Result<i64> {
                sqlx::Row::try_get(self, column)
            }

            fn bytes(&self, column: usize) -> Result<&[u8]> {
                sqlx::Row::try_get(self, column)
            }
        }

        async fn fetch(
            executor: impl sqlx::Executor<'_, Database = $db>,
            sql: String,
            params: &[super::Value<'_>],
        ) -> Result<super::Rows> {
            // The text is the store's own. All that comes from outside is in `params`.
            let query = sqlx::query(sqlx::AssertSqlSafe(($dialect.finish)(sql)));
            let query = params.iter().fold(query, |query, param| match *param {
                super::Value::Int(number) => query.bind(number),
                super::Value::Bytes(bytes) => query.bind(bytes),
            });
            Ok(query.fetch_all(executor).await?.into_iter().map(|row| Box::new(row) as _).collect())
        }

        enum Open {
            Pool(sqlx::Pool<$db>),
            Transaction(sqlx::Transaction<'static, $db>),
        }

        impl Session for Open {
            fn dialect(&self) -> &'static Dialect {
                $dialect
            }

            fn run<'a>(
                &'a mut self,
                sql: String,
                params: &'a [super::Value<'a>],
            ) -> BoxFuture<'a, Result<super::Rows>> {
                match self {
                    Self::Pool(pool) => Box::pin(fetch(&*pool, sql, params)),
                    Self::Transaction(transaction) => {
                        Box::pin(fetch(&mut **transaction, sql, params))
                    }
                }
            }

            fn commit(self: Box<Self>) -> BoxFuture<'static, Result<()>> {
                match *self {
                    Self::Pool(_) => Box::pin(async { Ok(()) }),
                    Self::Transaction(transaction) => Box::pin(transaction.commit()),
                }
            }
        }
    };
}
use driver;

/// How long to wait for a connection, or for SQLite's write lock.
pub(crate) const PATIENCE: Duration = Duration::from_secs(3);

/// Gives up on a database that has stopped answering without closing the connection.
pub(crate) async fn timed<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let silent = |_| sqlx::Error::Io(std::io::ErrorKind::TimedOut.into());
    tokio::time::timeout(Duration::from_secs(30), work).await.map_err(silent)?
}

/// Whether a transaction lost a race with another replica's, and would now succeed.
pub(crate) fn is_race(error: &sqlx::Error) -> bool {
    code(error).is_some_and(|code| matches!(&*code, "23505" | "40001" | "40P01"))
}

/// Whether the same may work in a while.
pub(crate) fn is_passing(error: &sqlx::Error) -> bool {
    use sqlx::Error::{Io, PoolTimedOut, Protocol, Tls};
    let passing = |code: &str| match code.len() {
        // PostgreSQL: the connection, a restart, a standby, or no connection to spare.
        5 => {
            code.starts_with("08")
                || code.starts_with("57")
                || matches!(code, "25006" | "25P03" | "53300")
        }
        // SQLite: busy or locked.
        _ => code.parse::<u32>().is_ok_and(|code| matches!(code & 0xff, 5 | 6)),
    };
    matches!(error, Io(_) | Tls(_) | Protocol(_) | PoolTimedOut)
        || is_race(error)
        || code(error).is_some_and(|code| passing(&code))
}

fn code(error: &sqlx::Error) -> Option<std::borrow::Cow<'_, str>> {
    error.as_database_error()?.code()
}

pub(crate) fn store_error(error: &sqlx::Error) -> StoreError {
    let text = error.to_string().into();
    if is_passing(error) { StoreError::Unavailable(text) } else { StoreError::Failed(text) }
}
