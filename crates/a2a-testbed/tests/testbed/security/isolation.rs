//! Who can see what.

use a2a::prelude::*;
use a2a::server::auth::{ApiKeys, Principal};
use a2a::types::{ContextId, GetTaskRequest, ListTasksRequest, SendMessageRequest};
use a2a_testbed::Script;

use crate::support::*;

fn caller(server: &Server, key: &str) -> Client {
    a2a::test::connect(server, Client::builder().header("X-API-Key", key))
}

#[tokio::test]
async fn another_callers_task_and_context_do_not_exist() {
    let keys = ApiKeys::header("X-API-Key").key("a", "ada").key("g", "grace");
    let server = builder(Script).auth(keys).build().unwrap();
    let (ada, grace) = (caller(&server, "a"), caller(&server, "g"));
    let task = task_of(&ada, "ask").await;

    let expected = a2a::types::Error::task_not_found(&task.id);
    for error in [
        refusal(grace.get(&task.id).await),
        refusal(grace.cancel(&task.id).await),
        refusal(grace.subscribe(&task.id).await),
        refusal(grace.send(Message::user("x").task(&task.id)).await),
    ] {
        assert_eq!((error.kind(), error.message()), (expected.kind(), expected.message()));
    }
    assert_eq!(
        grace.list(ListTasksRequest::context(&task.context_id)).await.unwrap().total_size,
        0
    );
    assert_eq!(
        grace.send(Message::user("recall").context(&task.context_id)).await.unwrap().text(),
        ""
    );
    assert_eq!(ada.list(ListTasksRequest::default()).await.unwrap().tasks, [task]);
}

#[tokio::test]
async fn a_tenant_is_its_own_scope_and_may_be_restricted() {
    let keys =
        ApiKeys::header("X-API-Key").key("a", Principal::new("ada").with_tenants(["acme", "zeta"]));
    let ada = caller(&builder(Script).auth(keys).build().unwrap(), "a");
    let id =
        task_of(&ada, SendMessageRequest { tenant: Some("acme".into()), .."x".into() }).await.id;
    let get = async |tenant: &str| {
        ada.get(GetTaskRequest { tenant: Some(tenant.into()), ..(&id).into() }).await
    };
    assert_eq!(get("acme").await.unwrap().id, id);
    assert_eq!(refusal(get("zeta").await).kind(), ErrorKind::TaskNotFound);
    assert_eq!(refusal(get("other").await).kind(), ErrorKind::PermissionDenied);
}

#[tokio::test]
async fn anonymous_callers_need_long_ids_and_a_context_to_list() {
    let remote = |server: Server| {
        Client::builder()
            .service(server.clone())
            .from_card(server.card("https://example.com"))
            .unwrap()
    };
    let agent = remote(builder(Script).build().unwrap());
    let error = refusal(agent.send(Message::user("x").context("1")).await);
    assert!(error.field() == Some("message.contextId") && error.message().contains("22"));
    assert_eq!(refusal(agent.list(ListTasksRequest::default()).await).field(), Some("contextId"));
    agent.send(Message::user("x").context(ContextId::random())).await.unwrap();

    let agent = remote(builder(Script).single_user().build().unwrap());
    agent.send(Message::user("x").context("1")).await.unwrap();
    assert_eq!(agent.list(ListTasksRequest::default()).await.unwrap().total_size, 1);
}
