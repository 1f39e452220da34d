//! The tables, and the migrations that make them. A migration that has been released never changes.

use crate::OpenError;
use crate::database::{Database, Session, values};

/// The statements of each version, from 1. Keys are digests: see `keys.rs`.
const MIGRATIONS: &[&str] = &[
    "
    CREATE TABLE a2a_schema (version BIGINT NOT NULL);

    CREATE TABLE a2a_tasks (
        task BYTEA NOT NULL PRIMARY KEY,
        agent BYTEA NOT NULL,
        scope BYTEA NOT NULL,
        context BYTEA NOT NULL,
        names BYTEA NOT NULL,
        state BIGINT NOT NULL,
        visible BIGINT NOT NULL,
        phase BIGINT NOT NULL,
        updated BIGINT NOT NULL,
        seq BIGINT NOT NULL,
        holder BIGINT NOT NULL
    );
    CREATE INDEX a2a_tasks_by_scope ON a2a_tasks (scope, updated, task) WHERE visible = 1;
    CREATE INDEX a2a_tasks_by_state ON a2a_tasks (scope, state, updated, task) WHERE visible = 1;
    CREATE INDEX a2a_tasks_by_context ON a2a_tasks (context, updated, task);
    CREATE INDEX a2a_tasks_by_phase ON a2a_tasks (agent, phase, updated);

    CREATE TABLE a2a_log (
        task BYTEA NOT NULL,
        seq BIGINT NOT NULL,
        kind BIGINT NOT NULL,
        data BYTEA NOT NULL,
        PRIMARY KEY (task, seq)
    );

    CREATE TABLE a2a_counts (
        scope BYTEA NOT NULL,
        state BIGINT NOT NULL,
        shard BIGINT NOT NULL,
        tasks BIGINT NOT NULL,
        PRIMARY KEY (scope, state, shard)
    );

    CREATE TABLE a2a_claims (
        claim BYTEA NOT NULL PRIMARY KEY,
        task BYTEA NOT NULL,
        message BYTEA NOT NULL,
        expires BIGINT NOT NULL
    );
    CREATE INDEX a2a_claims_by_task ON a2a_claims (task);
    CREATE INDEX a2a_claims_by_expiry ON a2a_claims (expires);

    CREATE TABLE a2a_leases (replica BIGINT NOT NULL PRIMARY KEY, expires BIGINT NOT NULL)
",
    "
    CREATE TABLE a2a_hooks (
        task BYTEA NOT NULL,
        hook BYTEA NOT NULL,
        agent BYTEA NOT NULL,
        id BYTEA NOT NULL,
        config BYTEA NOT NULL,
        serial BIGINT NOT NULL,
        holder BIGINT NOT NULL,
        delivered BIGINT NOT NULL,
        failing_since BIGINT NOT NULL,
        done BIGINT NOT NULL,
        PRIMARY KEY (task, hook)
    );
    CREATE INDEX a2a_hooks_owed ON a2a_hooks (agent) WHERE done = 0
",
];

/// The database's version, which is zero if it is empty. It only reads.
pub(crate) async fn version(session: &mut dyn Session) -> Result<usize, OpenError> {
    let not_a_database = |error: sqlx::Error| match error.as_database_error().and_then(|e| e.code())
    {
        Some(code) if code == "26" => OpenError::Foreign,
        _ => error.into(),
    };
    let counts =
        session.run(session.dialect().count_tables.into(), &[]).await.map_err(not_a_database)?;
    let count = |column| counts.first().map_or(Ok(0), |row| row.int(column));
    if count(0)? == 0 {
        return if count(1)? == 0 { Ok(0) } else { Err(OpenError::Foreign) };
    }
    let rows = session.run("SELECT version FROM a2a_schema".into(), &[]).await?;
    let (found, supported) = (rows.first().ok_or(OpenError::Foreign)?.int(0)?, MIGRATIONS.len());
    match usize::try_from(found) {
        Ok(0) | Err(_) => Err(OpenError::Foreign),
        Ok(found) if found > supported => Err(OpenError::Newer { found, supported }),
        Ok(found) => Ok(found),
    }
}

/// Brings the database up to date, in one transaction that other replicas wait for.
pub(crate) async fn migrate(database: &dyn Database) -> Result<(), OpenError> {
    if version(&mut *database.reader()).await? == MIGRATIONS.len() {
        return Ok(());
    }
    let mut transaction = database.begin().await?;
    if let Some(lock) = transaction.dialect().migration_lock {
        transaction.run(lock.into(), &[]).await?;
    }
    let from = version(&mut *transaction).await?;
    for statement in MIGRATIONS[from..].iter().flat_map(|migration| migration.split(';')) {
        transaction.run(statement.into(), &[]).await?;
    }
    transaction.run("DELETE FROM a2a_schema".into(), &[]).await?;
    transaction
        .run("INSERT INTO a2a_schema VALUES ($1)".into(), &values![MIGRATIONS.len() as i64])
        .await?;
    Ok(transaction.commit().await?)
}
