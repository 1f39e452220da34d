//! Writing an artifact a chunk at a time.

use a2a_types::{Artifact, ArtifactId, ArtifactUpdate, Metadata, Part};

use super::{Turn, TurnError};

/// Streams one artifact, and sets its id, `append` and `lastChunk`. From [`Turn::artifact`].
///
/// An artifact that is still open when the turn ends well is closed for you.
#[derive(Debug)]
#[must_use = "nothing is sent until the first `append`"]
pub struct ArtifactWriter {
    turn: Turn,
    /// What the next chunk says about the artifact: after the first, only its id.
    head: Artifact,
    started: bool,
}

impl ArtifactWriter {
    pub(super) fn new(turn: Turn, name: String) -> Self {
        let name = Some(name).filter(|name| !name.is_empty());
        let leftover = turn.0.outbox.take_leftover(name.as_deref(), true);
        let (artifact_id, started) = leftover.unwrap_or_else(|| (ArtifactId::random(), false));
        Self { turn, head: Artifact { artifact_id, name, ..Artifact::default() }, started }
    }

    /// Sets the artifact's description.
    pub fn description(mut self, description: impl Into<String>) -> Self {
        self.head.description = Some(description.into());
        self
    }

    /// Sets the artifact's metadata.
    pub fn metadata(mut self, metadata: Metadata) -> Self {
        self.head.metadata = metadata;
        self
    }

    /// The artifact's id.
    pub fn id(&self) -> &ArtifactId {
        &self.head.artifact_id
    }

    /// Sends the next chunk.
    pub async fn append(&mut self, chunk: impl Into<Part>) -> Result<(), TurnError> {
        self.send(chunk.into(), false).await
    }

    /// Sends the last chunk. If there is nothing left to send, give `""`.
    pub async fn finish(mut self, chunk: impl Into<Part>) -> Result<(), TurnError> {
        self.send(chunk.into(), true).await
    }

    fn send(
        &mut self,
        chunk: Part,
        last_chunk: bool,
    ) -> impl Future<Output = Result<(), TurnError>> {
        let bare = Artifact { artifact_id: self.id().clone(), ..Artifact::default() };
        let artifact = Artifact { parts: vec![chunk], ..std::mem::replace(&mut self.head, bare) };
        let append = std::mem::replace(&mut self.started, true);
        let update = ArtifactUpdate { artifact, append, last_chunk, ..Default::default() };
        self.turn.update_artifact(update)
    }
}
