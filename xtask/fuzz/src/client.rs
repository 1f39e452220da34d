//! The client, on whatever a server streams.

use std::convert::Infallible;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use a2a_client::{Client, Retry};
use a2a_types::{AgentCard, AgentInterface, Binding, Event, Version};
use bytes::Bytes;
use futures_util::{StreamExt, stream};
use http_body::Frame;
use http_body_util::StreamBody;

/// However the bytes are cut, the events are the same.
pub(crate) fn sse(input: &[u8]) {
    let wires = [
        (Binding::JsonRpc, Version::V1_0),
        (Binding::Rest, Version::V1_0),
        (Binding::JsonRpc, Version::V0_3),
        (Binding::JsonRpc, Version::V0_1),
    ];
    crate::block_on(async {
        for wire in wires {
            let (whole, cut) =
                (read(wire, input, usize::MAX).await, read(wire, input, 1 + input.len() % 7).await);
            // 0.1 makes up ids.
            if wire.1 == Version::V0_1 {
                assert_eq!(whole.len(), cut.len())
            } else {
                assert_eq!(whole, cut)
            }
        }
    });
}

async fn read(
    (binding, version): (Binding, Version),
    input: &[u8],
    piece: usize,
) -> Vec<Option<Event>> {
    let pieces =
        Arc::new(Mutex::new(Some(Vec::from_iter(input.chunks(piece).map(Bytes::copy_from_slice)))));
    let server = tower::service_fn(move |_| {
        // A client that reconnects is refused.
        let pieces = pieces.lock().expect("no panic").take();
        let response = http::Response::builder().status(if pieces.is_some() { 200 } else { 400 });
        let frames =
            pieces.into_iter().flatten().map(|piece| Ok::<_, Infallible>(Frame::data(piece)));
        std::future::ready(
            response
                .header("content-type", "text/event-stream")
                .body(StreamBody::new(stream::iter(frames))),
        )
    });
    let mut card = AgentCard::new("Fuzz", "Streams anything");
    card.supported_interfaces.push(AgentInterface::new("http://localhost", binding, version));
    card.capabilities.streaming = Some(true);
    let builder = Client::builder().service(server).retry(Retry::times(0));
    let agent = builder
        .limits(|limits| limits.reconnect_timeout = Duration::ZERO)
        .from_card(card)
        .expect("a client");
    let Ok(run) = agent.stream("go").await else { return Vec::new() };
    run.map(Result::ok).collect().await
}
