//! Reading requests.

use a2a_jsonrpc::{Request, encode_error, encode_result};
use a2a_types::{Op, Operation, Version};

/// The id, the code and the field of the refusal.
#[track_caller]
fn refusal(body: impl AsRef<[u8]>) -> (String, i32, String) {
    let refusal = Request::decode(body.as_ref(), Some(Version::V1_0)).unwrap_err();
    let field = refusal.error.field().unwrap_or_default();
    assert!(refusal.error.message().contains(field), "{refusal:?}");
    (refusal.id.as_json().into(), refusal.error.kind().code(), field.into())
}

fn call(method: &str, params: &str) -> String {
    format!(r#"{{"jsonrpc":"2.0","id":1,"method":"{method}","params":{params}}}"#)
}

#[test]
fn members_may_come_in_any_order() {
    let members =
        [r#""jsonrpc":"2.0""#, r#""id":1"#, r#""method":"Get\u0054ask""#, r#""params":{"id":@}"#];
    let orders = (0..256_usize).map(|n| [n & 3, n >> 2 & 3, n >> 4 & 3, n >> 6]);
    for order in orders.filter(|order| (0..4).all(|member| order.contains(&member))) {
        let body = format!(r#"{{"extra":[],{}}}"#, order.map(|at| members[at]).join(",\n"));
        let request = Request::decode(body.replace('@', r#""t""#).as_bytes(), None).unwrap();
        assert_eq!((request.id.as_json(), request.operation), ("1", Operation::Get("t".into())));
        assert_eq!(refusal(body.replace('@', "[]")), ("1".into(), -32602, "id".into()));
    }
}

#[test]
fn an_id_is_echoed_exactly() {
    for id in ["0", "-1", "1.50", "1e3", "18446744073709551617", r#""7""#, r#""\u00e9 ""#, "null"] {
        let body = format!(r#"{{"jsonrpc":"2.0","id": {id} ,"method":"ListTasks"}}"#);
        let (mut result, mut error) = (Vec::new(), Vec::new());
        encode_result(&mut result, &Request::decode(body.as_bytes(), None).unwrap().id, &1);
        assert_eq!(result, format!(r#"{{"jsonrpc":"2.0","id":{id},"result":1}}"#).as_bytes());

        let refusal = Request::decode(body.replace("List", "Lose").as_bytes(), None).unwrap_err();
        encode_error(&mut error, &refusal.id, a2a_types::Version::V1_0, &refusal.error);
        assert!(error.starts_with(format!(r#"{{"jsonrpc":"2.0","id":{id},"error":"#).as_bytes()));
    }
}

#[test]
fn each_method_names_its_operation() {
    for (method, op) in [
        ("SendMessage", Op::Send),
        ("SendStreamingMessage", Op::Stream),
        ("GetTask", Op::Get),
        ("ListTasks", Op::List),
        ("CancelTask", Op::Cancel),
        ("SubscribeToTask", Op::Subscribe),
        ("CreateTaskPushNotificationConfig", Op::CreateWebhook),
        ("GetTaskPushNotificationConfig", Op::GetWebhook),
        ("ListTaskPushNotificationConfigs", Op::ListWebhooks),
        ("DeleteTaskPushNotificationConfig", Op::DeleteWebhook),
        ("GetExtendedAgentCard", Op::ExtendedCard),
    ] {
        for params in ["{}", "null"] {
            let request = Request::decode(call(method, params).as_bytes(), None).unwrap();
            assert_eq!((request.operation.op(), request.version), (op, Version::V1_0));
        }
    }
}

#[test]
fn a_body_that_is_not_json_is_a_parse_error() {
    let whole = call("GetTask", r#"{"id":"t"}"#);
    let cut = (0..whole.len()).map(|end| whole.as_bytes()[..end].to_vec());
    for body in cut.chain([format!("{whole}x").into(), b"{\"id\":\"\xff\"}".into()]) {
        assert_eq!(refusal(body), ("null".into(), -32700, String::new()));
    }
}

#[test]
fn json_that_is_no_request_is_an_invalid_request() {
    for (body, id, field) in [
        ("[]", "null", ""),
        ("7", "null", ""),
        (r#"{"jsonrpc":"2.0","method":"GetTask","method":"CancelTask"}"#, "null", ""),
        (r#"{"id":1,"method":"GetTask","params":{}}"#, "1", "jsonrpc"),
        (r#"{"jsonrpc":2.0,"id":1,"method":"GetTask"}"#, "1", "jsonrpc"),
        (r#"{"jsonrpc":"1.0","id":1,"method":"GetTask"}"#, "1", "jsonrpc"),
        (r#"{"jsonrpc":"2.0","id":1}"#, "1", "method"),
        (r#"{"jsonrpc":"2.0","id":1,"method":7}"#, "1", "method"),
        (r#"{"jsonrpc":"2.0","id":{},"method":"GetTask"}"#, "null", "id"),
        (r#"{"jsonrpc":"2.0","id":true,"method":"GetTask"}"#, "null", "id"),
    ] {
        assert_eq!(refusal(body), (id.into(), -32600, field.into()), "{body}");
    }
}

#[test]
fn an_unknown_method_is_not_found() {
    for method in ["", "sendmessage", &"é".repeat(500)] {
        assert_eq!(refusal(call(method, "7")), ("1".into(), -32601, String::new()));
    }
}

#[test]
fn a_parameter_of_the_wrong_type_is_named() {
    for (params, field) in [
        ("[]", ""),
        (r#"{"message":"hi"}"#, "message"),
        (r#"{"message":{"role":"ROLE_KING"}}"#, "message.role"),
        (r#"{"message":{"parts":[{"text":"a"},{}]}}"#, "message.parts[1]"),
        (r#"{"message":{"parts":[{"raw":"*"}]}}"#, "message.parts[0].raw"),
        (r#"{"message":{"metadata":[]}}"#, "message.metadata"),
        (r#"{"configuration":{"historyLength":1.5}}"#, "configuration.historyLength"),
    ] {
        assert_eq!(refusal(call("SendMessage", params)), ("1".into(), -32602, field.into()));
    }
}
