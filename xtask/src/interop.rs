//! Runs other A2A SDKs against ours, each as client and as server.

mod features;
mod peers;

use std::fs::{self, File};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use xtask::scripts::{self, Scripts};

use self::features::{FEATURES, Feature};
use self::peers::{PEERS, Peer, Role};
use crate::process::{Served, cargo, output, succeed, target};

const OUR_TESTS: &str = "test --workspace --test testbed --test cli -- --ignored";
/// The tests that drive our client and our command against the agent at `A2A_PEER_URL`.
const OUR_CLIENT: &str = "peer::";
const ROW_LIMIT: Duration = Duration::from_secs(120);

/// Runs every row whose name contains `filter`.
pub(crate) fn run(filter: &str) -> Result<()> {
    let rows: Vec<_> = Row::all().filter(|row| row.name().contains(filter)).collect();
    ensure!(!rows.is_empty(), "no row's name contains {filter:?}");
    for row in &rows {
        row.scripts().install()?;
    }
    if rows.iter().any(|row| row.tests().is_none()) {
        succeed(&mut cargo("build --workspace --bins"))?;
    }
    build_tests(&Vec::from_iter(rows.iter().filter_map(Row::tests)))?;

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
    scripts::lint(PEERS.iter().map(|peer| peer.scripts))
}

/// Builds the tests outside any row's time limit. Cargo passes when it finds none, so this fails.
fn build_tests(filters: &[String]) -> Result<()> {
    if filters.is_empty() {
        return Ok(());
    }
    let names = output(cargo(OUR_TESTS).arg("--list"))?;
    for filter in filters {
        ensure!(names.contains(filter), "`cargo {OUR_TESTS} {filter}` has no tests to run");
    }
    Ok(())
}

enum Row {
    /// One peer, in one role, over one binding. Ours takes the other role.
    Exchange(&'static Peer, Role, &'static str),
    Feature(&'static Feature),
}

impl Row {
    fn all() -> impl Iterator<Item = Self> {
        let exchanges = PEERS.iter().flat_map(|peer| {
            peer.bindings.iter().flat_map(move |&binding| {
                peer.roles.iter().map(move |&role| Self::Exchange(peer, role, binding))
            })
        });
        exchanges.chain(FEATURES.iter().map(Self::Feature))
    }

    fn name(&self) -> String {
        match self {
            Self::Exchange(Peer { name, version, .. }, role, binding) => {
                format!("{name}-{version}/{}/{}", binding.to_lowercase(), role.name())
            }
            Self::Feature(feature) => feature.name.into(),
        }
    }

    fn scripts(&self) -> Scripts {
        match self {
            Self::Exchange(peer, ..) => peer.scripts,
            Self::Feature(feature) => feature.scripts,
        }
    }

    /// The filter for those of our tests that it runs, if it runs any.
    fn tests(&self) -> Option<String> {
        match self {
            Self::Exchange(_, Role::Client, _) => None,
            Self::Exchange(_, Role::Server, _) => Some(OUR_CLIENT.into()),
            Self::Feature(feature) => Some(format!("features::{}", feature.test)),
        }
    }

    /// Shows what a server printed only on failure, since a crashing agent is one of the checks.
    fn run(&self) -> Result<()> {
        println!("\n== {}", self.name());
        let &Self::Exchange(peer, role, binding) = self else {
            return succeed_in_time(cargo(OUR_TESTS).args(self.tests()));
        };
        let log = tempfile::NamedTempFile::new()?;
        let outcome = exchange(peer, role, binding, log.as_file());
        if outcome.is_err() {
            println!("-- the server's output\n{}", String::from_utf8_lossy(&fs::read(log.path())?));
        }
        outcome
    }
}

fn exchange(peer: &Peer, role: Role, binding: &str, log: &File) -> Result<()> {
    let serve = |server: &mut Command| {
        Served::start(server.stdout(log.try_clone()?).stderr(log.try_clone()?))
    };
    let mut theirs = peer.scripts.command(role.name());
    match role {
        Role::Client => {
            let served = serve(&mut Command::new(target().join("debug/a2a-testbed")))?;
            succeed_in_time(theirs.args([&served.url(), binding]))
        }
        Role::Server => {
            let served = serve(&mut theirs)?;
            succeed_in_time(
                cargo(OUR_TESTS)
                    .arg(OUR_CLIENT)
                    .env("A2A_PEER_URL", served.url())
                    .env("A2A_PEER_VERSION", peer.wire_version())
                    .env("A2A_PEER_BINDING", binding),
            )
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
