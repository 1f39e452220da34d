//! Several servers on one database.

use std::time::Duration;

use a2a::prelude::*;
use a2a::types::{ListTasksRequest, SendMessageRequest};
use a2a_sql::SqlStore;
use a2a_testbed::{CHUNK, Script, card};
use futures_util::future::join_all;

use super::Db;
use crate::duplicates::{keyed, tally};
use crate::support::*;
use crate::webhooks::{Answer, Inbox, local};

pub(super) async fn turns_may_alternate_between_replicas(db: Db) {
    let notebook = agent_fn(async |turn: Turn| {
        let notes = turn.checkpoint::<String>()?.unwrap_or_default() + &turn.text();
        turn.save(&notes).await?;
        Ok(Outcome::ask(format!("{notes} after {}", turn.conversation().all().await?.len())))
    });
    let ((_a, a), (_b, b)) = (db.replica(notebook.clone()).await, db.replica(notebook).await);
    let first = a.send("1\0").await.unwrap();
    b.send(first.follow_up("2")).await.unwrap();
    let task = task_of(&a, first.follow_up("3")).await;
    assert_eq!(history(&task), ["1\0", "1\0 after 0", "2", "1\x002 after 1", "3"]);
    assert_eq!((&*task.text(), &task), ("1\x0023 after 2", &b.get(&task.id).await.unwrap()));
}

pub(super) async fn a_task_is_followed_and_canceled_from_another_replica(db: Db) {
    let running = Gauge::default();
    let (gauge, count) = (running.clone(), counter());
    let agent = agent_fn(async move |turn: Turn| {
        let _guard = gauge.enter();
        let _ = count.run(turn.clone()).await?;
        turn.cancelled().await;
        Ok(Outcome::done())
    });
    let ((_a, a), (_b, b)) = (db.replica(agent.clone()).await, db.replica(agent).await);
    let id = start(&a, "200").await;
    let mut run = b.subscribe(&id).await.unwrap();
    while run.task().is_none_or(|task| task.text() != counted(200)) {
        run.next().await.unwrap().unwrap();
    }
    let canceled = b.cancel(&id).await.unwrap();
    eventually(async || running.get() == 0).await;
    drain(&mut run).await;
    assert_eq!((run.task(), &canceled), (Some(&canceled), &a.get(&id).await.unwrap()));
}

pub(super) async fn a_cancel_wins_against_an_agent_that_never_stops_writing(db: Db) {
    let ((_a, a), (_b, b)) = (db.replica(counter()).await, db.replica(counter()).await);
    let mut run = a.stream("1000000").await.unwrap();
    let id = reach(&mut run, TaskState::Working).await;
    let canceled = b.cancel(&id).await.unwrap();
    drain(&mut run).await;
    assert_eq!((canceled.state(), run.task()), (TaskState::Canceled, Some(&canceled)));
}

pub(super) async fn a_repeat_joins_across_replicas_and_restarts(db: Db) {
    let (agent, message) = (tally(), Message::user("direct"));
    let ((a, _), (b, _)) = (db.replica(agent.clone()).await, db.replica(agent.clone()).await);
    let clients = [&a, &b, &a, &b].map(|server| keyed(server, "", Some("k")));
    for reply in join_all(clients.iter().map(|client| client.send(message.clone()))).await {
        assert_eq!(reply.unwrap().text(), "1");
    }
    tokio::join!(a.shutdown(), b.shutdown());

    let later = keyed(&db.replica(agent).await.0, "", Some("k"));
    assert_eq!(later.send(message.clone()).await.unwrap().text(), "1");
    db.sql("UPDATE a2a_claims SET expires = expires - 86400000000").await;
    assert_eq!(later.send(message).await.unwrap().text(), "2");
}

pub(super) async fn agents_share_a_database_and_nothing_else(db: Db) {
    let (_ours, ours) = db.replica(Script).await;
    let other = Server::builder(card(), Script, db.store().await.for_agent("other")).single_user();
    let other = connect(&other.build().unwrap());
    let task = task_of(&ours, "ask").await;
    assert_eq!(refusal(other.get(&task.id).await).kind(), ErrorKind::TaskNotFound);
    assert_eq!(other.list(ListTasksRequest::default()).await.unwrap().total_size, 0);
    assert_eq!(
        other.send(Message::user("recall").context(task.context_id)).await.unwrap().text(),
        ""
    );
}

pub(super) async fn replicas_that_start_together_make_the_schema_once(db: Db) {
    let open = |url: String| tokio::spawn(async move { SqlStore::open(&url, "testbed").await });
    for opened in join_all((0..6).map(|_| open(db.url.clone()))).await {
        opened.unwrap().unwrap();
    }
    assert_eq!(db.sql("SELECT count(*) FROM a2a_schema").await, 1);
}

pub(super) async fn compaction_keeps_the_task_and_retention_spares_the_unfinished(db: Db) {
    let serve =
        |store| connect(&Server::builder(card(), Script, store).single_user().build().unwrap());
    let agent = serve(db.store().await.compact_after(Duration::ZERO));
    let done = agent.send("ask").await.unwrap().answer("pace:40:1:1").await.unwrap();
    eventually(async || db.sql("SELECT count(*) FROM a2a_log").await == 3).await;
    let task = done.task().unwrap();
    assert_eq!(&agent.get(&task.id).await.unwrap(), task);
    let listed = agent.list(ListTasksRequest::default()).await.unwrap().tasks;
    assert_eq!(listed, [Task { artifacts: vec![], ..task.clone() }]);
    let recalled = done.answer("recall").await.unwrap().text();
    assert_eq!(recalled, format!("ask\nWhat next?\npace:40:1:1\n{}", "x".repeat(40)));

    let waiting = task_of(&agent, "ask").await;
    let agent = serve(db.store().await.retention(Duration::from_millis(1)));
    eventually(async || db.sql("SELECT count(*) FROM a2a_tasks").await == 1).await;
    let page = agent.list(ListTasksRequest::default()).await.unwrap();
    assert_eq!((page.tasks, page.total_size), (vec![waiting], 1));
    assert_eq!(db.sql("SELECT count(DISTINCT task) FROM a2a_log").await, 1);
}

pub(super) async fn bytes_written_grow_with_the_number_of_chunks(db: Db) {
    // Each save forces a commit, so no chunk shares one with another.
    let agent = agent_fn(async |turn: Turn| {
        let mut words = turn.artifact("words");
        for i in 0..turn.text().parse::<u32>()? {
            words.append(CHUNK).await?;
            turn.save(&i).await?;
        }
        Ok(Outcome::done())
    });
    let (_server, agent) = db.replica(agent).await;
    let position = async || match db.postgres {
        Some(_) => db.sql("SELECT CAST(pg_current_wal_lsn() - '0/0' AS BIGINT)").await,
        None => db.sql("SELECT CAST(coalesce(sum(length(data)), 0) AS BIGINT) FROM a2a_log").await,
    };
    let mut written = Vec::new();
    for chunks in [200, 2000] {
        let before = position().await;
        assert_eq!(agent.send(chunks.to_string()).await.unwrap().text(), CHUNK.repeat(chunks));
        written.push(position().await - before);
    }
    assert!(written[0] > 0 && written[1] < written[0] * 13, "{written:?}");
}

pub(super) async fn no_wake_up_is_lost_when_connections_drop(db: Db) {
    let ((_a, a), (_b, b)) = (db.replica(Script).await, db.replica(Script).await);
    let asked = a.send("ask").await.unwrap();
    let mut run = b.subscribe(&asked.task().unwrap().id).await.unwrap();
    let others =
        "FROM pg_stat_activity WHERE pid <> pg_backend_pid() AND backend_type = 'client backend'";
    assert!(db.sql(&format!("SELECT count(pg_terminate_backend(pid)) {others}")).await >= 2);
    asked.answer("pace:5:1:1").await.unwrap();
    assert_eq!(streamed_text(&drain(&mut run).await), "xxxxx");
}

pub(super) async fn a_pool_of_one_connection_is_enough(db: Db) {
    let pool = a2a_sql::sqlx::postgres::PgPoolOptions::new()
        .max_connections(1)
        .connect(&db.url)
        .await
        .unwrap();
    let store = SqlStore::from_pool(pool, "testbed").await.unwrap();
    crate::behaviour::subscribes_midway(&connect(&Server::new(card(), Script, store).unwrap()))
        .await;
}

pub(super) async fn neither_compaction_nor_retention_takes_what_a_webhook_is_owed(db: Db) {
    let store = db.store().await.compact_after(Duration::ZERO).retention(Duration::from_millis(1));
    let (agent, mut inbox) = (
        connect(&Server::builder(card(), Script, store).webhooks(local()).build().unwrap()),
        Inbox::start().await,
    );
    inbox.answer(|_| Answer::Status(500));
    let events = drain(
        &mut agent
            .stream(SendMessageRequest::new("pace:20:1:1").webhook(inbox.webhook()))
            .await
            .unwrap(),
    )
    .await;
    task_of(&agent, "this one shows that retention has run").await;
    eventually(async || db.sql("SELECT count(*) FROM a2a_tasks").await == 1).await;
    inbox.answer(|_| Answer::Pass);
    assert_eq!(inbox.until_finished().await, events);
    eventually(async || {
        db.sql("SELECT (SELECT count(*) FROM a2a_tasks) + count(*) FROM a2a_hooks").await == 0
    })
    .await;
}
