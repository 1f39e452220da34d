//! The client of `a2a-protocol-sdk`, for the benchmark. It prints how many bytes of text came back.

use a2a_protocol_sdk::client::ClientBuilder;
use a2a_protocol_sdk::types::{
    Message, MessageSendParams, Part, SendMessageResponse, StreamResponse,
};
use anyhow::{Context, Result};

fn length(parts: &[Part]) -> usize {
    parts.iter().filter_map(Part::text_content).map(str::len).sum()
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let calls = script::Calls::from_args().context("usage: URL TEXT CALLERS EACH")?;
    let client = ClientBuilder::new(&calls.url).build()?;
    let caller = async |_| {
        let mut bytes = 0;
        for _ in 0..calls.each {
            let message = Message::user_text(uuid::Uuid::new_v4().to_string(), &calls.text);
            let request = MessageSendParams::new(message);
            if calls.streams() {
                let mut events = client.stream_message(request).await?;
                while let Some(event) = events.next().await.transpose()? {
                    if let StreamResponse::ArtifactUpdate(update) = event {
                        bytes += length(&update.artifact.parts);
                    }
                }
            } else if let SendMessageResponse::Task(task) = client.send_message(request).await? {
                bytes += task.artifacts.iter().flatten().map(|a| length(&a.parts)).sum::<usize>();
            }
        }
        anyhow::Ok(bytes)
    };
    let bytes = futures::future::try_join_all((0..calls.callers).map(&caller)).await?;
    println!("{}", bytes.iter().sum::<usize>());
    Ok(())
}
