//! Runs other A2A SDKs against ours, each as client and as server.

mod install;
mod js;
mod peers;
mod python;

use std::fs::{self, File};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

use self::peers::{PEERS, Peer, Role};
use crate::process::{Served, cargo, succeed, target};

/// The tests that drive our client against the agent at `A2A_PEER_URL`.
const OUR_CLIENT: &str = "test --workspace --test testbed -- --ignored peer::";
const ROW_LIMIT: Duration = Duration::from_secs(120);

/// Runs every row whose name contains `filter`.
pub(crate) fn run(filter: &str) -> Result<()> {
    let rows: Vec<_> = Row::all().filter(|row| row.name().contains(filter)).collect();
    ensure!(!rows.is_empty(), "no row's name contains {filter:?}");
    for row in &rows {
        row.peer.install()?;
    }
    if rows.iter().any(|row| row.role == Role::Client) {
        succeed(&mut cargo("build --workspace --bins"))?;
    }
    if rows.iter().any(|row| row.role == Role::Server) {
        build_our_client()?;
    }

    let outcomes: Vec<_> = rows.iter().map(Row::run).collect();
    println!();
    for (row, outcome) in rows.iter().zip(&outcomes) {
        match outcome {
            Ok(()) => println!("ok     {}", row.name()),
            Err(error) => println!("FAILED {}: {error:#}", row.name()),
        }
    }
    let failed = outcomes.iter().filter(|outcome| outcome.is_err()).count();
    println!("interop: {} passed, {failed} failed", rows.len() - failed);
    ensure!(failed == 0, "some rows failed");
    Ok(())
}

/// Lints and type-checks the peers' scripts.
pub(crate) fn lint() -> Result<()> {
    python::lint(PEERS.iter().filter_map(Peer::python_package))?;
    js::lint()
}

/// Builds the tests outside any row's time limit. Cargo passes when it finds none, so this fails.
fn build_our_client() -> Result<()> {
    let listing = cargo(OUR_CLIENT).arg("--list").stderr(std::io::stderr()).output()?;
    let found = String::from_utf8_lossy(&listing.stdout).contains("peer::");
    ensure!(listing.status.success() && found, "`cargo {OUR_CLIENT}` has no tests to run");
    Ok(())
}

/// One peer, in one role, over one binding. Ours takes the other role.
struct Row {
    peer: &'static Peer,
    role: Role,
    binding: &'static str,
}

impl Row {
    fn all() -> impl Iterator<Item = Self> {
        PEERS.iter().flat_map(|peer| {
            peer.bindings.iter().flat_map(move |&binding| {
                peer.roles.iter().map(move |&role| Self { peer, role, binding })
            })
        })
    }

    fn name(&self) -> String {
        let Peer { name, version, .. } = self.peer;
        format!("{name}-{version}/{}/{}", self.binding.to_lowercase(), self.role.name())
    }

    /// Shows what the server printed only on failure, since a crashing agent is one of the checks.
    fn run(&self) -> Result<()> {
        println!("\n== {}", self.name());
        let log = tempfile::NamedTempFile::new()?;
        let outcome = self.exchange(log.as_file());
        if outcome.is_err() {
            println!("-- the server's output\n{}", String::from_utf8_lossy(&fs::read(log.path())?));
        }
        outcome
    }

    fn exchange(&self, log: &File) -> Result<()> {
        let mut server = match self.role {
            Role::Client => Command::new(target().join("debug/a2a-testbed")),
            Role::Server => self.peer.command(Role::Server),
        };
        let served = Served::start(server.stdout(log.try_clone()?).stderr(log.try_clone()?))?;
        match self.role {
            Role::Client => {
                succeed_in_time(self.peer.command(Role::Client).args([&served.url(), self.binding]))
            }
            Role::Server => succeed_in_time(
                cargo(OUR_CLIENT)
                    .env("A2A_PEER_URL", served.url())
                    .env("A2A_PEER_VERSION", self.peer.wire_version())
                    .env("A2A_PEER_BINDING", self.binding),
            ),
        }
    }
}

fn succeed_in_time(client: &mut Command) -> Result<()> {
    let mut child = client.spawn().with_context(|| format!("cannot run {client:?}"))?;
    let deadline = Instant::now() + ROW_LIMIT;
    while Instant::now() < deadline {
        if let Some(status) = child.try_wait()? {
            ensure!(status.success(), "the client ended with {status}");
            return Ok(());
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    child.kill()?;
    child.wait()?;
    bail!("the client took more than {ROW_LIMIT:?}")
}
