//! Reading responses.

use a2a_jsonrpc::{Id, decode_response, encode_error};
use a2a_types::{Error, ErrorKind, Op, Response};

#[test]
fn an_error_keeps_its_kind_text_and_field_even_where_kinds_share_a_code() {
    use ErrorKind::*;
    for kind in [Parse, TaskNotFound, Unauthenticated, PermissionDenied, Unavailable, Other(7)] {
        let mut body = Vec::new();
        encode_error(
            &mut body,
            &Id::default(),
            a2a_types::Version::V1_0,
            &Error::new(kind, "no\n").at("a.b"),
        );
        let error =
            decode_response(str::from_utf8(&body).unwrap(), Op::Get, a2a_types::Version::V1_0)
                .unwrap()
                .unwrap_err();
        assert_eq!((error.kind(), error.message(), error.field()), (kind, "no\n", Some("a.b")));
    }
}

#[test]
fn a_null_beside_the_result_or_the_error_is_ignored() {
    let failed = decode_response(
        r#"{"result":null,"error":{"code":-32001}}"#,
        Op::Get,
        a2a_types::Version::V1_0,
    );
    assert_eq!(failed.unwrap().unwrap_err().kind(), ErrorKind::TaskNotFound);
    let done =
        decode_response(r#"{"error":null,"result":{"id":"t"}}"#, Op::Get, a2a_types::Version::V1_0);
    assert!(matches!(done, Ok(Ok(Response::Task(task))) if task.id == "t"));
}

#[test]
fn only_a_delete_may_have_no_result() {
    for body in [r#"{"jsonrpc":"2.0","id":1}"#, r#"{"jsonrpc":"2.0","id":1,"result":null}"#] {
        assert_eq!(
            decode_response(body, Op::DeleteWebhook, a2a_types::Version::V1_0),
            Ok(Ok(Response::Empty {}))
        );
        assert!(decode_response(body, Op::Get, a2a_types::Version::V1_0).is_err());
    }
    assert!(
        decode_response(r#"{"detail":"Not Found"}"#, Op::DeleteWebhook, a2a_types::Version::V1_0)
            .is_err()
    );
}

#[test]
fn a_malformed_result_names_its_field() {
    let error = decode_response(
        r#"{"result":{"task":{"status":{"state":99}}}}"#,
        Op::Send,
        a2a_types::Version::V1_0,
    );
    assert_eq!(error.unwrap_err().field(), Some("result.task.status.state"));
}
