//! Messages, converted both ways.

use a2a::prelude::*;
use a2a_rig::{from_rig, to_rig};
use rig::message::{self, AssistantContent, Document, DocumentSourceKind, ToolName, UserContent};

fn there_and_back(message: &Message) -> Message {
    from_rig(&to_rig(message).unwrap()).unwrap()
}

#[test]
fn text_and_files_come_back_as_they_went() {
    let image = Part::file("", "image/png", vec![0, 255]);
    let user = Message::user(vec![
        "Look".into(),
        image.clone(),
        Part::url("", "image/jpeg", "https://example.com/fox.jpg"),
        Part::file("", "application/pdf", vec![0, 254]),
        Part::file("", "text/markdown", "# Fox"),
        Part::file("", "audio/wav", vec![253]),
        Part::url("", "video/mp4", "https://example.com/fox.mp4"),
    ]);
    for message in [user, Message::agent("Here").part(image)] {
        let back = there_and_back(&message);
        assert_eq!((back.role, back.parts), (message.role, message.parts));
    }
}

#[test]
fn data_becomes_its_exact_text() {
    let text = r#"{"id":123456789012345678901234567890}"#;
    let data: Json = serde_json::from_str(text).unwrap();
    assert_eq!(to_rig(&Part::data(data).into()).unwrap(), message::Message::user(text));
}

#[test]
fn media_types_are_read_leniently_and_unknown_text_is_a_document() {
    for (given, read) in [("Text/CSV; charset=utf-8", "text/csv"), ("text/x-rust", "text/plain")] {
        let back = there_and_back(&Part::file("", given, "a,b").into());
        assert_eq!(back.parts, [Part::file("", read, "a,b")]);
    }
}

#[test]
fn what_rig_cannot_hold_is_an_error() {
    let messages = [
        Message::user("Look").part(Part::file("", "application/zip", vec![0x50, 0x4b, 0])),
        Message::user(Part::file("", "text/plain", vec![0xff])),
        Message::user(Part::url("", "", "https://example.com/fox")),
        Message::agent(Part::file("", "application/pdf", vec![1])),
    ];
    for message in messages {
        assert!(to_rig(&message).is_err(), "{message:?}");
    }
}

#[test]
fn what_a2a_cannot_hold_is_an_error() {
    let held = Document { data: DocumentSourceKind::file_id("file-1"), ..Document::default() };
    let messages = [
        message::Message::system("Be brief"),
        AssistantContent::reasoning("Hmm").into(),
        AssistantContent::tool_call("1", ToolName::new("add").unwrap(), ().into()).into(),
        held.into(),
        UserContent::image_base64("not base64!", None, None).into(),
    ];
    for message in messages {
        assert!(from_rig(&message).is_err(), "{message:?}");
    }
}
