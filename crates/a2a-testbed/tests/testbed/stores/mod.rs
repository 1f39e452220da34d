//! The SQL stores. Each check runs on SQLite, and on a throwaway PostgreSQL in `cargo xtask ci`.

mod crashes;
mod formats;
mod replicas;

use a2a::prelude::*;
use a2a::server::store::conformance;
use a2a_sql::SqlStore;
use tempfile::TempDir;
use xtask::postgres::Postgres;

/// An empty database.
pub(crate) struct Db {
    pub(crate) url: String,
    folder: TempDir,
    postgres: Option<Postgres>,
}

impl Db {
    pub(crate) fn sqlite() -> Self {
        let folder = TempDir::new().unwrap();
        Self { url: format!("sqlite:{}/tasks.db", folder.path().display()), folder, postgres: None }
    }

    pub(crate) fn postgres() -> Self {
        let postgres = Postgres::start().unwrap();
        Self { url: postgres.url(), postgres: Some(postgres), ..Self::sqlite() }
    }

    pub(crate) async fn store(&self) -> SqlStore {
        SqlStore::open(&self.url, "testbed").await.unwrap()
    }

    /// A server with connections of its own, and a client for it.
    async fn replica(&self, agent: impl Agent) -> (Server, Client) {
        let server = Server::builder(a2a_testbed::card(), agent, self.store().await)
            .single_user()
            .build()
            .unwrap();
        let client = crate::support::connect(&server);
        (server, client)
    }

    /// Runs statements behind the store's back, and returns the first number that they give.
    async fn sql(&self, sql: &str) -> i64 {
        use a2a_sql::sqlx::{
            AssertSqlSafe, Connection, PgConnection, Row, SqliteConnection, raw_sql,
        };
        macro_rules! run {
            ($connection:ty, $url:expr) => {{
                let mut connection = <$connection>::connect($url).await.unwrap();
                let rows = raw_sql(AssertSqlSafe(sql)).fetch_all(&mut connection).await.unwrap();
                connection.close().await.unwrap();
                rows.first().map_or(0, |row| row.get(0))
            }};
        }
        match self.postgres {
            Some(_) => run!(PgConnection, &self.url),
            None => run!(SqliteConnection, &format!("{}?mode=rwc", self.url)),
        }
    }
}

async fn conforms(db: Db) {
    conformance::check(db.store().await).await;
    conformance::check_webhooks(db.store().await).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn the_memory_store_conforms() {
    conformance::check(MemoryStore::new()).await;
    conformance::check_webhooks(MemoryStore::new()).await;
}

macro_rules! on {
    ($kind:ident $(#[$attribute:meta])?: $($($module:ident)::+),* $(,)?) => {
        on!(@tests $kind [$(#[$attribute])?] $([$($module)+])*);
    };
    (@tests $kind:ident $attributes:tt $($path:tt)*) => {
        $(on!(@test $kind $attributes $path);)*
    };
    (@test $kind:ident [$($attribute:tt)*] [$module:ident $name:ident]) => {
        #[tokio::test(flavor = "multi_thread")]
        $($attribute)*
        async fn $name() {
            $module::$name(Db::$kind()).await;
        }
    };
}

macro_rules! on_both {
    ($kind:ident $(#[$attribute:meta])?) => {
        on! {
            $kind $(#[$attribute])?:
            super::conforms,
            replicas::turns_may_alternate_between_replicas,
            replicas::a_task_is_followed_and_canceled_from_another_replica,
            replicas::a_cancel_wins_against_an_agent_that_never_stops_writing,
            replicas::a_repeat_joins_across_replicas_and_restarts,
            replicas::agents_share_a_database_and_nothing_else,
            replicas::replicas_that_start_together_make_the_schema_once,
            replicas::compaction_keeps_the_task_and_retention_spares_the_unfinished,
            replicas::bytes_written_grow_with_the_number_of_chunks,
            crashes::kill_9_under_load_loses_nothing_that_was_acknowledged,
            crashes::a_receiver_that_was_down_through_a_crash_gets_every_event_in_order,
            replicas::neither_compaction_nor_retention_takes_what_a_webhook_is_owed,
            formats::schema_1_opens_whole,
            formats::schema_2_opens_whole,
            formats::a_newer_schema_is_refused,
        }
    };
}

mod sqlite {
    use super::*;

    on_both!(sqlite);
    on! {
        sqlite:
        crashes::a_full_disk_gives_an_error_and_no_false_success,
        formats::a_file_that_is_not_ours_is_refused_and_left_untouched,
    }
}

mod postgres {
    use super::*;

    on_both!(postgres #[ignore = "needs PostgreSQL: cargo xtask ci"]);
    on! {
        postgres #[ignore = "needs PostgreSQL: cargo xtask ci"]:
        crashes::a_stream_carries_on_through_the_other_replica,
        crashes::a_frozen_replica_cannot_write_when_it_wakes,
        crashes::servers_recover_by_themselves_when_the_database_restarts,
        replicas::no_wake_up_is_lost_when_connections_drop,
        replicas::a_pool_of_one_connection_is_enough,
    }
}
