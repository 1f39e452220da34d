//! The README's client.

use a2a::prelude::*;

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let agent = Client::connect("http://127.0.0.1:3000").await?;
    let mut run = agent.stream("Tell me about foxes").await?;
    while let Some(text) = run.next_text().await? {
        print!("{text}");
    }
    Ok(())
}
