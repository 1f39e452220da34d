//! Round trips, and input that is no JSON-RPC at all.

use a2a_jsonrpc::{Id, Request, decode_response, encode_request, encode_result};
use a2a_types::{Op, Version};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::arbitrary::{operation, response, seeded};

fn read_every_way(bytes: &[u8]) {
    let _ = Request::decode(bytes, None);
    for op in Op::ALL {
        for version in [Version::V0_1, Version::V0_3, Version::V1_0] {
            let _ = decode_response(&String::from_utf8_lossy(bytes), *op, version);
        }
    }
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn a_request_survives_its_envelope(id: u64, operation in operation()) {
        let (id, version) = (Id::from(id), Version::V1_0);
        let decoded = Request::decode(&encode_request(&id, version, &operation)?, Some(version));
        prop_assert_eq!(decoded, Ok(Request { id, version, operation }));
    }

    #[test]
    fn a_result_survives_its_envelope_on_one_line((op, response) in response()) {
        let mut body = Vec::new();
        encode_result(&mut body, &Id::from(1), &response);
        prop_assert!(!body.contains(&b'\n') && !body.contains(&b'\r'));
        prop_assert_eq!(decode_response(str::from_utf8(&body)?, op, a2a_types::Version::V1_0), Ok(Ok(response)));
    }

    #[test]
    fn arbitrary_bytes_cause_no_panic(bytes in vec(any::<u8>(), 0..64)) {
        read_every_way(&bytes);
    }

    #[test]
    fn a_damaged_body_causes_no_panic(
        operation in operation(),
        (_, response) in response(),
        damage in vec((any::<Index>(), select(&b"{}[]\",:\\ 0-eun\xff"[..])), 1..4),
    ) {
        let mut result = Vec::new();
        encode_result(&mut result, &Id::from(1), &response);
        for mut body in [encode_request(&Id::from(1), Version::V1_0, &operation)?, result] {
            for (at, byte) in &damage {
                *at.get_mut(&mut body) = *byte;
                read_every_way(&body);
            }
        }
    }
}

#[test]
fn deep_nesting_does_not_overflow_the_stack() {
    let deep = "[".repeat(50_000) + &"]".repeat(50_000);
    for body in [
        r#"{"jsonrpc":"2.0","id":@,"method":"GetTask"}"#,
        r#"{"jsonrpc":"2.0","method":"SendMessage","params":{"x":@,"metadata":{"a":@},"tenant":1}}"#,
        r#"{"error":{"code":1,"data":@}}"#,
        r#"{"result":{"securityRequirements":[{"a":@}],"securitySchemes":{"a":@}}}"#,
    ] {
        read_every_way(body.replace('@', &deep).as_bytes());
    }
}
