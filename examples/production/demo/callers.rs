//! The callers, and what each must get. They know only the balancer's URL and the issuer's.

use std::io::Write;

use a2a::client::{Credentials, OAuthClient};
use a2a::prelude::*;
use a2a::timestamp::{TimestampExtension, timestamp};
use a2a::types::SendMessageRequest;
use anyhow::{Context, Result, ensure};

use super::replica::Replica;
use super::{inbox, issuer};
use crate::app::agents::story;

pub(super) const CLIENTS: issuer::Clients =
    &[("ada", "studio.read studio.send studio.cancel studio.webhooks"), ("eve", "studio.read")];
const HERO: &str = "a fox";

pub(super) struct Callers {
    pub(super) url: String,
    pub(super) issuer: String,
}

impl Callers {
    pub(super) async fn play(&self, replicas: &mut Vec<Replica>) -> Result<()> {
        self.are_refused().await?;
        let story = self.stream_through_a_crash(replicas).await?;

        let asked = self.sign_in("ada", "reviewer").await?.send(&*story).await?;
        println!("Reviewer: {}", asked.question().context("the reviewer did not ask")?);
        let post = asked.answer("Two Bridges").await?.error_for_state()?.text();
        ensure!(post == format!("# Two Bridges\n\n{story}"), "the post is {post:?}");
        println!("Counter: {}", self.sign_in("ada", "counter").await?.send(post).await?.text());
        Ok(())
    }

    fn url_of(&self, agent: &str) -> String {
        format!("{}/agents/{agent}", self.url)
    }

    async fn sign_in(&self, name: &str, agent: &str) -> Result<Client> {
        let oauth = OAuthClient::new(&self.issuer, name, issuer::secret_of(name));
        let builder = Client::builder().credentials(Credentials::new().oauth(oauth));
        Ok(builder.interceptor(TimestampExtension::new()).connect(self.url_of(agent)).await?)
    }

    async fn are_refused(&self) -> Result<()> {
        let stranger = Client::connect(self.url_of("writer")).await?;
        let eve = self.sign_in("eve", "writer").await?;
        for (who, client, kind) in [
            ("A stranger", stranger, ErrorKind::Unauthenticated),
            ("Eve, who may only read,", eve, ErrorKind::PermissionDenied),
        ] {
            let error = client.send(HERO).await.err().context(format!("{who} was let in"))?;
            ensure!(error.kind() == Some(kind), "{who} got {error:?}");
            println!("{who} sends: {error}");
        }
        Ok(())
    }

    async fn stream_through_a_crash(&self, replicas: &mut Vec<Replica>) -> Result<String> {
        let writer = self.sign_in("ada", "writer").await?;
        let (webhook, called_back) = inbox::open(&writer).await?;
        let mut run = writer.stream(SendMessageRequest::new(HERO).webhook(webhook)).await?;

        // The run reconnects by itself, so a caller needs no more than this loop.
        let (mut heard, mut killed) = (String::new(), false);
        while let Some(text) = run.next_text().await? {
            print!("{text}");
            std::io::stdout().flush()?;
            heard += &text;
            // Mid-line, so the caller has words that are past the writer's checkpoint.
            if heard.contains("Halfway over") && !std::mem::replace(&mut killed, true) {
                kill_its_replica(run.task().context("no task")?, replicas).await?;
            }
        }
        let story = story(HERO).concat();
        let reply = run.finish().await?.error_for_state()?;
        ensure!(reply.text() == story, "the task holds {:?}", reply.text());
        ensure!(killed && heard == story, "the stream gave {heard:?}");
        let stamp = timestamp(reply.artifact("story").context("no story")?)?;
        println!("The story came whole and once, stamped {}.", stamp.context("no timestamp")?);

        let told = called_back.await??.artifact("story").map(Artifact::text);
        ensure!(told.as_ref() == Some(&story), "the webhook gave {told:?}");
        println!("The signed webhook events add up to the same story.");
        Ok(story)
    }
}

/// Kills the replica that the writer's progress message names.
async fn kill_its_replica(task: &Task, replicas: &mut Vec<Replica>) -> Result<()> {
    let progress = task.status.message.as_ref().context("no progress message")?.text();
    let index = replicas.iter().position(|replica| progress.ends_with(replica.name));
    let mut replica = replicas.remove(index.context("no such replica")?);
    print!("[killing {}] ", replica.name);
    std::io::stdout().flush()?;
    replica.kill().await
}
