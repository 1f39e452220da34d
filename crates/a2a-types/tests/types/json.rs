//! Users' own JSON: data parts and metadata.

use a2a_types::{Json, Metadata, Part};

fn metadata(json: &str) -> Metadata {
    serde_json::from_str(json).unwrap()
}

#[test]
fn numbers_and_key_order_are_kept_exactly() {
    let numbers = ["7", "7.0", "-0", "9007199254740993", "1e400", "0.10000000000000000001"];
    for value in numbers.into_iter().chain(["null", "[1,[]]", r#"{"b":1,"a":2}"#]) {
        let json = format!(r#"{{"data":{value},"metadata":{{"n":{value}}}}}"#);
        let part: Part = serde_json::from_str(&json).unwrap();
        assert_eq!(serde_json::to_string(&part).unwrap(), json);
    }
}

#[test]
fn white_space_is_dropped_only_outside_strings() {
    let json: Json = "{\r\n\t\"a \\\" b\" : [ \"c \\\\\" , \" \" ]\n}".parse().unwrap();
    assert_eq!(json.as_str(), r#"{"a \" b":["c \\"," "]}"#);
}

#[test]
fn depth_counts_brackets_only_outside_strings() {
    let json: Json = r#"[{"a":["[[[[\"[["]},[]]"#.parse().unwrap();
    assert!(json.is_deeper_than(2));
    assert!(!json.is_deeper_than(3));
}

#[test]
fn changing_one_entry_of_metadata_leaves_the_others_exact() {
    let mut facts = metadata(r#"{"big":123456789012345678901234567890,"\u0061":1,"b":2}"#);
    facts.insert("a", "new");
    facts.remove("b");
    facts.merge(&metadata(r#"{"c":1.50}"#));
    let expected = r#"{"big":123456789012345678901234567890,"a":"new","c":1.50}"#;
    assert_eq!(serde_json::to_string(&facts).unwrap(), expected);
}

#[test]
fn metadata_tells_a_missing_entry_from_one_of_another_type() {
    let mut facts = metadata(r#"{"n":1}"#);
    assert_eq!(facts.get::<u8>("n").unwrap(), Some(1));
    assert_eq!(facts.get::<u8>("other").unwrap(), None);
    assert!(facts.get::<String>("n").is_err());
    facts.remove("n");
    assert!(facts.is_empty() && !facts.contains("n"));
}

#[test]
fn metadata_must_be_an_object_with_text_keys() {
    for wrong in ["[]", "1", r#""{}""#, r#"{"\ud800":1}"#] {
        assert!(serde_json::from_str::<Metadata>(wrong).is_err(), "{wrong}");
    }
}
