//! The behaviours that a message's first text part chooses.

use std::time::Duration;

use a2a_server::types::{AgentCard, Artifact, Part};
use a2a_server::{Agent, AgentError, Outcome, Turn};

/// Each chunk of `stream:N` and `ystream:N`.
pub const CHUNK: &str = "0123456789abcdef0123456789abcdef";

/// The testbed's card.
pub fn card() -> AgentCard {
    let description = "Does what the first text part of a message says";
    AgentCard::new("Testbed", description).input_modes(["*/*"]).output_modes(["*/*"])
}

/// The scripted agent.
///
/// | First text part | Behaviour |
/// |---|---|
/// | `msg:...` | A direct reply with the whole text |
/// | `stream:N` | N chunks of [`CHUNK`] in one artifact |
/// | `ystream:N` | The same, yielding to the scheduler before each |
/// | `pace:N:MS:SIZE` | N chunks of SIZE letters `x`, with a sleep of MS milliseconds before each |
/// | `count:N:MS` | The same with the numbers below N, each followed by a space |
/// | `hold` | Works for ten minutes |
/// | `ask` | Asks a question, whose answer is handled by this table |
/// | `panic` | Starts work, then panics |
/// | `recall` | A direct reply with the texts of the conversation so far |
/// | `parts` | One artifact with all of the message's parts |
/// | anything else | One artifact with the text |
#[derive(Clone, Copy, Debug)]
pub struct Script;

impl Agent for Script {
    async fn run(&self, turn: Turn) -> Result<Outcome, AgentError> {
        let parts = &turn.message().parts;
        let first = parts.iter().find(|part| part.as_text().is_some());
        let text = first.and_then(Part::as_text).unwrap_or_default();
        if let Some(first) = first.filter(|_| text.starts_with("msg:")) {
            return Ok(Outcome::reply(first.clone()));
        }
        match text {
            "ask" => return Ok(Outcome::ask("What next?")),
            "recall" => return Box::pin(recall(&turn)).await,
            _ => turn.working().await?,
        }
        match (text, Chunks::parse(text)) {
            ("hold", _) => tokio::time::sleep(Duration::from_secs(600)).await,
            ("panic", _) => panic!("boom"),
            (_, Some(chunks)) => chunks.send(&turn).await?,
            ("parts", _) => {
                turn.add_artifact(Artifact { parts: parts.clone(), ..Artifact::default() }).await?
            }
            _ => {
                turn.add_artifact(Artifact::new("", first.cloned().unwrap_or_else(|| "".into())))
                    .await?
            }
        }
        Ok(Outcome::done())
    }
}

async fn recall(turn: &Turn) -> Result<Outcome, AgentError> {
    let earlier = turn.conversation().all().await?;
    let texts = earlier.iter().flat_map(|exchange| [exchange.message.text(), exchange.answer()]);
    Ok(Outcome::reply(texts.filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n")))
}

struct Chunks {
    count: u64,
    /// Each chunk, unless it is its number.
    text: Option<String>,
    /// What comes before each chunk: nothing, a yield (zero) or a sleep.
    pause: Option<Duration>,
}

impl Chunks {
    fn parse(command: &str) -> Option<Self> {
        let (name, numbers) = command.get(..64).unwrap_or(command).split_once(':')?;
        let numbers: Vec<u64> =
            numbers.split(':').map(|n| n.parse().ok()).collect::<Option<_>>()?;
        let (count, text, pause) = match (name, &*numbers) {
            ("stream", &[count]) => (count, Some(CHUNK.into()), None),
            ("ystream", &[count]) => (count, Some(CHUNK.into()), Some(Duration::ZERO)),
            ("pace", &[count, ms, size]) if size <= 1 << 30 => {
                (count, Some("x".repeat(size as usize)), Some(Duration::from_millis(ms)))
            }
            ("count", &[count, ms]) => (count, None, Some(Duration::from_millis(ms))),
            _ => return None,
        };
        Some(Self { count, text, pause })
    }

    async fn send(self, turn: &Turn) -> Result<(), AgentError> {
        let mut artifact = turn.artifact("stream");
        for number in 0..self.count {
            match self.pause {
                Some(Duration::ZERO) => tokio::task::yield_now().await,
                Some(pause) => tokio::time::sleep(pause).await,
                None => {}
            }
            let chunk = self.text.clone().unwrap_or_else(|| format!("{number} "));
            if number + 1 == self.count {
                return Ok(artifact.finish(chunk).await?);
            }
            artifact.append(chunk).await?;
        }
        Ok(())
    }
}
