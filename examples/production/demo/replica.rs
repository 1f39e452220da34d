//! A stand-in for your process manager: it runs this program again, as a replica of the app.

use std::net::SocketAddr;
use std::process::Stdio;

use anyhow::{Context, Result, bail, ensure};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::net::TcpListener;
use tokio::process::{Child, Command};

use crate::app::{self, Settings};

pub(crate) const ARGUMENT: &str = "replica";

/// A replica's `main`. Yours would bind a fixed port, and stop on SIGTERM.
pub(crate) async fn main() -> Result<()> {
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    println!("{}", listener.local_addr()?);
    // The input ends when the demo does, however it dies, so no replica outlives it.
    let input_ended = async {
        let _ = tokio::task::spawn_blocking(|| std::io::stdin().lines().count()).await;
    };
    app::serve(Settings::from_env()?, listener, input_ended).await
}

/// A running replica. Dropping it kills it.
pub(super) struct Replica {
    pub(super) name: &'static str,
    pub(super) address: SocketAddr,
    process: Child,
}

impl Replica {
    /// Starts one with these variables, and waits until the app's own route answers.
    pub(super) async fn start(name: &'static str, variables: &[(&str, &str)]) -> Result<Self> {
        let mut command = Command::new(std::env::current_exe()?);
        command.arg(ARGUMENT).env("REPLICA", name).envs(variables.iter().copied());
        let mut process =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true).spawn()?;
        let mut lines = BufReader::new(process.stdout.take().context("no pipe")?).lines();
        let address = lines.next_line().await?.unwrap_or_default();
        if super::fetch(&format!("http://{address}/health")).await.is_err() {
            // Killing it now could cut off its own account of why.
            bail!("{name} did not start, and ended with {}", process.wait().await?);
        }
        Ok(Self { name, address: address.parse()?, process })
    }

    /// Ends it as a crash would, with no time to hand anything over.
    pub(super) async fn kill(&mut self) -> Result<()> {
        Ok(self.process.kill().await?)
    }

    /// Asks it to shut down, and waits until it has.
    pub(super) async fn stop(mut self) -> Result<()> {
        // Waiting closes its input first.
        let status = self.process.wait().await?;
        ensure!(status.success(), "{} ended with {status}", self.name);
        Ok(())
    }
}
