//! SQLite: one connection that writes, and a few that read beside it.

use std::path::Path;
use std::time::Duration;

use futures_util::future::BoxFuture;
use futures_util::stream::BoxStream;
use sqlx::SqlitePool;
use sqlx::sqlite::{
    SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteRow, SqliteSynchronous,
};

use super::{Database, Dialect, PATIENCE, Result, Session, driver, is_passing};
use crate::{OpenError, schema};

static DIALECT: Dialect = Dialect {
    now: "CAST(unixepoch('subsec') * 1000000 AS INTEGER)",
    for_update: "",
    migration_lock: None,
    count_tables: "SELECT count(*) FILTER (WHERE name = 'a2a_schema'), count(*) FROM sqlite_master",
    notify: None,
    // SQLite looks up each numbered parameter by a scan of all the others.
    anonymous: true,
    finish: hide_parameters,
};

/// SQLite plans by the values of bare parameters, and so parses such a statement again each time
/// that it is run. Inside a function, a parameter is only a constant.
fn hide_parameters(sql: String) -> String {
    let mut pieces = sql.split('$');
    let mut hidden = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (number, rest) = piece.split_at(piece.bytes().take_while(u8::is_ascii_digit).count());
        hidden.extend(["ifnull($", number, ", NULL)", rest]);
    }
    hidden
}

driver!(sqlx::Sqlite, SqliteRow, &DIALECT);

pub(crate) struct Sqlite {
    writer: SqlitePool,
    readers: SqlitePool,
}

impl Sqlite {
    pub(crate) async fn open(path: &Path) -> std::result::Result<Self, OpenError> {
        // With an absolute path, no name has a special meaning to SQLite.
        let path = std::path::absolute(path).and_then(|path| create(&path).map(|()| path));
        let path = path.map_err(sqlx::Error::Io)?;
        // SQLite takes a file of one byte for an empty database.
        if path.metadata().is_ok_and(|file| file.len() == 1) {
            return Err(OpenError::Foreign);
        }
        let options = SqliteConnectOptions::new().filename(path);
        let options = options.busy_timeout(PATIENCE).statement_cache_capacity(200);
        let pool = |size| SqlitePoolOptions::new().max_connections(size).test_before_acquire(false);

        // Even a switch to WAL changes a file, so first a connection that cannot write has a look.
        let readers = pool(4).connect_with(options.clone().read_only(true)).await?;
        schema::version(&mut Open::Pool(readers.clone())).await?;

        let options =
            options.journal_mode(SqliteJournalMode::Wal).synchronous(SqliteSynchronous::Full);
        // `fullfsync` is what makes a commit durable on macOS. Fewer, larger checkpoints write the
        // busiest pages less often.
        let options = options.pragma("fullfsync", "ON").pragma("wal_autocheckpoint", "8000");
        let options =
            options.pragma("cache_size", "-32000").pragma("journal_size_limit", "67108864");
        // The switch to WAL does not wait for a lock, which a process that starts beside us may hold.
        let mut tries = 0..100;
        loop {
            match pool(1).connect_with(options.clone()).await {
                Err(error) if is_passing(&error) && tries.next().is_some() => {
                    tokio::time::sleep(Duration::from_millis(30)).await;
                }
                writer => return Ok(Self { writer: writer?, readers }),
            }
        }
    }
}

/// Makes the file if there is none, for its owner's eyes only.
fn create(path: &Path) -> std::io::Result<()> {
    path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
    let mut file = std::fs::OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut file, 0o600);
    match file.write(true).create_new(true).open(path) {
        Err(error) if error.kind() != std::io::ErrorKind::AlreadyExists => Err(error),
        _ => Ok(()),
    }
}

impl Database for Sqlite {
    fn reader(&self) -> Box<dyn Session> {
        Box::new(Open::Pool(self.readers.clone()))
    }

    fn begin(&self) -> BoxFuture<'_, Result<Box<dyn Session>>> {
        Box::pin(async {
            Ok(Box::new(Open::Transaction(self.writer.begin_with("BEGIN IMMEDIATE").await?)) as _)
        })
    }

    fn notifications(&self) -> BoxStream<'_, Option<String>> {
        Box::pin(futures_util::stream::pending())
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_numbered_parameter_is_hidden_whole() {
        assert_eq!(
            super::hide_parameters("a = $1 AND (b, c) < ($12,?) LIMIT $3".into()),
            "a = ifnull($1, NULL) AND (b, c) < (ifnull($12, NULL),?) LIMIT ifnull($3, NULL)"
        );
    }
}
