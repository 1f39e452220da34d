//! Errors' codes and details.

use a2a_types::{Error, ErrorKind};
use serde_json::{Value, json};

#[test]
fn each_protocol_error_has_its_code_in_every_binding() {
    use ErrorKind::*;
    for (kind, code, reason, http, grpc) in [
        (TaskNotFound, -32001, "TASK_NOT_FOUND", 404, 5),
        (TaskNotCancelable, -32002, "TASK_NOT_CANCELABLE", 400, 9),
        (PushNotificationNotSupported, -32003, "PUSH_NOTIFICATION_NOT_SUPPORTED", 400, 9),
        (UnsupportedOperation, -32004, "UNSUPPORTED_OPERATION", 400, 9),
        (ContentTypeNotSupported, -32005, "CONTENT_TYPE_NOT_SUPPORTED", 400, 3),
        (InvalidAgentResponse, -32006, "INVALID_AGENT_RESPONSE", 500, 13),
        (ExtendedCardNotConfigured, -32007, "EXTENDED_AGENT_CARD_NOT_CONFIGURED", 400, 9),
        (ExtensionRequired, -32008, "EXTENSION_SUPPORT_REQUIRED", 400, 9),
        (VersionNotSupported, -32009, "VERSION_NOT_SUPPORTED", 400, 9),
    ] {
        let found = (kind.code(), kind.reason(), kind.http_status(), kind.grpc_status().0);
        assert_eq!(found, (code, reason, http, grpc));
        assert_eq!(
            (ErrorKind::from_code(code), ErrorKind::from_reason(reason)),
            (kind, Some(kind))
        );
    }
}

#[test]
fn a_bare_code_never_stands_for_a_refusal_by_http() {
    assert_eq!(ErrorKind::from_code(-32600), ErrorKind::InvalidRequest);
    assert_eq!(ErrorKind::from_code(-32603), ErrorKind::Internal);
    assert_eq!(ErrorKind::from_code(-32000), ErrorKind::Other(-32000));
}

#[test]
fn details_give_the_reason_and_the_field() {
    let details: Value = Error::invalid("a.b", "is wrong").details().parse().unwrap();
    let expected = json!([
        {"@type": "type.googleapis.com/google.rpc.ErrorInfo",
            "reason": "INVALID_PARAMS", "domain": "a2a-protocol.org"},
        {"@type": "type.googleapis.com/google.rpc.BadRequest",
            "fieldViolations": [{"field": "a.b", "description": "a.b: is wrong"}]},
    ]);
    assert_eq!(details, expected);
}

#[test]
fn a_peers_details_are_kept_whatever_their_shape() {
    for data in [json!("text"), json!({"a": 1}), json!([1, {"fieldViolations": 2}])] {
        let error = Error::received(ErrorKind::Internal, "no", Some(data.clone().into()));
        assert_eq!((error.kind(), error.details()), (ErrorKind::Internal, data.into()));
    }
}

#[test]
fn a_reason_from_another_domain_does_not_change_the_kind() {
    let data = json!([{"@type": "type.googleapis.com/google.rpc.ErrorInfo",
        "reason": "UNAUTHENTICATED", "domain": "models.example.com"}]);
    let error = Error::received(ErrorKind::Internal, "the model refused", Some(data.into()));
    assert_eq!(error.kind(), ErrorKind::Internal);
}
