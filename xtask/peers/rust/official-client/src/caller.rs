//! The official Rust SDK's client, for the benchmark. It prints how many bytes of text came back.

use a2a::{Message, Part, Role, SendMessageRequest, SendMessageResponse, StreamResponse};
use a2a_client::A2AClientFactory;
use a2a_client::agent_card::AgentCardResolver;
use anyhow::{Context, Result};
use futures::TryStreamExt;

fn length(parts: &[Part]) -> usize {
    parts.iter().filter_map(Part::as_text).map(str::len).sum()
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let calls = script::Calls::from_args().context("usage: URL TEXT CALLERS EACH")?;
    let card = AgentCardResolver::new(None).resolve(&calls.url).await?;
    let client = A2AClientFactory::builder().build().create_from_card(&card).await?;
    let caller = async |_| {
        let mut bytes = 0;
        for _ in 0..calls.each {
            let message = Message::new(Role::User, vec![Part::text(&calls.text)]);
            let request =
                SendMessageRequest { message, configuration: None, metadata: None, tenant: None };
            if calls.streams() {
                let mut events = client.send_streaming_message(&request).await?;
                while let Some(event) = events.try_next().await? {
                    if let StreamResponse::ArtifactUpdate(update) = event {
                        bytes += length(&update.artifact.parts);
                    }
                }
            } else if let SendMessageResponse::Task(task) = client.send_message(&request).await? {
                bytes += task.artifacts.iter().flatten().map(|a| length(&a.parts)).sum::<usize>();
            }
        }
        anyhow::Ok(bytes)
    };
    let bytes = futures::future::try_join_all((0..calls.callers).map(&caller)).await?;
    println!("{}", bytes.iter().sum::<usize>());
    Ok(())
}
