//! Works out what is new in the text of a task's artifacts.

use std::collections::HashMap;

use a2a_types::{Artifact, ArtifactId};

#[derive(Default)]
pub(crate) struct Transcript {
    known: HashMap<ArtifactId, String>,
    /// The artifact whose text was given out last.
    speaking: Option<ArtifactId>,
}

impl Transcript {
    /// A transcript to which the text of `earlier` is not new.
    pub(crate) fn after(earlier: &[Artifact]) -> Self {
        Self {
            known: earlier.iter().map(|a| (a.artifact_id.clone(), a.text())).collect(),
            speaking: None,
        }
    }

    /// Whether no text has been new so far.
    pub(crate) fn is_silent(&self) -> bool {
        self.speaking.is_none()
    }

    /// Adds what is new in a chunk, or in a whole artifact, to `out`.
    pub(crate) fn add(&mut self, artifact: &Artifact, append: bool, out: &mut String) {
        let (id, text) = (&artifact.artifact_id, artifact.text());
        let known = self.known.entry(id.clone()).or_default();
        let (new, continues) = match text.strip_prefix(&**known) {
            _ if append => (&*text, true),
            Some(more) => (more, true),
            // It was cut back, and what follows will say the rest.
            None if known.starts_with(&text) => ("", true),
            None => (&*text, false),
        };
        if !new.is_empty()
            && self.speaking.replace(id.clone()).is_some_and(|last| last != *id || !continues)
        {
            out.push('\n');
        }
        out.push_str(new);
        if append { known.push_str(&text) } else { *known = text }
    }
}
