//! The agent that runs a program once for each message.

use std::ffi::OsString;
use std::process::Stdio;
use std::time::Duration;

use a2a_server::{Agent, AgentError, Outcome, Turn};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::Command;

use super::group::Group;
use crate::failure::{Failure, Result};
use crate::settings::SECRETS;

/// How long a canceled program has to clean up. The server drops the turn after two seconds.
const GRACE: Duration = Duration::from_secs(1);

pub(super) struct Program {
    name: OsString,
    args: Vec<OsString>,
}

impl Program {
    /// Fails now, rather than at the first message, if there is no such program.
    pub(super) fn find(command: &[OsString]) -> Result<Self> {
        let name = command[0].clone();
        which::which(&name).map_err(|_| {
            Failure::usage(format!("{name:?} is not a program that can be run"))
                .hint("check its path and mode; for a shell command, write `-- sh -c '...'`")
        })?;
        Ok(Self { name, args: command[1..].into() })
    }
}

impl Agent for Program {
    async fn run(&self, turn: Turn) -> std::result::Result<Outcome, AgentError> {
        turn.working().await?;
        let mut command = Command::new(&self.name);
        command.args(&self.args).stdin(Stdio::piped()).stdout(Stdio::piped());
        for secret in SECRETS {
            command.env_remove(secret);
        }
        let (mut child, mut group) = Group::spawn(&mut command)?;
        let pipes = child.stdin.take().zip(child.stdout.take());
        let (mut stdin, mut stdout) = pipes.ok_or("the program has no pipes")?;

        let text = turn.text();
        // A program need not read its input.
        let feed = async move { stdin.write_all(text.as_bytes()).await.or(Ok(())) };
        let wait = async {
            let status = child.wait().await?;
            // What it left running would keep its output open.
            group.kill();
            Ok(status)
        };
        let result = tokio::select! {
            result = async { tokio::try_join!(wait, feed, relay(&mut stdout, &turn)) } => Some(result),
            () = turn.cancelled() => None,
        };
        match result {
            Some(Ok((status, ..))) if status.success() => Ok(Outcome::done()),
            Some(Ok((status, ..))) => Ok(Outcome::fail(format!("The program ended with {status}"))),
            failed => {
                group.ask_to_end();
                let _ = tokio::time::timeout(GRACE, child.wait()).await;
                failed.transpose().map(|_| Outcome::fail("The program was stopped"))
            }
        }
    }
}

/// Streams the output into an artifact. A character may arrive in two reads.
async fn relay(
    output: &mut (impl AsyncRead + Unpin),
    turn: &Turn,
) -> std::result::Result<(), AgentError> {
    let (mut artifact, mut decoder) = (turn.artifact("output"), encoding_rs::UTF_8.new_decoder());
    let mut bytes = vec![0; 64 << 10];
    loop {
        let count = output.read(&mut bytes).await?;
        let mut text = String::with_capacity(decoder.max_utf8_buffer_length(count).unwrap_or(0));
        let _ = decoder.decode_to_string(&bytes[..count], &mut text, count == 0);
        text.shrink_to_fit();
        if !text.is_empty() {
            artifact.append(text).await?;
        }
        if count == 0 {
            return Ok(());
        }
    }
}
