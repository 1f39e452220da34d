//! Databases of other versions, and files that are no store at all.
//!
//! Each fixture was written by the testbed of the release that introduced its schema, and never
//! changes. `tasks.json` beside it holds what that testbed then listed for its owner, ada.

use std::fs;
use std::path::Path;

use a2a::prelude::*;
use a2a::server::Webhooks;
use a2a::server::auth::ApiKeys;
use a2a::types::{ListTasksRequest, ListTasksResponse, Webhook};
use a2a_sql::{OpenError, SqlStore};
use a2a_testbed::{Script, card};

use super::Db;
use crate::duplicates::keyed;
use crate::support::*;

pub(super) async fn schema_1_opens_whole(db: Db) {
    assert_eq!(opens_whole(db, "v1").await, []);
}

pub(super) async fn schema_2_opens_whole(db: Db) {
    let webhooks = opens_whole(db, "v2").await;
    let kept: Vec<_> = webhooks.iter().map(|hook| hook.url.as_str()).collect();
    assert_eq!(kept, ["https://example.com/hook"]);
}

/// Checks the fixture's tasks, claims and conversation, and returns the paused task's webhooks.
async fn opens_whole(db: Db, version: &str) -> Vec<Webhook> {
    let kind = if db.postgres.is_some() { "postgres" } else { "sqlite" };
    let fixture =
        Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(version).join(kind);
    if db.postgres.is_some() {
        db.sql(&fs::read_to_string(fixture.join("tasks.sql")).unwrap()).await;
    } else {
        fs::copy(fixture.join("tasks.db"), db.folder.path().join("tasks.db")).unwrap();
    }
    // The fixture's claims and its paused task would otherwise run out as the years go by.
    db.sql("UPDATE a2a_claims SET expires = 9000000000000000000").await;
    let server = Server::builder(card(), Script, db.store().await)
        .auth(ApiKeys::header("X-API-Key").key("a", "ada"))
        .webhooks(Webhooks::new().only(|_| false));
    let server = server.limits(|limits| limits.pause = std::time::Duration::MAX).build().unwrap();
    let ada = keyed(&server, "a", None);

    let expected: ListTasksResponse =
        serde_json::from_slice(&fs::read(fixture.join("tasks.json")).unwrap()).unwrap();
    let [running, paused, rest @ ..] = &expected.tasks[..] else {
        panic!("the fixture has too few tasks")
    };
    let interrupted = ada.subscribe(&running.id).await.unwrap().finish().await.unwrap();
    assert_eq!((running.state(), interrupted.state()), (TaskState::Working, TaskState::Failed));
    let listed =
        ada.list(ListTasksRequest { include_artifacts: true, ..Default::default() }).await.unwrap();
    assert_eq!(
        (&listed.tasks[1..], listed.total_size),
        (&expected.tasks[1..], expected.total_size)
    );

    let first = rest.last().unwrap();
    let repeat = Message { task_id: None, ..first.history[0].clone() };
    assert_eq!(&task_of(&ada, repeat).await, first, "a claim was lost");
    let webhooks = ada.list_webhooks(&paused.id).await.unwrap();
    let recalled = ada.send(Message::user("recall").task(&paused.id)).await.unwrap().text();
    assert!(
        recalled.starts_with("parts\nparts\nmsg:direct \0\nmsg:direct \0\nstream:20\n"),
        "{recalled}"
    );
    webhooks
}

pub(super) async fn a_newer_schema_is_refused(db: Db) {
    drop(db.store().await);
    db.sql("UPDATE a2a_schema SET version = 1000").await;
    assert!(matches!(
        SqlStore::open(&db.url, "testbed").await,
        Err(OpenError::Newer { found: 1000, .. })
    ));
    assert_eq!(db.sql("SELECT version FROM a2a_schema").await, 1000);
}

pub(super) async fn a_file_that_is_not_ours_is_refused_and_left_untouched(db: Db) {
    let path = db.folder.path().join("tasks.db");
    db.sql("CREATE TABLE invoices (total INTEGER)").await;
    for contents in [fs::read(&path).unwrap(), b"Dear diary,\n".repeat(20), b"x".into()] {
        fs::write(&path, &contents).unwrap();
        let opened = SqlStore::open(&db.url, "testbed").await;
        assert!(matches!(opened, Err(OpenError::Foreign)), "{opened:?}");
        assert_eq!(
            (fs::read(&path).unwrap(), fs::read_dir(&db.folder).unwrap().count()),
            (contents, 1)
        );
    }
}

#[tokio::test]
async fn an_sqlite_url_names_a_file_and_nothing_else() {
    let db = Db::sqlite();
    for url in
        ["sqlite::memory:", "sqlite://:memory:", "sqlite:", &format!("{}?mode=memory", db.url)]
    {
        assert!(matches!(SqlStore::open(url, "testbed").await, Err(OpenError::NoFile)), "{url}");
    }
    SqlStore::open(&format!("{}?mode=rwc", db.url), "testbed").await.unwrap();
    assert!(db.folder.path().join("tasks.db").exists());
}
