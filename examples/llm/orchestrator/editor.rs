//! The workflow: a loop, parallel calls, a branch, a fallback and a checkpoint.

use std::sync::Arc;

use a2a::delegate::{Delegation, outcome};
use a2a::prelude::*;
use futures_util::future::try_join_all;
use serde::{Deserialize, Serialize};

use crate::team::APPROVED;

const DRAFTS: usize = 4;

pub(crate) struct Editor(pub(crate) Arc<Directory>);

/// The checkpoint.
#[derive(Default, Serialize, Deserialize)]
struct Progress {
    slogan: Option<String>,
    /// The printer that has the job, by name.
    printer: Option<String>,
    printing: Delegation,
}

impl Agent for Editor {
    async fn run(&self, turn: Turn) -> Result<Outcome, AgentError> {
        let mut progress: Progress = turn.checkpoint()?.unwrap_or_default();
        if progress.slogan.is_none() {
            progress.slogan = self.draft(&turn).await?;
            turn.save(&progress).await?;
        }
        let Some(slogan) = progress.slogan.clone() else {
            return Ok(Outcome::fail("The reviewers approved no draft."));
        };

        // A fallback: the first printer that does not fail gets the job, and keeps it.
        for printer in self.0.with_skill("print") {
            let name = &printer.card().name;
            if progress.printer.as_ref().is_some_and(|chosen| chosen != name) {
                continue;
            }
            match progress.printing.relay(&turn, printer, &slogan).await {
                Ok(reply) if reply.state() != TaskState::Failed => {
                    progress.printer = Some(name.clone());
                    return Ok(outcome(&reply).save(&progress)?);
                }
                _ => turn.progress(format!("{name} failed")).await?,
            }
            progress.printing = Delegation::default();
        }
        Ok(Outcome::fail("No printer could do it."))
    }
}

impl Editor {
    /// Has the writer try again until every reviewer approves.
    async fn draft(&self, turn: &Turn) -> Result<Option<String>, AgentError> {
        let writer = self.0.named("Writer").ok_or("there is no writer")?;
        let mut request = Message::from(format!("Write a slogan for: {}", turn.text()));
        for number in 1..=DRAFTS {
            let draft = writer.send(request).await?.error_for_state()?;
            let slogan = draft.text();
            turn.progress(format!("Draft {number}: {slogan}")).await?;

            let reviews = self.0.with_tag("review").map(async |reviewer| {
                reviewer.send(&slogan).await?.error_for_state().map(|review| review.text())
            });
            let mut notes = try_join_all(reviews.collect::<Vec<_>>()).await?;
            notes.retain(|note| note != APPROVED);
            if notes.is_empty() {
                return Ok(Some(slogan));
            }
            turn.progress(notes.join(" ")).await?;
            request = draft.follow_up(notes.join(" "));
        }
        Ok(None)
    }
}
