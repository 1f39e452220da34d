//! Making stamps.

use std::fmt;
use std::sync::Arc;

use a2a_types::{AgentCard, AgentExtension, Event, Role, Timestamp};
use time::OffsetDateTime;

use crate::{NAMES, Stampable, URI};

/// Stamps messages and artifacts with the time, and never over a stamp that is there.
///
/// It is also a server's `Extension`, and a client's `Interceptor`.
#[derive(Clone)]
pub struct TimestampExtension {
    clock: Arc<dyn Fn() -> OffsetDateTime + Send + Sync>,
}

impl TimestampExtension {
    /// The extension, on the system's clock.
    pub fn new() -> Self {
        Self::with_clock(OffsetDateTime::now_utc)
    }

    /// The extension, on your clock.
    pub fn with_clock(clock: impl Fn() -> OffsetDateTime + Send + Sync + 'static) -> Self {
        Self { clock: Arc::new(clock) }
    }

    /// Declares the extension in a card, for an agent that does its own stamping.
    pub fn add_to_card(&self, mut card: AgentCard) -> AgentCard {
        let missing: Vec<_> =
            declarations().filter(|new| card.extension(&new.uri).is_none()).collect();
        card.capabilities.extensions.extend(missing);
        card
    }

    /// Whether a card declares the extension.
    pub fn is_supported(&self, card: &AgentCard) -> bool {
        declared_uri(card).is_some()
    }

    /// Stamps a message or an artifact.
    pub fn stamp(&self, object: &mut impl Stampable) {
        self.under([URI]).stamp(object);
    }

    /// Stamps the artifacts and the agent's messages that an event holds.
    pub fn stamp_event(&self, event: &mut Event) {
        self.under([URI]).stamp_event(event);
    }

    /// A stamper for whichever of the extension's URIs are among these.
    pub(crate) fn under<'a>(&self, uris: impl IntoIterator<Item = &'a str> + Clone) -> Stamper {
        let keys = NAMES
            .map(|(uri, key)| uris.clone().into_iter().any(|active| active == uri).then_some(key));
        Stamper { extension: self.clone(), keys }
    }

    /// Like `2024-01-15T10:30:45.123456+00:00`.
    fn now(&self) -> String {
        let now = Timestamp::try_from((self.clock)()).unwrap_or_default();
        let mut text = now.to_string();
        // It has 3, 6 or 9 decimals, and then a `Z`.
        text.truncate((text.len() - 1).min(26));
        let end = if text.len() < 26 { "000+00:00" } else { "+00:00" };
        text + end
    }
}

impl Default for TimestampExtension {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for TimestampExtension {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("TimestampExtension").finish_non_exhaustive()
    }
}

pub(crate) fn declarations() -> impl Iterator<Item = AgentExtension> {
    let descriptions = [
        "Stamps messages and artifacts with the time.",
        "The same, under the URI in its specification.",
    ];
    NAMES
        .into_iter()
        .zip(descriptions)
        .map(|((uri, _), description)| AgentExtension::new(uri, description))
}

pub(crate) fn declared_uri(card: &AgentCard) -> Option<&'static str> {
    NAMES.into_iter().map(|(uri, _)| uri).find(|uri| card.extension(uri).is_some())
}

/// Stamps for one request: it does nothing unless that request activated the extension.
#[derive(Clone, Debug)]
pub struct Stamper {
    extension: TimestampExtension,
    keys: [Option<&'static str>; 2],
}

impl Stamper {
    /// Whether the request activated the extension.
    pub fn is_active(&self) -> bool {
        self.keys != [None, None]
    }

    /// Stamps a message or an artifact.
    pub fn stamp(&self, object: &mut impl Stampable) {
        for key in self.keys.into_iter().flatten() {
            if !object.metadata().contains(key) {
                // A stamp under the other key is the object's time, and is repeated under this one.
                let earlier = NAMES
                    .iter()
                    .find_map(|(_, key)| object.metadata().get::<a2a_types::Json>(key).ok()?);
                object
                    .metadata_mut()
                    .insert(key, earlier.unwrap_or_else(|| self.extension.now().into()));
            }
        }
    }

    /// Stamps the artifacts and the agent's messages that an event holds. A chunk that is appended
    /// gets no stamp, so that its artifact keeps the first.
    pub fn stamp_event(&self, event: &mut Event) {
        let (history, message, artifacts) = match event {
            Event::Task(task) => {
                (&mut *task.history, task.status.message.as_mut(), &mut *task.artifacts)
            }
            Event::Message(message) => (&mut [][..], Some(message), &mut [][..]),
            Event::Status(update) => (&mut [][..], update.status.message.as_mut(), &mut [][..]),
            Event::Artifact(update) if update.append => return,
            Event::Artifact(update) => {
                (&mut [][..], None, std::slice::from_mut(&mut update.artifact))
            }
        };
        history
            .iter_mut()
            .chain(message)
            .filter(|m| m.role != Role::User)
            .for_each(|message| self.stamp(message));
        artifacts.iter_mut().for_each(|artifact| self.stamp(artifact));
    }
}
