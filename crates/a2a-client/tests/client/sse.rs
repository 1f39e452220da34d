//! Reading server-sent events.

use a2a_client::Error;
use a2a_client::types::{ErrorKind, Event};
use futures_util::{TryStreamExt, stream};

use crate::mock::*;

#[tokio::test(start_paused = true)]
async fn events_are_the_same_wherever_the_bytes_are_cut() {
    let events = [task("WORKING", &[]), chunk("é\u{2028}🦊"), update("COMPLETED")];
    let [first, second, third] = events.each_ref().map(result);
    let (open, rest) = second.split_at(1);
    let wire = format!(
        "\u{feff}data: {first}\r\n\r\n: é\n\nid: 2\r\ndata:{open}\r\ndata: {rest}\r\nretry: 5\r\n\r\n\
         event: message\rdata: {third}\r\r"
    );
    let expected = events.map(|event| serde_json::from_str::<Event>(&event.to_string()).unwrap());
    let wire = wire.as_bytes();
    let halves = (0..=wire.len()).map(|at| vec![wire[..at].to_vec(), wire[at..].to_vec()]);
    for writes in halves.chain([wire.chunks(1).map(Vec::from).collect()]) {
        let (at, mock) = (writes[0].len(), Mock::new([raw_sse(stream::iter(writes))]));
        let run = mock.client().stream("go").await.unwrap();
        assert_eq!(run.try_collect::<Vec<_>>().await.unwrap(), expected, "cut at {at}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_stream_that_stops_at_any_byte_never_looks_finished() {
    let wire =
        [task("WORKING", &[]), chunk("a"), update("COMPLETED")].each_ref().map(data).concat();
    for end in 0..wire.len() {
        let mock = Mock::new([raw_sse(stream::iter([wire[..end].to_owned()]))]);
        let run = mock.client().stream("go").await.unwrap();
        let error = run.finish().await.unwrap_err();
        let named = matches!(&error, Error::Interrupted { task_id, .. } if *task_id == "t");
        assert_eq!(named, wire[..end].contains("\n\n"), "{error:?} at {end}");
    }
}

#[tokio::test]
async fn a_stream_that_is_refused_in_plain_json_is_a_typed_error() {
    let error = Mock::new([plain(failure(-32005))]).client().stream("go").await.unwrap_err();
    assert_eq!(error.kind(), Some(ErrorKind::ContentTypeNotSupported));
}

#[tokio::test]
async fn an_error_after_the_first_event_is_typed_and_final() {
    for (frame, kind) in [
        (format!("data: {}\n\n", failure(-32001)), ErrorKind::TaskNotFound),
        (format!("event: error\ndata: {}\n\n", failure(-32001)), ErrorKind::TaskNotFound),
        ("event: error\ndata: it broke\n\n".into(), ErrorKind::Internal),
    ] {
        let mock = Mock::new([raw_sse(stream::iter([data(&task("WORKING", &[])) + &frame]))]);
        let mut run = mock.client().stream("go").await.unwrap();
        assert!(matches!(run.next().await, Some(Ok(Event::Task(_)))));
        assert_eq!(run.next().await.unwrap().unwrap_err().kind(), Some(kind));
        assert!(run.finish().await.is_err());
    }
}

#[tokio::test]
async fn an_event_of_two_megabytes_is_read() {
    let text = "x".repeat(2 << 20);
    let wire = data(&task("COMPLETED", &[&text]));
    let writes = Vec::from_iter(wire.as_bytes().chunks(1400).map(Vec::from));
    let run = Mock::new([raw_sse(stream::iter(writes))]).client().stream("go").await.unwrap();
    assert!(run.finish().await.unwrap().text() == text);
}

#[tokio::test]
async fn a_line_or_an_event_that_never_ends_is_stopped_at_the_limit() {
    for write in ["data: xxxx", "data: xxxx\n"] {
        let mock = Mock::new([raw_sse(stream::iter([write; 1000]))]);
        let client = mock.builder().limits(|limits| limits.reply_bytes = 999).from_card(card(HOME));
        let error = client.unwrap().stream("go").await.unwrap().finish().await.unwrap_err();
        assert!(matches!(error, Error::TooLarge(999)) && error.to_string().contains("999"));
    }
}

#[tokio::test(start_paused = true)]
async fn comments_hold_a_stream_open_for_ten_minutes() {
    let mut writes = vec![(0, data(&task("WORKING", &[])))];
    writes.extend(vec![(50, ": still here\n\n".into()); 12]);
    writes.push((0, data(&saying(update("COMPLETED"), "late"))));
    let mock = Mock::new([slow_sse(writes)]);
    assert_eq!(spoken(&mut mock.client().stream("go").await.unwrap()).await.unwrap(), "late");
    assert_eq!(mock.methods(), ["SendStreamingMessage"]);
}

#[tokio::test(start_paused = true)]
async fn a_stream_that_falls_silent_resumes_from_its_last_id() {
    let opening = format!("id: 7\n{}", data(&task("WORKING", &["a"])));
    let mock = Mock::new([
        slow_sse(vec![(0, opening), (61, data(&update("FAILED")))]),
        sse(&[task("WORKING", &["a", "b"]), chunk("c"), update("COMPLETED")]),
    ]);
    assert_eq!(spoken(&mut mock.client().stream("go").await.unwrap()).await.unwrap(), "abc");
    assert_eq!(mock.methods(), ["SendStreamingMessage", "SubscribeToTask"]);
    assert_eq!(mock.seen()[1].headers["last-event-id"], "7");
}
