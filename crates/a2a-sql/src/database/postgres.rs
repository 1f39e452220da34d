//! PostgreSQL: a pool, and one more connection that listens.

use std::time::Duration;

use futures_util::future::BoxFuture;
use futures_util::stream::{self, BoxStream};
use sqlx::PgPool;
use sqlx::postgres::{PgConnectOptions, PgListener, PgPoolOptions, PgRow};

use super::{Database, Dialect, PATIENCE, Result, Session, driver};

static DIALECT: Dialect = Dialect {
    now: "CAST(extract(epoch FROM clock_timestamp()) * 1000000 AS BIGINT)",
    for_update: "FOR UPDATE",
    migration_lock: Some("SELECT 1 FROM pg_advisory_xact_lock(hashtext('a2a_schema'))"),
    // A database is shared with the application's own tables as a matter of course. This reads
    // the catalog as a table, since the session's cache of names may be from before the lock.
    count_tables: "SELECT count(*), CAST(0 AS BIGINT) FROM pg_class \
                   WHERE relname = 'a2a_schema' AND pg_table_is_visible(oid)",
    notify: Some(
        "SELECT pg_notify('a2a', convert_from(column1, 'UTF8')) FROM (VALUES {rows}) AS v",
    ),
    anonymous: false,
    finish: std::convert::identity,
};

/// A replica that freezes in a transaction must not keep its row locks from the others. And every
/// statement has an index, which a plan that was cached while the tables were small would not use.
const BEGIN: &str = "BEGIN ISOLATION LEVEL READ COMMITTED; \
                     SET LOCAL idle_in_transaction_session_timeout = '3s'; \
                     SET LOCAL enable_seqscan = off; SET LOCAL jit = off";

driver!(sqlx::Postgres, PgRow, &DIALECT);

pub(crate) struct Postgres(pub(crate) PgPool);

impl Postgres {
    pub(crate) async fn connect(url: &str) -> Result<Self> {
        let options = url.parse::<PgConnectOptions>()?.statement_cache_capacity(200);
        // A pool would hide why it cannot connect behind its own timeout.
        sqlx::Connection::close(sqlx::ConnectOptions::connect(&options).await?).await?;
        // A check before every use would double the round trips, so only a rested connection gets one.
        let pool = PgPoolOptions::new().acquire_timeout(PATIENCE).test_before_acquire(false);
        let pool = pool.before_acquire(|connection, about| {
            Box::pin(async move {
                let rested = about.idle_for > Duration::from_millis(100);
                Ok(!rested || sqlx::Connection::ping(connection).await.is_ok())
            })
        });
        Ok(Self(pool.connect_lazy_with(options)))
    }

    /// A connection outside the pool, which may be the user's and may be small.
    async fn listen(&self) -> Result<PgListener> {
        let pool = PgPoolOptions::new().max_connections(1).acquire_timeout(PATIENCE);
        let pool = pool.connect_lazy_with((*self.0.connect_options()).clone());
        let mut listener = PgListener::connect_with(&pool).await?;
        listener.listen("a2a").await.map(|()| listener)
    }
}

impl Database for Postgres {
    fn reader(&self) -> Box<dyn Session> {
        Box::new(Open::Pool(self.0.clone()))
    }

    fn begin(&self) -> BoxFuture<'_, Result<Box<dyn Session>>> {
        Box::pin(async { Ok(Box::new(Open::Transaction(self.0.begin_with(BEGIN).await?)) as _) })
    }

    fn notifications(&self) -> BoxStream<'_, Option<String>> {
        Box::pin(stream::unfold(None, move |listener: Option<PgListener>| async move {
            if let Some(mut listener) = listener
                && let Ok(notification) = listener.try_recv().await
            {
                return Some((notification.map(|n| n.payload().to_owned()), Some(listener)));
            }
            loop {
                match self.listen().await {
                    Ok(listener) => return Some((None, Some(listener))),
                    Err(error) => tracing::debug!(%error, "cannot listen for other replicas yet"),
                }
                tokio::time::sleep(Duration::from_millis(500)).await;
            }
        }))
    }
}
