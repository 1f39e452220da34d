//! What is written is read back unchanged.

use a2a_types::Timestamp;
use a2a_types::{dialect::Dialect, read_json};
use proptest::prelude::*;

use crate::arbitrary::{operation, response, seeded, timestamp};

proptest! {
    #![proptest_config(seeded(192))]

    #[test]
    fn every_request_survives_json(operation in operation()) {
        let json = serde_json::to_string(&operation)?;
        prop_assert_eq!(read_json(&json, Dialect::V1_0.request_reader(operation.op()))?, operation);
    }

    #[test]
    fn every_result_survives_json((op, response) in response()) {
        let json = serde_json::to_string(&response)?;
        prop_assert_eq!(read_json(&json, Dialect::V1_0.response_reader(op))?, response);
    }

    #[test]
    fn a_timestamp_survives_its_text(time in timestamp()) {
        let text = time.to_string();
        prop_assert!(text.ends_with('Z') && [24, 27, 30].contains(&text.len()), "{text}");
        prop_assert_eq!(Timestamp::parse(&text), Some(time));
    }
}
