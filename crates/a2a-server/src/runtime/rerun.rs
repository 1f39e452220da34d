//! Takes an interrupted turn back to its checkpoint, so that running it again doubles nothing.

use std::collections::HashMap;

use a2a_types::{Artifact, ArtifactId, ArtifactUpdate, Event, Fold};

use super::notes::Live;

/// An artifact that an interrupted attempt began. The rerun's next one of this name takes its id.
pub(super) struct Leftover {
    pub(super) name: Option<String>,
    pub(super) id: ArtifactId,
    /// Whether some of it is from before the checkpoint, and stays.
    pub(super) begun: bool,
}

/// The updates that undo what `log` holds after the checkpoint, and the turn's unfinished artifacts.
pub(super) fn rewind(log: &[Event], live: &Live) -> (Vec<Event>, Vec<Leftover>) {
    let (kept, lost) = log.split_at(log.len().min(live.saved as usize));
    let mut fold = Fold::default();
    fold.extend(kept);
    let saved: HashMap<_, _> =
        fold.task().artifacts.iter().map(|a| (a.artifact_id.clone(), a.clone())).collect();
    fold.extend(lost);

    // For each artifact that this turn wrote before the checkpoint: was it still open there?
    let turn = kept.iter().skip(live.began as usize);
    let open: HashMap<_, _> = turn
        .filter_map(|event| match event {
            Event::Artifact(update) => Some((&update.artifact.artifact_id, !update.last_chunk)),
            _ => None,
        })
        .collect();

    let (mut undo, mut leftovers) = (Vec::new(), Vec::new());
    for artifact in &fold.task().artifacts {
        let (id, before) = (&artifact.artifact_id, saved.get(&artifact.artifact_id));
        if before != Some(artifact) {
            // The protocol cannot remove an artifact, so a new one is emptied.
            let blank = || Artifact { parts: vec!["".into()], ..artifact.clone() };
            let restored = before.cloned().unwrap_or_else(blank);
            undo.push(Event::Artifact(ArtifactUpdate::new(fold.task(), restored)));
        }
        if before.is_none() || open.get(id) == Some(&true) {
            let begun = before.is_some_and(|before| before.parts != ["".into()]);
            leftovers.push(Leftover { name: artifact.name.clone(), id: id.clone(), begun });
        }
    }
    (undo, leftovers)
}
