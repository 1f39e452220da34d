//! Round trips through protobuf, and the numbers that it can and cannot carry.

use a2a_types::{Json, Operation, Part, SendMessageRequest};
use proptest::prelude::*;
use serde_json::Value;

use super::*;
use crate::arbitrary::{operation, response, seeded};

/// The value with its objects' keys in one order and its numbers as doubles, as protobuf has them.
fn canonical(value: &impl serde::Serialize) -> Value {
    fn doubles(value: &mut Value) {
        match value {
            Value::Number(number) => *value = (number.as_f64().unwrap() + 0.0).into(),
            Value::Array(items) => items.iter_mut().for_each(doubles),
            Value::Object(entries) => entries.values_mut().for_each(doubles),
            _ => {}
        }
    }
    let mut value = serde_json::to_value(value).unwrap();
    doubles(&mut value);
    value
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn a_request_survives_or_is_refused_for_a_number(operation in operation()) {
        match encode_request(&operation) {
            Ok(bytes) => prop_assert_eq!(canonical(&decode_request(operation.op(), bytes.into())?), canonical(&operation)),
            Err(error) => prop_assert!(error.message().contains("the number"), "{error}"),
        }
    }

    #[test]
    fn a_result_survives_or_is_refused((op, response) in response()) {
        match encode_response(&response) {
            Ok(bytes) => prop_assert_eq!(canonical(&decode_response(op, bytes.into())?), canonical(&response)),
            Err(error) => prop_assert!(error.message().contains("gRPC cannot carry"), "{error}"),
        }
    }

    #[test]
    fn arbitrary_bytes_cause_no_panic(bytes: Vec<u8>) {
        for op in a2a_types::Op::ALL {
            let _ = (decode_request(*op, bytes.clone().into()), decode_response(*op, bytes.clone().into()));
        }
    }
}

#[test]
fn whole_numbers_stay_whole_and_what_cannot_be_carried_is_an_error() {
    let through = |json: &str| {
        let send =
            Operation::Send(SendMessageRequest::new(Part::data(json.parse::<Json>().unwrap())));
        let Operation::Send(back) = decode_request(send.op(), encode_request(&send)?.into())?
        else {
            unreachable!()
        };
        Ok::<_, Error>(back.message.parts[0].as_data().unwrap().to_string())
    };
    for json in ["7", "null", "[9007199254740992,-1,0.1,[]]", r#"{"a":{}}"#] {
        assert_eq!(through(json).unwrap(), json);
    }
    for json in ["9007199254740993", "[1e999]", &("[".repeat(31) + &"]".repeat(31))] {
        assert_eq!(through(json).unwrap_err().field(), Some("message.parts.data"));
    }
    let deepest = r#"{"a":"#.repeat(30) + "1" + &"}".repeat(30);
    assert_eq!(through(&deepest).unwrap(), deepest);
}
