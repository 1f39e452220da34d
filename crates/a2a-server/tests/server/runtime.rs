//! What is committed is neither lost nor left untold.

use std::time::Duration;

use a2a_server::store::*;
use a2a_server::types::{TaskId, TaskState};
use a2a_server::{Server, Turn, agent_fn};
use serde_json::json;
use tokio::time::{sleep, timeout};

use crate::support::*;

/// A store whose answer to a cancel takes two seconds to come back.
struct Distant(MemoryStore);

impl Store for Distant {
    async fn commit(&self, commit: &Commit) -> Result<u64, StoreError> {
        let result = self.0.commit(commit).await;
        if commit.head.state == TaskState::Canceled {
            sleep(Duration::from_secs(2)).await;
        }
        result
    }

    async fn read(&self, key: &TaskKey, after: u64) -> Result<Option<Record>, StoreError> {
        self.0.read(key, after).await
    }

    async fn list(&self, query: &Query) -> Result<Page, StoreError> {
        self.0.list(query).await
    }

    async fn claimed(
        &self,
        scope: &Scope,
        key: Digest,
    ) -> Result<Option<(TaskId, Digest)>, StoreError> {
        self.0.claimed(scope, key).await
    }

    async fn delete(&self, scope: &Scope, which: &Selection) -> Result<Vec<TaskId>, StoreError> {
        self.0.delete(scope, which).await
    }

    async fn renew(&self, replica: ReplicaId, lease: Duration) -> Result<(), StoreError> {
        self.0.renew(replica, lease).await
    }

    async fn overdue(&self, overdue: &Overdue) -> Result<Vec<(TaskKey, u64)>, StoreError> {
        self.0.overdue(overdue).await
    }
}

#[tokio::test(start_paused = true)]
async fn a_cancel_whose_caller_leaves_during_the_commit_still_reaches_the_streams() {
    let idle = agent_fn(async |_: Turn| std::future::pending().await);
    let server = Server::new(card(), idle, Distant(MemoryStore::new())).unwrap();
    let mut params = say("go");
    params["configuration"] = json!({"returnImmediately": true});
    let task = json!({"id": call(&server, rpc("SendMessage", params)).await.task()["id"]});
    let stream = open(&server, rpc("SubscribeToTask", task.clone())).await;

    let cancel = call(&server, rpc("CancelTask", task));
    assert!(timeout(Duration::from_secs(1), cancel).await.is_err());
    assert!(whole(stream).await.text.contains("TASK_STATE_CANCELED"));
}

#[tokio::test(start_paused = true)]
async fn a_follow_up_in_the_agents_role_is_refused_or_else_kept() {
    let server = server();
    let id = call(&server, send("ask")).await.task()["id"].clone();
    let mut params = say_with("ask", "taskId", id.clone());
    params["message"]["role"] = json!("ROLE_AGENT");
    let mut turns = 1;
    for _ in 0..2 {
        turns += usize::from(call(&server, rpc("SendMessage", params.clone())).await.code() == 0);
    }
    let task = call(&server, rpc("GetTask", json!({"id": id}))).await;
    assert_eq!(task.text.matches(r#"{"text":"ask"}"#).count(), turns);
}
