//! The agents, which know nothing of tokens, databases or webhooks.

use std::time::Duration;

use a2a::prelude::*;

/// Stands in for a model.
pub(crate) fn story(hero: &str) -> [String; 3] {
    [
        format!("Once {hero} set out to cross the river.\n"),
        "Halfway over, the bridge fell down.\n".into(),
        format!("So {hero} took the other bridge, and was home by dark.\n"),
    ]
}

/// Streams a story word by word, and saves its place after each line.
pub(crate) struct Writer {
    pub(crate) replica: String,
}

impl Writer {
    pub(crate) fn card() -> AgentCard {
        AgentCard::new("Writer", "Tells a story about whoever you name")
    }
}

impl Agent for Writer {
    async fn run(&self, turn: Turn) -> Result<Outcome, AgentError> {
        turn.progress(format!("Writing on {}", self.replica)).await?;
        let written: usize = turn.checkpoint()?.unwrap_or(0);
        let mut text = turn.artifact("story");
        for (index, line) in story(&turn.text()).iter().enumerate().skip(written) {
            for word in line.split_inclusive(' ') {
                text.append(word).await?;
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
            turn.save(&(index + 1)).await?;
        }
        Ok(Outcome::done())
    }
}

/// Asks for a title, and puts it over the text. Any replica can take the answer.
pub(crate) struct Reviewer;

impl Reviewer {
    pub(crate) fn card() -> AgentCard {
        AgentCard::new("Reviewer", "Gets a text ready to publish")
    }
}

impl Agent for Reviewer {
    async fn run(&self, turn: Turn) -> Result<Outcome, AgentError> {
        let Some(text) = turn.checkpoint::<String>()? else {
            return Ok(Outcome::ask("What is its title?").save(&turn.text())?);
        };
        let post = format!("# {}\n\n{text}", turn.text());
        turn.add_artifact(Artifact::new("post", post)).await?;
        Ok(Outcome::done())
    }
}

/// Replies directly, with no task.
pub(crate) struct Counter;

impl Counter {
    pub(crate) fn card() -> AgentCard {
        AgentCard::new("Counter", "Counts a text's words")
    }
}

impl Agent for Counter {
    async fn run(&self, turn: Turn) -> Result<Outcome, AgentError> {
        Ok(Outcome::reply(format!("{} words", turn.text().split_whitespace().count())))
    }
}
