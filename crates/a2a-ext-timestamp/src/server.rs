//! The server's side.

use a2a_server::extension::Extension;
use a2a_server::{Agent, AgentError, Outcome, ServerBuilder, Turn};
use a2a_types::{AgentExtension, Event};

use crate::{Stampable, Stamper, TimestampExtension};

impl TimestampExtension {
    /// Whether this turn's request activated the extension.
    pub fn is_active(&self, turn: &Turn) -> bool {
        self.stamper(turn).is_active()
    }

    /// Stamps a message or an artifact if this turn's request activated the extension.
    pub fn stamp_if_active(&self, turn: &Turn, object: &mut impl Stampable) {
        self.stamper(turn).stamp(object);
    }

    /// A stamper for this turn's request, to pass to code that need not know of the turn.
    pub fn stamper(&self, turn: &Turn) -> Stamper {
        self.under(turn.active_extensions().iter().map(String::as_str))
    }

    /// An agent that brings the extension to whichever server serves it.
    pub fn wrap_agent<A: Agent>(&self, agent: A) -> impl Agent + use<A> {
        Stamped(self.clone(), agent)
    }
}

impl Extension for TimestampExtension {
    fn declarations(&self) -> Vec<AgentExtension> {
        crate::extension::declarations().collect()
    }

    fn on_event(&self, uri: &str, event: &mut Event) {
        // Most events are chunks or bare statuses, with nothing to stamp.
        match event {
            Event::Artifact(update) if update.append => {}
            Event::Status(update) if update.status.message.is_none() => {}
            _ => self.under([uri]).stamp_event(event),
        }
    }
}

struct Stamped<A>(TimestampExtension, A);

impl<A: Agent> Agent for Stamped<A> {
    fn run(&self, turn: Turn) -> impl Future<Output = Result<Outcome, AgentError>> + Send {
        self.1.run(turn)
    }

    fn configure(&self, server: ServerBuilder) -> ServerBuilder {
        self.1.configure(server).extension(self.0.clone())
    }
}
