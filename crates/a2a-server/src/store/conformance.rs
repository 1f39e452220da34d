//! What every [`Store`] must do. Run it on your own from a test.
//!
//! ```
//! # #[tokio::main(flavor = "current_thread")] async fn main() {
//! a2a_server::store::conformance::check(a2a_server::MemoryStore::new()).await;
//! # }
//! ```

use std::sync::Arc;
use std::time::Duration;

use a2a_types::{
    Artifact, ArtifactUpdate, ContextId, Event, Fold, Message, StatusUpdate, Task, TaskId,
    TaskState,
};
use tokio::task::JoinSet;

use super::*;
use TaskState::{Canceled, Completed, InputRequired, Submitted, Working};

/// Checks a store that is empty, and that no server is using.
///
/// # Panics
/// At the first thing that the store does wrong.
pub async fn check(store: impl Store) {
    let store = Arc::new(store);
    finds_overdue_tasks(&*store).await;
    appends_and_reads(&*store).await;
    refuses_stale_commits(&*store).await;
    keeps_scopes_apart(&*store).await;
    lists_in_order(&*store).await;
    keeps_claims(&*store).await;
    deletes(&*store).await;
    lets_one_of_many_win(&store).await;
}

/// Checks the methods that a server needs to send webhooks, on the same terms as [`check`].
///
/// # Panics
/// At the first thing that the store does wrong.
pub async fn check_webhooks(store: impl Store) {
    let log = Log::new(&scope(), "c", 1).to(&store, Working).await;
    let change = async |change| store.change_hook(&log.key, &change).await.expect("change_hook");
    let put = |hook: &Hook| HookChange::Put { hook: hook.clone(), limit: 2 };
    let first = Hook {
        id: AWKWARD.into(),
        config: AWKWARD.into(),
        serial: 1,
        holder: 11,
        cursor: 1,
        failing_since: 0,
        done: false,
    };
    let second = Hook { id: "second".into(), done: true, ..first.clone() };
    assert_eq!(
        store.change_hook(&scope().key(&log.key.id), &put(&first)).await.expect("change_hook"),
        None
    );
    assert_eq!(
        [change(put(&first)).await, change(put(&second)).await],
        [Some(first.clone()), Some(second.clone())]
    );
    assert_eq!(
        change(put(&Hook { id: "third".into(), ..first.clone() })).await,
        None,
        "one past the limit"
    );

    let moved = Hook { cursor: 2, failing_since: 5, ..first.clone() };
    assert_eq!(change(HookChange::Advance(moved.clone())).await, Some(moved.clone()));
    let replaced = Hook { serial: 2, cursor: 2, config: "new".into(), ..first.clone() };
    assert_eq!(
        change(put(&Hook { cursor: 3, done: true, ..replaced.clone() })).await,
        Some(replaced.clone())
    );
    assert_eq!(
        change(HookChange::Advance(moved)).await,
        None,
        "an advance of one that was replaced"
    );

    store.renew(11, Duration::from_secs(600)).await.expect("renew");
    store.renew(12, Duration::from_secs(600)).await.expect("renew");
    assert_eq!(store.adopt_hooks(12, 10).await.expect("adopt_hooks"), []);
    store.renew(11, Duration::ZERO).await.expect("renew");
    let adopted = Hook { holder: 12, ..replaced.clone() };
    assert_eq!(
        store.adopt_hooks(12, 10).await.expect("adopt_hooks"),
        [(log.key.clone(), adopted.clone())]
    );
    assert_eq!(change(HookChange::Advance(replaced)).await, None, "an advance by its old holder");

    let finished = log.clone().to(&store, Completed).await;
    assert_eq!(
        store.read(&log.key, 2).await.expect("read").expect("the record").events,
        finished.events[2..]
    );
    assert_eq!(change(HookChange::Delete(adopted.id.clone())).await, Some(adopted));
    assert_eq!(store.hooks(&log.key).await.expect("hooks"), [second]);
    finished.assert_stored(&store).await;
    store.delete(&log.key.scope, &Selection::Task(log.key.id.clone())).await.expect("delete");
    assert_eq!(store.hooks(&log.key).await.expect("hooks"), []);
}

/// Writes one record, and remembers what it should hold.
#[derive(Clone)]
struct Log {
    key: TaskKey,
    head: Head,
    events: Vec<Event>,
    task: Task,
}

/// Text that databases tend to choke on.
const AWKWARD: &str = "nul \0 quote ' \" \\ %_ é \u{1f98a}";

fn scope() -> Scope {
    Scope { tenant: AWKWARD.into(), owner: TaskId::random().as_str().into() }
}

impl Log {
    fn new(scope: &Scope, context: &str, updated: i64) -> Self {
        let (id, context_id) =
            (TaskId::from(format!("{AWKWARD}{}", TaskId::random())), ContextId::from(context));
        let head =
            Head { context_id: context_id.clone(), state: Submitted, updated, visible: true };
        let history = vec![Message::user(AWKWARD)];
        let task = Task {
            id: id.clone(),
            context_id,
            status: Submitted.into(),
            history,
            ..Task::default()
        };
        Self { key: scope.key(id), head, events: Vec::new(), task }
    }

    /// The next commit: the task if it is new, some chunks, and a status.
    fn next(&self, chunks: usize, state: TaskState) -> Commit {
        let chunk = |i| {
            let artifact =
                Artifact { artifact_id: "a".into(), ..Artifact::new("", format!("{i} {AWKWARD}")) };
            Event::Artifact(ArtifactUpdate {
                append: true,
                ..ArtifactUpdate::new(&self.task, artifact)
            })
        };
        let opening = self.events.is_empty().then(|| Event::Task(self.task.clone()));
        let status = Event::Status(StatusUpdate::new(&self.task, state));
        Commit {
            key: self.key.clone(),
            after: self.events.len() as u64,
            force: false,
            events: opening.into_iter().chain((0..chunks).map(chunk)).chain([status]).collect(),
            head: Head { state, ..self.head.clone() },
            notes: Some(format!("{state} {AWKWARD}").into()),
            claim: None,
            replica: 1,
        }
    }

    async fn apply(mut self, store: &impl Store, commit: Commit) -> Self {
        self.events.extend_from_slice(&commit.events);
        assert_eq!(store.commit(&commit).await.expect("commit"), self.events.len() as u64);
        Self { head: commit.head, ..self }
    }

    async fn to(self, store: &impl Store, state: TaskState) -> Self {
        let commit = self.next(1, state);
        self.apply(store, commit).await
    }

    async fn assert_stored(&self, store: &impl Store) {
        let record = store.read(&self.key, 0).await.expect("read").expect("the record");
        assert_eq!((&record.head, record.seq), (&self.head, self.events.len() as u64));
        let mut fold = Fold::default();
        fold.extend(&self.events);
        if let Some(json) = store.task_json(&self.key) {
            assert!(self.head.visible && self.head.state.is_terminal(), "only such a task is JSON");
            assert_eq!(&serde_json::from_str::<Task>(&json).expect("a task"), fold.task());
        }
        assert_eq!(record.into_task(), fold.into_task());
    }
}

async fn list(store: &impl Store, query: &Query) -> (Vec<TaskId>, u64) {
    let page = store.list(query).await.expect("list");
    let listed = page.records.into_iter().map(|record| {
        let (updated, mut task) = (record.head.updated, record.into_task());
        task.artifacts.retain(|_| query.artifacts);
        ((updated, task.id.clone()), task)
    });
    let listed: Vec<_> = listed.collect();
    if let Some(JsonPage { tasks, total }) = store.page_json(query) {
        let read =
            |(place, json): (_, String)| (place, serde_json::from_str(&json).expect("a task"));
        assert_eq!((&Vec::from_iter(tasks.into_iter().map(read)), total), (&listed, page.total));
    }
    (listed.into_iter().map(|((_, id), _)| id).collect(), page.total)
}

fn all(scope: &Scope) -> Query {
    Query { scope: scope.clone(), limit: 100, ..Query::default() }
}

fn ids<const N: usize>(logs: [&Log; N]) -> Vec<TaskId> {
    logs.map(|log| log.key.id.clone()).into()
}

async fn appends_and_reads(store: &impl Store) {
    let log = Log::new(&scope(), AWKWARD, 1).to(store, Working).await;
    let commit = Commit { notes: None, ..log.next(200, Working) };
    let log = log.apply(store, commit).await;
    for after in [0, 1, 3, 100, log.events.len()] {
        let record = store.read(&log.key, after as u64).await.expect("read").expect("the record");
        assert_eq!(record.events, log.events[after..], "the events after {after}");
    }
    let notes = async || store.read(&log.key, 0).await.expect("read").expect("the record").notes;
    assert_eq!(
        notes().await,
        format!("working {AWKWARD}").into(),
        "notes stay unless they are given"
    );
    let commit = Commit { events: [].into(), notes: Some("saved".into()), ..log.next(0, Working) };
    let saved = log.clone().apply(store, commit).await;
    assert_eq!(notes().await, "saved".into(), "a commit without events changes the notes");

    let log = saved.to(store, Completed).await;
    log.assert_stored(store).await;
    let page = store.list(&Query { artifacts: true, ..all(&log.key.scope) }).await.expect("list");
    assert_eq!(page.records[0].clone().into_task().artifacts[0].parts.len(), 202);
    let tail =
        store.read(&log.key, log.events.len() as u64).await.expect("read").expect("the record");
    assert_eq!(tail.events, []);
}

async fn refuses_stale_commits(store: &impl Store) {
    let refused =
        async |commit: Commit| matches!(store.commit(&commit).await, Err(StoreError::Conflict));
    let new = Log::new(&scope(), "c", 1);
    assert!(refused(Commit { after: 1, ..new.next(0, Working) }).await, "an append to no record");
    let stale = new.clone().to(store, Working).await;
    assert!(refused(new.next(0, Working)).await, "a second creation");
    let log = stale.clone().to(store, Working).await;
    assert!(refused(stale.next(0, Completed)).await, "an append behind the end");
    log.assert_stored(store).await;

    let log = log.apply(store, Commit { force: true, ..stale.next(0, Canceled) }).await;
    assert!(
        refused(Commit { force: true, ..log.next(0, Completed) }).await,
        "an append to a finished task"
    );
    log.assert_stored(store).await;
}

async fn keeps_scopes_apart(store: &impl Store) {
    let name = TaskId::random();
    let ours = Scope { tenant: format!("{name}a").into(), owner: "b".into() };
    let log = Log::new(&ours, "c", 1).to(store, Working).await;
    let glued = Scope { tenant: name.as_str().into(), owner: "ab".into() };
    for other in
        [glued, Scope { owner: "".into(), ..ours.clone() }, Scope { tenant: "".into(), ..ours }]
    {
        assert_eq!(store.read(&other.key(&log.key.id), 0).await.expect("read"), None);
        assert_eq!(
            list(store, &Query { context_id: Some("c".into()), ..all(&other) }).await,
            (vec![], 0)
        );
        assert!(
            store.delete(&other, &Selection::Context("c".into())).await.expect("delete").is_empty()
        );
        let twin = Log { key: other.key(&log.key.id), events: Vec::new(), ..log.clone() };
        twin.to(store, Completed).await.assert_stored(store).await;
    }
    log.assert_stored(store).await;
}

async fn lists_in_order(store: &impl Store) {
    let scope = scope();
    let a = Log::new(&scope, "x", 10).to(store, Working).await;
    let b = Log::new(&scope, "y", 20).to(store, Completed).await;
    let c = Log::new(&scope, "x", 30).to(store, InputRequired).await;
    let mut hidden = Log::new(&scope, "x", 40);
    hidden.head.visible = false;
    let hidden = hidden.to(store, Completed).await;
    let in_x = Query { context_id: Some("x".into()), ..all(&scope) };
    assert_eq!(list(store, &all(&scope)).await, (ids([&c, &b, &a]), 3));
    assert_eq!(list(store, &in_x).await, (ids([&c, &a]), 2));
    assert_eq!(list(store, &Query { since: Some(20), ..all(&scope) }).await, (ids([&c, &b]), 2));
    assert_eq!(list(store, &Query { conversation: true, ..in_x }).await.0, ids([&hidden, &c, &a]));

    let a = Log { head: Head { updated: 50, ..a.head.clone() }, ..a }.to(store, Completed).await;
    assert_eq!(
        list(store, &Query { state: Some(Completed), ..all(&scope) }).await,
        (ids([&a, &b]), 2)
    );
    assert_eq!(list(store, &Query { state: Some(Working), ..all(&scope) }).await, (vec![], 0));

    for _ in 0..80 {
        Log::new(&scope, "z", 5).to(store, Completed).await;
    }
    let (mut query, mut paged) = (Query { since: None, limit: 7, ..all(&scope) }, Vec::new());
    while let Some(last) = store.list(&query).await.expect("list").records.pop() {
        let (page, total) = list(store, &query).await;
        assert!(page.len() <= 7 && total == 83);
        paged.extend(page);
        query.after = Some((last.head.updated, last.into_task().id));
    }
    assert_eq!((paged, 83), list(store, &all(&scope)).await, "pages of records with equal times");
    store.delete(&scope, &Selection::Task(b.key.id)).await.expect("delete");
    assert_eq!(list(store, &all(&scope)).await.1, 82);
}

async fn keeps_claims(store: &impl Store) {
    let (ours, claim) = (scope(), Claim { key: [1; 16], message: [2; 16] });
    let claiming = |log: &Log| Commit { claim: Some(claim), ..log.next(0, Working) };
    let (first, second) = (Log::new(&ours, "c", 1), Log::new(&ours, "c", 2));
    let first = first.clone().apply(store, claiming(&first)).await.to(store, Completed).await;
    assert_eq!(
        store.claimed(&ours, claim.key).await.expect("claimed"),
        Some((first.key.id.clone(), claim.message))
    );
    assert_eq!(store.claimed(&scope(), claim.key).await.expect("claimed"), None);
    assert!(matches!(store.commit(&claiming(&second)).await, Err(StoreError::Duplicate)));
    assert_eq!(
        store.read(&second.key, 0).await.expect("read"),
        None,
        "a refused commit left a record"
    );

    store.delete(&ours, &Selection::Task(first.key.id)).await.expect("delete");
    assert_eq!(store.claimed(&ours, claim.key).await.expect("claimed"), None);
    second.clone().apply(store, claiming(&second)).await;
}

async fn deletes(store: &impl Store) {
    let scope = scope();
    let (gone, kept) =
        (Log::new(&scope, "x", 1), Log::new(&scope, "y", 2).to(store, Completed).await);
    let running = gone.clone().to(store, Working).await;
    assert_eq!(
        store.delete(&scope, &Selection::Context("x".into())).await.expect("delete"),
        ids([&gone])
    );
    assert!(matches!(store.commit(&running.next(0, Completed)).await, Err(StoreError::Conflict)));
    assert_eq!(list(store, &all(&scope)).await, (ids([&kept]), 1));
    let commit = gone.next(0, InputRequired);
    gone.apply(store, commit).await.assert_stored(store).await;
}

async fn finds_overdue_tasks(store: &impl Store) {
    let scope = scope();
    let overdue = async |replica, paused_before| {
        store.overdue(&Overdue { replica, paused_before, limit: 10 }).await.expect("overdue")
    };
    store.renew(1, Duration::from_secs(600)).await.expect("renew");
    let running = Log::new(&scope, "c", 1).to(store, Working).await;
    let paused = Log::new(&scope, "c", 100).to(store, InputRequired).await;
    Log::new(&scope, "c", 1).to(store, Completed).await;
    assert_eq!(overdue(2, 100).await, []);
    assert_eq!(overdue(2, 101).await, [(paused.key, 3)]);

    store.renew(1, Duration::ZERO).await.expect("renew");
    assert_eq!(overdue(2, 0).await, [(running.key.clone(), 3)]);
    assert_eq!(overdue(1, 0).await, [], "a replica's own tasks");
    store.renew(3, Duration::from_secs(600)).await.expect("renew");
    let commit = Commit { replica: 3, ..running.next(0, Working) };
    running.apply(store, commit).await;
    assert_eq!(overdue(2, 0).await, [], "a task that a live replica took over");
}

async fn lets_one_of_many_win(store: &Arc<impl Store>) {
    let scope = scope();
    let (log, claim) = (
        Log::new(&scope, "c", 1).to(&**store, Working).await,
        Claim { key: [3; 16], message: [4; 16] },
    );
    let appends = (0..16).map(|i| log.next(i, Completed));
    let claims = (0..16)
        .map(|_| Commit { claim: Some(claim), ..Log::new(&scope, "c", 1).next(0, Completed) });
    for rivals in [appends.collect::<Vec<_>>(), claims.collect()] {
        let race = rivals.into_iter().map(|commit| {
            let store = store.clone();
            async move { store.commit(&commit).await }
        });
        let mut results = race.collect::<JoinSet<_>>().join_all().await;
        results
            .retain(|result| !matches!(result, Err(StoreError::Conflict | StoreError::Duplicate)));
        assert!(matches!(results[..], [Ok(_)]), "{results:?}");
    }
}
