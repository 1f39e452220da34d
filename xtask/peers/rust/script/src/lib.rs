//! The testbed's behaviours as a series of steps, which each peer turns into its own events.

mod args;

use std::time::Duration;

pub use args::{Calls, option, port};

const CHUNK: &str = "0123456789abcdef0123456789abcdef";

/// One thing for an agent to do.
pub enum Step {
    /// Answer with a direct message.
    Reply(String),
    /// Answer with a direct message that holds the conversation so far.
    Recall,
    /// Move the task to a state.
    Enter(State),
    /// Add to the task's only artifact.
    Chunk { text: String, append: bool, last: bool },
}

/// The states that a script can enter.
pub enum State {
    Working,
    InputRequired,
    Completed,
}

/// What is left of one turn.
pub struct Script {
    opening: Option<Step>,
    rest: Rest,
}

enum Rest {
    Nothing,
    Hold,
    Panic,
    Chunks { text: String, count: u64, sent: u64, pause: Pause },
}

enum Pause {
    None,
    Yield,
    Sleep(Duration),
}

impl Script {
    /// Chooses the behaviour from a message's first text part.
    pub fn new(text: &str) -> Self {
        let working = || Step::Enter(State::Working);
        let (opening, rest) = match text {
            "ask" => (Step::Enter(State::InputRequired), Rest::Nothing),
            "recall" => (Step::Recall, Rest::Nothing),
            "hold" => (working(), Rest::Hold),
            "panic" => (working(), Rest::Panic),
            _ if text.starts_with("msg:") => (Step::Reply(text.into()), Rest::Nothing),
            _ => (working(), streamed(text).unwrap_or_else(|| chunks(text.into(), 1, Pause::None))),
        };
        Self { opening: Some(opening), rest }
    }

    /// Waits for as long as the behaviour says, then gives its next step.
    pub async fn next(&mut self) -> Option<Step> {
        if let Some(step) = self.opening.take() {
            return Some(step);
        }
        match &mut self.rest {
            Rest::Nothing => return None,
            Rest::Panic => panic!("boom"),
            Rest::Hold => tokio::time::sleep(Duration::from_secs(600)).await,
            Rest::Chunks { text, count, sent, pause } if *sent < *count => {
                match pause {
                    Pause::None => {}
                    Pause::Yield => tokio::task::yield_now().await,
                    Pause::Sleep(time) => tokio::time::sleep(*time).await,
                }
                *sent += 1;
                let last = sent == count;
                // A copy of a large text would be charged to the peer.
                let text = if last { std::mem::take(text) } else { text.clone() };
                return Some(Step::Chunk { text, append: *sent > 1, last });
            }
            Rest::Chunks { .. } => {}
        }
        self.rest = Rest::Nothing;
        Some(Step::Enter(State::Completed))
    }
}

fn streamed(text: &str) -> Option<Rest> {
    if let Some(count) = text.strip_prefix("stream:") {
        return Some(chunks(CHUNK.into(), count.parse().ok()?, Pause::None));
    }
    if let Some(count) = text.strip_prefix("ystream:") {
        return Some(chunks(CHUNK.into(), count.parse().ok()?, Pause::Yield));
    }
    let (count, rest) = text.strip_prefix("pace:")?.split_once(':')?;
    let (millis, size) = rest.split_once(':')?;
    let pause = Pause::Sleep(Duration::from_millis(millis.parse().ok()?));
    Some(chunks("x".repeat(size.parse().ok()?), count.parse().ok()?, pause))
}

fn chunks(text: String, count: u64, pause: Pause) -> Rest {
    Rest::Chunks { text, count, sent: 0, pause }
}
