//! The five ways to add timestamps, from doing it all yourself to doing nothing.

mod loopback;

use a2a::prelude::*;
use a2a::timestamp::{TimestampExtension, has_timestamp, latency, timestamp};
use a2a::types::ArtifactUpdate;
use anyhow::{Context, Result, ensure};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Way {
    Manual,
    Assisted,
    Events,
    Helper,
    Automatic,
}

struct Echo {
    way: Way,
    stamps: TimestampExtension,
}

impl Agent for Echo {
    async fn run(&self, turn: Turn) -> Result<Outcome, AgentError> {
        let mut echo = Artifact::new("echo", turn.text());
        match self.way {
            // Stamps whether or not the caller asked.
            Way::Manual => self.stamps.stamp(&mut echo),
            Way::Assisted => self.stamps.stamp_if_active(&turn, &mut echo),
            // For code that already deals in events, such as a relay of another agent's stream.
            Way::Events => {
                let mut event = Event::Artifact(ArtifactUpdate::new(turn.task(), echo));
                if self.stamps.is_active(&turn) {
                    self.stamps.stamp_event(&mut event);
                }
                if let Event::Artifact(update) = event {
                    turn.update_artifact(update).await?;
                }
                return Ok(Outcome::done());
            }
            // A stamper remembers what the request asked for, so its holder needs no turn.
            Way::Helper => self.stamps.stamper(&turn).stamp(&mut echo),
            Way::Automatic => {}
        }
        turn.add_artifact(echo).await?;
        Ok(Outcome::done())
    }
}

fn server(way: Way, stamps: &TimestampExtension) -> Result<Server> {
    let card = AgentCard::new("Echo", "Says it back");
    let echo = Echo { way, stamps: stamps.clone() };
    Ok(match way {
        Way::Automatic => Server::new(card, stamps.wrap_agent(echo), MemoryStore::new())?,
        _ => Server::new(stamps.add_to_card(card), echo, MemoryStore::new())?,
    })
}

#[tokio::main]
async fn main() -> Result<()> {
    let stamps = TimestampExtension::new();
    for way in [Way::Manual, Way::Assisted, Way::Events, Way::Helper, Way::Automatic] {
        let plain = Client::connect(loopback::serve(server(way, &stamps)?).await?).await?;

        // The wrapped client stamps its message, and asks the agent to do the same.
        let reply = stamps.wrap_client(&plain).send("hello").await?;
        let question = reply.task().and_then(|task| task.history.first()).context("no history")?;
        let echo = reply.artifact("echo").context("no echo")?;
        let time = timestamp(echo)?.context("the echo has no stamp")?;
        let delay = latency(question, echo)?.context("the question has no stamp")?;

        let unasked = plain.send("hello").await?;
        let unasked = has_timestamp(unasked.artifact("echo").context("no echo")?);
        ensure!(unasked == (way == Way::Manual), "only the manual way stamps unasked");
        println!("{way:?}: {time}, {delay:.1} after the question (stamps unasked: {unasked})");
    }
    Ok(())
}

#[test]
fn every_way_stamps_when_asked_and_only_the_manual_one_when_not() -> Result<()> {
    main()
}
