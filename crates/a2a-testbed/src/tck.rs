//! The behaviours that the official conformance kits choose by a message's id.

use std::time::Duration;

use a2a_server::types::{Artifact, Part};
use a2a_server::{Agent, AgentError, Outcome, Turn};
use tokio::time::sleep;

/// The agent that the conformance kits expect.
#[derive(Clone, Copy, Debug)]
pub struct Tck;

impl Agent for Tck {
    async fn run(&self, turn: Turn) -> Result<Outcome, AgentError> {
        let is = |prefix: &str| turn.message().message_id.starts_with(prefix);
        let work =
            async |seconds| turn.working().await.map(|()| sleep(Duration::from_secs(seconds)));
        // A prefix comes before any shorter one that it starts with.
        let part = match () {
            () if is("tck-complete-task") => return Ok(Outcome::done()),
            () if is("tck-input-required") => return Ok(Outcome::ask("What next?")),
            () if is("tck-auth-required") => return Ok(Outcome::auth_required("Sign in")),
            () if is("tck-reject-task") => return Ok(Outcome::reject("Not this one")),
            () if is("tck-message-response") || is("tck-stream-002") => {
                return Ok(Outcome::reply("Direct message response"));
            }
            () if is("tck-delayed-complete") || is("test-resubscribe-message-id") => {
                work(if is("tck-") { 2 } else { 5 }).await?.await;
                return Ok(Outcome::done());
            }
            () if is("tck-artifact-file-url") => {
                Part::url("output.txt", "text/plain", "https://example.com/output.txt")
            }
            () if is("tck-artifact-file") => {
                Part::file("output.txt", "text/plain", "Generated file content")
            }
            () if is("tck-artifact-data") => {
                Part::data(serde_json::json!({"key": "value", "count": 42}))
            }
            () if is("tck-") => Part::text("Generated text content"),
            () => {
                turn.working().await?;
                return Ok(Outcome::ask("What next?"));
            }
        };
        turn.add_artifact(Artifact::new("output", part)).await?;
        Ok(Outcome::done())
    }
}
