//! Our client, for the benchmark. It prints how many bytes of text came back.

use anyhow::{Result, bail};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let [_, url, text, callers, each] = &*Vec::from_iter(std::env::args()) else {
        bail!("usage: URL TEXT CALLERS EACH");
    };
    let (agent, each) = (a2a_client::Client::connect(url).await?, each.parse()?);
    let caller = async |_| {
        let mut bytes = 0;
        for _ in 0..each {
            if text.starts_with("stream:") {
                let mut run = agent.stream(text).await?;
                while let Some(piece) = run.next_text().await? {
                    bytes += piece.len();
                }
            } else {
                bytes += agent.send(text).await?.text().len();
            }
        }
        anyhow::Ok(bytes)
    };
    let bytes = futures_util::future::try_join_all((0..callers.parse()?).map(&caller)).await?;
    println!("{}", bytes.iter().sum::<usize>());
    Ok(())
}
