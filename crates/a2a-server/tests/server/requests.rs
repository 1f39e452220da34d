//! What a request must look like, and how a wrong one is refused.

use a2a_server::types::AgentSkill;
use serde_json::{Value, json};

use crate::support::*;

#[tokio::test]
async fn a_malformed_envelope_gets_its_error_as_json_with_status_200() {
    for (body, code, id) in [
        ("", -32700, Value::Null),
        ("{", -32700, Value::Null),
        ("[]", -32600, Value::Null),
        (r#"{"id":4,"method":"GetTask"}"#, -32600, json!(4)),
        (r#"{"jsonrpc":"2.0","id":4,"method":"Dance"}"#, -32601, json!(4)),
    ] {
        let answer = call(&server(), post(body)).await;
        assert_eq!((answer.status, answer.code(), &answer.json["id"]), (200, code, &id), "{body}");
        assert_eq!(answer.header("content-type"), "application/json");
    }
}

#[tokio::test]
async fn a_wrong_message_is_refused_by_its_field_on_a_send_and_on_a_stream() {
    let mut negative = say("hi");
    negative["configuration"] = json!({"historyLength": -1});
    for (params, field) in [
        (json!({}), "message"),
        (say_with("hi", "messageId", ""), "message.messageId"),
        (say_with("hi", "role", Value::Null), "message.role"),
        (say_with("hi", "role", "ROLE_KING"), "message.role"),
        (say_with("hi", "parts", json!([])), "message.parts"),
        (say_with("hi", "parts", json!([{"text": "a", "url": "b"}])), "message.parts[0]"),
        (say_with("hi", "parts", json!([{"raw": "*"}])), "message.parts[0].raw"),
        (say_with("hi", "metadata", 7), "message.metadata"),
        (negative, "configuration.historyLength"),
    ] {
        for method in ["SendMessage", "SendStreamingMessage"] {
            let answer = call(&server(), rpc(method, params.clone())).await;
            assert_eq!((answer.fault(), &answer.json["id"]), ((-32602, field), &json!("r1")));
        }
    }
}

#[tokio::test]
async fn a_wrong_parameter_of_another_method_is_refused_by_its_field() {
    let server = builder(card()).single_user().build().unwrap();
    for (method, field, value) in [
        ("GetTask", "id", Value::Null),
        ("CancelTask", "id", json!("")),
        ("SubscribeToTask", "id", json!(7)),
        ("ListTasks", "pageSize", json!(0)),
        ("ListTasks", "pageSize", json!(101)),
        ("ListTasks", "pageToken", json!("made up")),
        ("ListTasks", "historyLength", json!(-1)),
        ("ListTasks", "status", json!("TASK_STATE_BORED")),
        ("ListTasks", "statusTimestampAfter", json!("yesterday")),
    ] {
        let answer = call(&server, rpc(method, json!({field: value}))).await;
        assert_eq!(answer.fault(), (-32602, field));
    }
    for size in [1, 100] {
        let page = call(&server, rpc("ListTasks", json!({"pageSize": size}))).await;
        let empty = json!({"tasks": [], "nextPageToken": "", "pageSize": size, "totalSize": 0});
        assert_eq!(page.json["result"], empty);
    }
}

#[tokio::test]
async fn an_unknown_task_is_not_found_by_any_method() {
    for method in ["GetTask", "CancelTask", "SubscribeToTask"] {
        let answer = call(&server(), rpc(method, json!({"id": "nobody's"}))).await;
        assert_eq!((answer.status, answer.code()), (200, -32001));
        assert_eq!(answer.json["error"]["data"][0]["reason"], "TASK_NOT_FOUND");
    }
}

#[tokio::test]
async fn the_version_is_matched_without_its_patch_number() {
    let server = server();
    for (version, code) in [("1.0.1", 0), ("", 0), ("9.9", -32009), ("1.1", -32009), ("x", -32009)]
    {
        let in_header = send("hi").with("a2a-version", version);
        let in_query = send("hi").without("a2a-version").at(&format!("/?A2A-Version={version}"));
        for request in [in_header, in_query] {
            let answer = call(&server, request).await;
            assert_eq!((answer.code(), &answer.json["id"]), (code, &json!("r1")), "{version}");
        }
    }
    assert_eq!(call(&server, send("hi").without("a2a-version")).await.reply(), "hi");
}

#[tokio::test]
async fn a_body_must_be_declared_as_json() {
    let server = server();
    for (kind, status) in [
        ("Application/JSON; charset=utf-8", 200),
        ("application/a2a+json", 200),
        ("text/plain", 415),
        ("text/plain; application/json", 415),
        ("application/x-www-form-urlencoded", 415),
    ] {
        assert_eq!(
            call(&server, send("hi").with("content-type", kind)).await.status,
            status,
            "{kind}"
        );
    }
    assert_eq!(call(&server, send("hi").without("content-type")).await.status, 415);
}

#[tokio::test]
async fn a_browser_gets_no_leave_to_call_from_another_origin() {
    let mut preflight = post("").with("origin", "https://other.test");
    *preflight.method_mut() = http::Method::OPTIONS;
    let answer = call(&server(), preflight).await;
    assert_eq!((answer.status, answer.header("access-control-allow-origin")), (405, ""));
}

#[tokio::test]
async fn a_part_must_be_of_a_type_that_the_card_or_a_skill_takes() {
    let skill =
        AgentSkill { input_modes: vec!["image/*".into()], ..AgentSkill::new("see", "Sees") };
    let server = builder(card().skill(skill)).build().unwrap();
    for (part, taken) in [
        (json!({"text": "#", "mediaType": "text/markdown"}), true),
        (json!({"raw": "", "mediaType": "TEXT/plain; charset=utf-8"}), true),
        (json!({"url": "u", "mediaType": "image/png"}), true),
        (json!({"raw": "", "mediaType": "application/pdf"}), false),
        (json!({"raw": ""}), false),
        (json!({"data": {}}), false),
    ] {
        let params = say_with("", "parts", json!([{"text": "hi"}, part]));
        let expected = if taken { (0, "") } else { (-32005, "message.parts[1]") };
        assert_eq!(call(&server, rpc("SendMessage", params)).await.fault(), expected, "{part}");
    }
}

#[tokio::test]
async fn an_agent_that_does_not_stream_refuses_streams() {
    let mut card = card();
    card.capabilities.streaming = Some(false);
    let server = builder(card).build().unwrap();
    assert_eq!(call(&server, rpc("SendStreamingMessage", say("hi"))).await.code(), -32004);
    assert_eq!(call(&server, rpc("SubscribeToTask", json!({"id": "t"}))).await.code(), -32004);
}

#[tokio::test]
async fn a_local_server_answers_only_to_a_loopback_host() {
    let local = server().local();
    for host in ["localhost", "LOCALHOST:80", "a.localhost", "127.0.0.1:3000", "[::1]:3000"] {
        assert_eq!(call(&local, send("hi").with("host", host)).await.reply(), "hi", "{host}");
    }
    for host in ["other.test", "localhost.other.test", "127.0.0.1.other.test:80", "notlocalhost"] {
        for request in [send("hi"), get_card("")] {
            let answer = call(&local, request.with("host", host)).await;
            assert!(answer.status == 403 && answer.text.contains("public_url"), "{answer:?}");
        }
        assert_eq!(call(&server(), send("hi").with("host", host)).await.reply(), "hi");
    }
}

#[tokio::test]
async fn a_rest_error_has_the_status_of_its_response_as_its_code() {
    let plain = post("{}").at("/message:send").with("content-type", "text/plain");
    for (request, status) in [
        (plain, 415),
        (get_card("").at("/"), 405),
        (get_card("").at("/nowhere/at/all"), 404),
        (get_card("").at("/tasks/unknown"), 404),
        (get_card("").with("host", "a@b"), 400),
    ] {
        let answer = call(&server(), request).await;
        assert_eq!((answer.status, &answer.json["error"]["code"]), (status, &json!(status)));
    }
}
