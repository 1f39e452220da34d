//! Works out what is new in the text of a task's artifacts.

use std::borrow::Cow;
use std::collections::HashMap;

use a2a_types::{Artifact, ArtifactId};

#[derive(Default)]
pub(crate) struct Transcript {
    known: Vec<Known>,
    /// Positions in `known`.
    index: HashMap<ArtifactId, usize>,
    /// The artifact whose text was given out last, which the next chunk is most likely of too.
    speaking: Option<usize>,
}

#[derive(Default)]
struct Known {
    id: ArtifactId,
    /// What the caller has been given.
    given: String,
    /// How much of that the artifact holds now. A rerun cuts it back, and may say the rest again.
    held: usize,
}

impl Transcript {
    /// A transcript to which the text of `earlier` is not new.
    pub(crate) fn after(earlier: &[Artifact]) -> Self {
        let mut transcript = Self::default();
        for artifact in earlier {
            let at = transcript.position(&artifact.artifact_id);
            let Known { given, held, .. } = &mut transcript.known[at];
            *given = artifact.text();
            *held = given.len();
        }
        transcript
    }

    /// Whether no text has been new so far.
    pub(crate) fn is_silent(&self) -> bool {
        self.speaking.is_none()
    }

    /// Adds what is new in a chunk, or in a whole artifact, to `out`.
    pub(crate) fn add(&mut self, artifact: &Artifact, append: bool, out: &mut String) {
        let at = self.position(&artifact.artifact_id);
        let Known { given, held, .. } = &mut self.known[at];
        let text = match &*artifact.parts {
            [only] => Cow::Borrowed(only.as_text().unwrap_or_default()),
            _ => artifact.text().into(),
        };
        let start = if append { *held } else { 0 };
        *held = start + text.len();
        let (from, continues) = match text.strip_prefix(&given[start..]) {
            Some(_) => (given.len(), true),
            None if given[start..].starts_with(&*text) => return,
            // It now says something else, so it is given again from its beginning.
            None => (0, false),
        };
        given.truncate(start);
        given.push_str(&text);
        if from < given.len()
            && self.speaking.replace(at).is_some_and(|last| last != at || !continues)
        {
            out.push('\n');
        }
        out.push_str(&given[from..]);
    }

    fn position(&mut self, id: &ArtifactId) -> usize {
        self.speaking.filter(|at| self.known[*at].id == *id).unwrap_or_else(|| {
            *self.index.entry(id.clone()).or_insert_with(|| {
                self.known.push(Known { id: id.clone(), ..Known::default() });
                self.known.len() - 1
            })
        })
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
