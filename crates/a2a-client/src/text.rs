//! Works out what is new in the text of a task's artifacts.

use std::collections::HashMap;

use a2a_types::{Artifact, ArtifactId};

#[derive(Default)]
pub(crate) struct Transcript {
    known: HashMap<ArtifactId, Known>,
    /// The artifact whose text was given out last.
    speaking: Option<ArtifactId>,
}

#[derive(Default)]
struct Known {
    /// What the caller has been given.
    given: String,
    /// How much of that the artifact holds now. A rerun cuts it back, and may say the rest again.
    held: usize,
}

impl Transcript {
    /// A transcript to which the text of `earlier` is not new.
    pub(crate) fn after(earlier: &[Artifact]) -> Self {
        let known = |given: String| Known { held: given.len(), given };
        Self {
            known: earlier.iter().map(|a| (a.artifact_id.clone(), known(a.text()))).collect(),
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
        let Known { given, held } = self.known.entry(id.clone()).or_default();
        let start = if append { *held } else { 0 };
        *held = start + text.len();
        let (from, continues) = match text.strip_prefix(&given[start..]) {
            Some(_) => (given.len(), true),
            None if given[start..].starts_with(&text) => return,
            // It now says something else, so it is given again from its beginning.
            None => (0, false),
        };
        given.replace_range(start.., &text);
        if from < given.len()
            && self.speaking.replace(id.clone()).is_some_and(|last| last != *id || !continues)
        {
            out.push('\n');
        }
        out.push_str(&given[from..]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A chunk that starts with `=` replaces the artifact.
    fn spoken(chunks: &[&str]) -> String {
        let (mut transcript, mut out) = (Transcript::default(), String::new());
        for chunk in chunks {
            let artifact = Artifact {
                artifact_id: "a".into(),
                ..Artifact::new("", chunk.trim_start_matches('='))
            };
            transcript.add(&artifact, !chunk.starts_with('='), &mut out);
        }
        out
    }

    #[test]
    fn what_a_rerun_says_again_is_given_once() {
        assert_eq!(
            spoken(&["one ", "twö ", "three ", "=one ", "tw", "ö three fo", "ur"]),
            "one twö three four"
        );
        assert_eq!(spoken(&["one ", "=", "=one two"]), "one two");
    }

    #[test]
    fn an_artifact_that_comes_to_say_something_else_starts_over_on_a_new_line() {
        assert_eq!(spoken(&["one ", "two ", "=one ", "t", "hree", "!"]), "one two \none three!");
        assert_eq!(spoken(&["é", "=è"]), "é\nè");
    }
}
