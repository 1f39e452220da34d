//! Every operation on every wire, for each kind of caller who should be refused.

use a2a::client::Error;
use a2a::prelude::*;
use a2a::server::Webhooks;
use a2a::server::auth::{ApiKeys, Policy, Principal, Scopes, forbidden};
use a2a::types::{ListTasksRequest, Op, Operation, SendMessageRequest, Version, Webhook};
use a2a_grpc::Grpc;
use a2a_testbed::Script;

use crate::support::*;
use crate::wires::{WIRES, on, raw};

const HOOK: &str = "https://example.com/hook";

fn server() -> Server {
    let all = Op::ALL.iter().map(|op| op.name()).chain(["base"]);
    let keys = ApiKeys::header("X-API-Key")
        .key("owner", Principal::new("ada").with_scopes(all.clone()))
        .key("other", Principal::new("grace").with_scopes(all))
        .key("few", Principal::new("ada").with_scopes(["base"]));
    let rules = Op::ALL.iter().filter(|op| **op != Op::Stream);
    let policy = rules.fold(Scopes::all("base"), |scopes, op| scopes.require(*op, op.name()));
    let server = builder(Script)
        .mount(Grpc::new())
        .auth(keys)
        .policy(policy)
        .webhooks(Webhooks::new().only(|_| false));
    server.extended_card(|card, _| card).build().unwrap()
}

/// Runs an operation on `task`, and says whether anything of the task came back.
async fn attempt(agent: &Client, op: Op, task: &Task) -> Result<bool, Error> {
    let message = Message::user("ask").task(&task.id).context(&task.context_id);
    let is_it = |got: &Task| got.history.len() > 1 || got.history.contains(&task.history[0]);
    Ok(match op {
        Op::Send => is_it(agent.send(message).await?.task().unwrap()),
        Op::Stream => is_it(
            &agent.get(&agent.stream(message).await?.finish().await?.task().unwrap().id).await?,
        ),
        Op::Get => is_it(&agent.get(&task.id).await?),
        Op::Cancel => agent.cancel(&task.id).await?.id == task.id,
        Op::Subscribe => agent.subscribe(&task.id).await?.next().await.unwrap().map(|_| true)?,
        Op::List => {
            !agent.list(ListTasksRequest::context(&task.context_id)).await?.tasks.is_empty()
        }
        Op::CreateWebhook => {
            agent.create_webhook(&task.id, Webhook::new(HOOK)).await.map(|_| true)?
        }
        Op::GetWebhook => agent.get_webhook(&task.id, "default").await.map(|_| true)?,
        Op::ListWebhooks => agent.list_webhooks(&task.id).await.map(|_| true)?,
        Op::DeleteWebhook => agent.delete_webhook(&task.id, "default").await.map(|()| true)?,
        Op::ExtendedCard => agent.extended_card().await.map(|_| false)?,
    })
}

#[tokio::test]
async fn every_operation_on_every_wire_refuses_all_but_its_owner() {
    let server = server();
    for (wire, op) in WIRES.into_iter().flat_map(|wire| Op::ALL.iter().map(move |op| (wire, *op))) {
        let lacks = match wire.1 {
            Version::V1_0 => &[][..],
            Version::V0_3 => &[Op::List],
            Version::V0_1 => &[Op::List, Op::ListWebhooks, Op::DeleteWebhook, Op::ExtendedCard],
        };
        if lacks.contains(&op) {
            continue;
        }
        let caller = |key: &str| {
            a2a::test::connect(
                &server,
                if key.is_empty() { on(wire) } else { on(wire).header("X-API-Key", key) },
            )
        };
        let mut request = SendMessageRequest::new(Message::user("ask").part("private"));
        request.configuration.get_or_insert_default().webhook =
            Some(Webhook { id: Some("default".into()), ..Webhook::new(HOOK) });
        let task = task_of(&caller("owner"), request).await;

        for key in ["", "wrong"] {
            assert_eq!(
                refusal(attempt(&caller(key), op, &task).await).kind(),
                ErrorKind::Unauthenticated,
                "{wire:?} {op:?}"
            );
        }
        let error = refusal(attempt(&caller("few"), op, &task).await);
        assert_eq!(error.kind(), ErrorKind::PermissionDenied, "{wire:?} {op:?}");
        // A stream needs the scope for sending, and a subscription may begin or end with a get.
        let needed = match op {
            Op::Stream => Op::Send,
            Op::Subscribe => Op::Get,
            op => op,
        };
        assert!(
            error.message().ends_with(&format!("scope {}", needed.name())),
            "{wire:?} {op:?}: {error}"
        );
        match attempt(&caller("other"), op, &task).await {
            Ok(leaked) => assert!(!leaked, "{wire:?} {op:?}"),
            refused => {
                assert_eq!(refusal(refused).kind(), ErrorKind::TaskNotFound, "{wire:?} {op:?}")
            }
        }
        assert_eq!(
            attempt(&caller("owner"), op, &task).await.unwrap(),
            op != Op::ExtendedCard,
            "{wire:?} {op:?}"
        );
    }
}

#[tokio::test]
async fn a_refusal_is_401_with_a_challenge_in_the_callers_own_protocol() {
    for (method, path, shape) in [
        ("POST", "/", r#""jsonrpc""#),
        ("GET", "/tasks/x:subscribe", r#""status":"UNAUTHENTICATED""#),
        ("POST", "/v1/message:send", r#""code":-32000"#),
    ] {
        let (head, body) = raw(&server(), method, path, serde_json::json!({})).await;
        assert!(
            head.status == 401
                && head.headers["www-authenticate"] == "ApiKey realm=\"a2a\""
                && body.contains(shape),
            "{body}"
        );
    }
}

#[tokio::test]
async fn a_policy_of_the_users_own_is_asked_and_scopes_without_authentication_fail_closed() {
    struct NoShouting;
    impl Policy for NoShouting {
        async fn check(
            &self,
            _: &a2a::server::Call,
            operation: &Operation,
        ) -> Result<(), a2a::types::Error> {
            let shouts =
                matches!(operation, Operation::Send(send) if send.message.text().ends_with('!'));
            if shouts { Err(forbidden("no shouting")) } else { Ok(()) }
        }
    }
    let agent = connect(&builder(Script).policy(NoShouting).build().unwrap());
    assert!(
        agent.send("hi").await.is_ok()
            && refusal(agent.send("hi!").await).message() == "no shouting"
    );
    let forgetful = connect(&builder(Script).policy(Scopes::new()).build().unwrap());
    assert_eq!(refusal(forgetful.send("hi").await).kind(), ErrorKind::Unauthenticated);
}

#[tokio::test]
async fn an_operation_that_no_rule_names_is_refused() {
    let keys =
        ApiKeys::header("X-API-Key").key("a", Principal::new("ada").with_scopes(["send", "read"]));
    let policy = Scopes::new().require(Op::Send, "send").require(Op::READS, "read");
    let server = builder(Script)
        .auth(keys)
        .policy(policy)
        .webhooks(crate::webhooks::local())
        .build()
        .unwrap();
    let agent = a2a::test::connect(&server, Client::builder().header("X-API-Key", "a"));
    let id = reach(&mut agent.stream("ask").await.unwrap(), TaskState::InputRequired).await;
    agent.get(&id).await.unwrap();
    assert_eq!(refusal(agent.cancel(&id).await).message(), "no scope permits CancelTask");
    let inbox = crate::webhooks::Inbox::start().await;
    let hooked = a2a::types::SendMessageRequest::new("hi").webhook(inbox.webhook());
    assert_eq!(refusal(agent.send(hooked).await).kind(), ErrorKind::PermissionDenied);
}
