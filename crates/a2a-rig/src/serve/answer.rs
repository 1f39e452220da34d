//! Streams what the model says into an artifact, and takes back what rig discards.

use a2a_server::{AgentError, ArtifactWriter, Turn, TurnError};
use a2a_types::{Artifact, ArtifactUpdate};
use rig_core::message::AssistantContent;

use crate::convert::agent_part;

const NAME: &str = "answer";

pub(super) struct Answer<'a> {
    turn: &'a Turn,
    artifact: ArtifactWriter,
    /// The text of the model calls that went on to a tool.
    kept: String,
    /// The text of the current model call.
    current: String,
}

impl<'a> Answer<'a> {
    pub(super) fn new(turn: &'a Turn) -> Self {
        Self { turn, artifact: turn.artifact(NAME), kept: String::new(), current: String::new() }
    }

    pub(super) async fn say(&mut self, text: &str) -> Result<(), TurnError> {
        if text.is_empty() {
            return Ok(());
        }
        if self.current.is_empty() && !self.kept.is_empty() {
            self.artifact.append("\n\n").await?;
        }
        self.current.push_str(text);
        self.artifact.append(text).await
    }

    /// Ends the current model call, whose text stands.
    pub(super) fn keep(&mut self) {
        if !self.current.is_empty() && !self.kept.is_empty() {
            self.kept.push_str("\n\n");
        }
        self.kept.push_str(&std::mem::take(&mut self.current));
    }

    /// Removes the text of the current model call.
    pub(super) async fn take_back(&mut self) -> Result<(), TurnError> {
        if std::mem::take(&mut self.current).is_empty() {
            return Ok(());
        }
        let artifact_id = self.artifact.id().clone();
        let artifact = Artifact { artifact_id, ..Artifact::new(NAME, &self.kept) };
        self.turn.update_artifact(ArtifactUpdate { artifact, ..Default::default() }).await
    }

    /// Adds what rig does not stream: images, and structured output that came as a tool call.
    pub(super) async fn finish(mut self, content: &[AssistantContent]) -> Result<(), AgentError> {
        let texts = content.iter().filter_map(|content| match content {
            AssistantContent::Text(text) => Some(text.text()),
            _ => None,
        });
        let text: String = texts.collect();
        if text != self.current {
            self.take_back().await?;
            self.say(&text).await?;
        }
        for image in content.iter().filter(|c| matches!(c, AssistantContent::Image(_))) {
            self.artifact.append(agent_part(image)?).await?;
        }
        Ok(())
    }
}
