//! Every version and binding, against the one server.

use a2a::client::{ClientBuilder, Error};
use a2a::prelude::*;
use a2a::server::auth::ApiKeys;
use a2a::types::{Binding, ContextId, SendMessageRequest, Version};
use a2a_grpc::Grpc;
use a2a_testbed::Script;
use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use serde_json::{Value, json};
use tower::ServiceExt;

use crate::behaviour::suite;
use crate::support::*;

pub(crate) const WIRES: [(Binding, Version); 6] = [
    (Binding::JsonRpc, Version::V1_0),
    (Binding::Rest, Version::V1_0),
    (Binding::Grpc, Version::V1_0),
    (Binding::JsonRpc, Version::V0_3),
    (Binding::Rest, Version::V0_3),
    (Binding::JsonRpc, Version::V0_1),
];

pub(crate) fn on((binding, version): (Binding, Version)) -> ClientBuilder {
    Client::builder().transport(Grpc::new()).binding(binding).version(version)
}

fn server() -> Server {
    builder(Script).mount(Grpc::new()).build().unwrap()
}

macro_rules! suites {
    ($($name:ident = $wire:literal)*) => {$(
        mod $name {
            use super::*;

            suite!(on(WIRES[$wire]).connect(listen(&server()).await).await.unwrap());
        }
    )*};
}

suites!(jsonrpc_1_0 = 0 rest_1_0 = 1 grpc_1_0 = 2 jsonrpc_0_3 = 3 rest_0_3 = 4 jsonrpc_0_1 = 5);

/// A request as a peer sends it, with no version header.
pub(crate) async fn raw(
    server: &Server,
    method: &str,
    path: &str,
    body: Value,
) -> (http::response::Parts, String) {
    let request = http::Request::builder()
        .method(method)
        .uri(path)
        .header("content-type", "application/json");
    let Ok(response) = server
        .clone()
        .oneshot(request.body(Full::new(Bytes::from(body.to_string()))).unwrap())
        .await;
    let (head, body) = response.into_parts();
    (head, String::from_utf8(body.collect().await.unwrap().to_bytes().into()).unwrap())
}

async fn rpc(server: &Server, method: &str, params: Value) -> String {
    raw(server, "POST", "/", json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}))
        .await
        .1
}

async fn result(server: &Server, method: &str, params: Value) -> Value {
    serde_json::from_str::<Value>(&rpc(server, method, params).await).unwrap()["result"].take()
}

fn oldest(id: &str, text: &str) -> Value {
    json!({"id": id, "sessionId": ContextId::random(), "metadata": null, "historyLength": null,
        "message": {"role": "user", "parts": [{"type": "text", "text": text, "metadata": null}]}})
}

#[tokio::test]
async fn a_task_from_any_wire_can_be_read_and_answered_on_any_other() {
    let server = server();
    for (first, second) in WIRES.into_iter().flat_map(|first| WIRES.map(|second| (first, second))) {
        let [first, second] = [first, second].map(|wire| a2a::test::connect(&server, on(wire)));
        let asked = first.send("ask").await.unwrap();
        let done = task_of(&second, asked.follow_up("blue")).await;
        assert_eq!(history(&first.get(&done.id).await.unwrap()), ["ask", "What next?", "blue"]);
    }
}

#[tokio::test]
async fn data_is_unchanged_on_json_and_inexact_numbers_are_refused_on_grpc() {
    let server = server();
    for (wire, data) in WIRES
        .into_iter()
        .flat_map(|w| ["7", "null", "[1,{}]", "{\"n\":9007199254740993}"].map(|d| (w, d)))
    {
        let message = Message::user("parts").part(Part::data(data.parse::<Json>().unwrap()));
        let reply = a2a::test::connect(&server, on(wire)).send(message.clone()).await;
        match (wire.0, data.contains("993")) {
            (Binding::Grpc, true) => assert!(refusal(reply).message().contains("9007199254740993")),
            _ => assert_eq!(
                reply.unwrap().task().unwrap().artifacts[0].parts,
                message.parts,
                "{wire:?}"
            ),
        }
    }
}

#[tokio::test]
async fn a_method_that_0_1_and_0_3_share_is_answered_as_the_task_was_made() {
    let (server, id) = (server(), "the-callers-own-long-task-id");
    assert_eq!(
        result(&server, "tasks/send", oldest(id, "ask")).await["status"]["state"],
        "input-required"
    );
    let task = result(&server, "tasks/get", json!({"id": id})).await;
    assert!(
        task["sessionId"].is_string() && task["kind"].is_null() && task["history"].is_null(),
        "{task}"
    );
    assert!(rpc(&server, "tasks/resubscribe", json!({"id": id})).await.contains(r#""final":true"#));
    assert_eq!(
        result(&server, "tasks/send", oldest(id, "go on")).await["artifacts"][0]["parts"][0]["type"],
        "text"
    );
    assert!(rpc(&server, "tasks/send", oldest(id, "again")).await.contains("-32004"));
    assert!(rpc(&server, "tasks/send", oldest("1", "short")).await.contains("22 characters"));

    let newer = json!({"id": task_of(&connect(&server), "ask").await.id});
    assert_eq!(result(&server, "tasks/cancel", newer.clone()).await["kind"], "task");
    assert!(rpc(&server, "tasks/cancel", newer).await.contains("-32002"));
}

#[tokio::test]
async fn older_streams_have_no_ids_and_refuse_inside_an_event() {
    let message =
        json!({"messageId": "m", "role": "user", "parts": [{"kind": "text", "text": "stream:2"}]});
    let stream = rpc(&server(), "message/stream", json!({"message": message})).await;
    assert!(stream.lines().all(|line| line.is_empty() || line.starts_with("data: ")));
    assert_eq!(
        [r#""final":false"#, r#""final":true"#].map(|flag| stream.matches(flag).count()),
        [1, 1]
    );
    for (method, params) in
        [("message/stream", json!({"message": 1})), ("tasks/resubscribe", json!({"id": "x"}))]
    {
        assert!(
            rpc(&server(), method, params)
                .await
                .starts_with(r#"data: {"jsonrpc":"2.0","id":1,"error""#)
        );
    }
}

#[tokio::test]
async fn rest_takes_a_tenant_in_its_path_and_any_empty_body() {
    let server = server();
    let request = SendMessageRequest { tenant: Some("a/b c".into()), .."ask".into() };
    let id = task_of(&a2a::test::connect(&server, on(WIRES[1])), request).await.id;
    let (head, body) = raw(&server, "GET", &format!("/tasks/{id}"), Value::Null).await;
    assert!(
        head.status == 404
            && body.contains(r#""status":"NOT_FOUND""#)
            && body.contains("TASK_NOT_FOUND")
    );
    for body in [Value::Null, json!({})] {
        let (head, body) =
            raw(&server, "POST", &format!("/a%2Fb%20c/tasks/{id}:cancel"), body).await;
        assert!(
            head.headers["content-type"] == "application/json" && body.contains("CANCELED"),
            "{body}"
        );
    }
}

#[tokio::test]
async fn one_card_at_both_paths_has_every_versions_fields() {
    let server = builder(Script).auth(ApiKeys::header("X-API-Key")).build().unwrap();
    for path in [AgentCard::PATH, AgentCard::OLDER_PATH] {
        let (head, card) = raw(&server, "GET", path, Value::Null).await;
        let card: Value = serde_json::from_str(&card).unwrap();
        assert_eq!(head.headers["vary"], "A2A-Version");
        assert_eq!(
            [&card["url"], &card["supportedInterfaces"][0]["protocolVersion"]],
            ["http://localhost/", "1.0"]
        );
        assert_eq!(
            [&card["security"], &card["authentication"]["schemes"]],
            [&json!([{"apiKey": []}]), &json!(["ApiKey"])]
        );
        let scheme = &card["securitySchemes"]["apiKey"];
        assert_eq!(
            [&scheme["in"], &scheme["apiKeySecurityScheme"]["location"]],
            ["header", "header"]
        );
    }
}

#[tokio::test]
async fn a_narrowed_server_refuses_the_rest_and_its_card_follows() {
    let narrow = builder(Script)
        .mount(Grpc::new())
        .versions([Version::V0_3])
        .bindings([Binding::JsonRpc])
        .build()
        .unwrap();
    assert_eq!(narrow.card("http://a").supported_interfaces.len(), 1);
    assert_eq!(connect(&narrow).send("msg:hi").await.unwrap().text(), "msg:hi");
    let everything = server().card("http://localhost");
    for wire in WIRES.into_iter().filter(|wire| *wire != WIRES[3]) {
        let error = refusal(
            on(wire).service(narrow.clone()).from_card(everything.clone()).unwrap().send("x").await,
        );
        assert!(
            matches!(error.kind(), ErrorKind::VersionNotSupported | ErrorKind::MethodNotFound),
            "{wire:?}: {error}"
        );
        assert!(matches!(
            on(wire).from_card(narrow.card("http://a")),
            Err(Error::Discovery { .. })
        ));
    }
    assert!(builder(Script).versions([Version::V0_1]).bindings([Binding::Rest]).build().is_err());
}

#[tokio::test]
async fn a_card_that_does_not_say_its_version_is_tried_in_each() {
    let only = builder(Script).versions([Version::V0_1]).build().unwrap();
    let card: AgentCard =
        serde_json::from_value(json!({"name": "Early", "url": "http://localhost/"})).unwrap();
    let agent = Client::builder().service(only).from_card(card).unwrap();
    assert_eq!(agent.send("hello").await.unwrap().text(), "hello");
    assert_eq!(agent.interface().version(), Some(Version::V0_1));
}

#[tokio::test]
async fn grpc_mounts_in_a_tonic_server_of_the_users_own_with_its_layers() {
    let incoming = tonic::transport::server::TcpIncoming::bind(([127, 0, 0, 1], 0).into()).unwrap();
    let grpc = Grpc::at(incoming.local_addr().unwrap().to_string());
    let server = builder(Script)
        .mount(grpc)
        .auth(ApiKeys::header("X-API-Key").key("k", "ada"))
        .build()
        .unwrap();
    let card = server.card("http://localhost");
    tokio::spawn(
        tonic::transport::Server::builder()
            .add_service(a2a_grpc::Service(server))
            .serve_with_incoming(incoming),
    );
    let stranger = on(WIRES[2]).from_card(card.clone()).unwrap();
    assert_eq!(refusal(stranger.send("x").await).kind(), ErrorKind::Unauthenticated);
    crate::behaviour::streams_in_order(
        &on(WIRES[2]).header("X-API-Key", "k").from_card(card).unwrap(),
    )
    .await;
}
