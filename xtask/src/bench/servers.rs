//! Building the servers, and starting them on a fresh store.

use std::collections::btree_map::{BTreeMap, Entry};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use tempfile::TempDir;
use xtask::scripts::Scripts;

use super::Args;
use super::host::Cores;
use super::operation::Operation;
use super::wire::Wire;
use super::workloads::Workload;
use crate::postgres::Postgres;
use crate::process::{Served, cargo, root, succeed, target};

pub(super) const PEERS: &str = "xtask/peers/rust";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub(super) enum Server {
    Ours,
    /// Ours again, on plain tasks or at the usual size, to show what a feature or a size adds.
    Plain,
    /// Another build of ours, to show what a change does.
    #[value(skip)]
    Baseline,
    Official,
    OfficialGrpc,
    ProtocolSdk,
    Python,
    Js,
    Floor,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Store {
    Memory,
    Sqlite,
    Postgres,
}

impl Server {
    /// Its name in the report; for a peer, also its package and its binary.
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Ours => "ours",
            Self::Plain => "plain",
            Self::Baseline => "baseline",
            Self::Official => "official",
            Self::OfficialGrpc => "official-grpc",
            Self::Python => "python",
            Self::Js => "js",
            Self::ProtocolSdk => "protocol-sdk",
            Self::Floor => "floor",
        }
    }

    fn is_testbed(self) -> bool {
        matches!(self, Self::Ours | Self::Plain | Self::Baseline)
    }

    /// Whether ours is judged against it.
    pub(super) fn is_rival(self) -> bool {
        !self.is_testbed() && self != Self::Floor
    }

    /// The crate that it is built on, with its version.
    pub(super) fn version(self) -> Result<String> {
        let name = match self {
            Self::Ours | Self::Plain => {
                return Ok(format!("a2a-testbed {}", env!("CARGO_PKG_VERSION")));
            }
            Self::Baseline => return Ok("the testbed that was given".into()),
            Self::Python | Self::Js => {
                return Ok("its official SDK, as pinned in xtask/peers".into());
            }
            Self::Official => "a2a-server-lf",
            Self::OfficialGrpc => "a2a-grpc",
            Self::ProtocolSdk => "a2a-protocol-sdk",
            Self::Floor => "hyper",
        };
        let lock = std::fs::read_to_string(root().join(PEERS).join("Cargo.lock"))?;
        let entry = lock.rsplit_once(&format!("name = \"{name}\"\nversion = \""));
        let version = entry.and_then(|(_, rest)| rest.split('"').next());
        Ok(format!("{name} {}", version.with_context(|| format!("{name} is not locked"))?))
    }

    fn scripts(self) -> Option<Scripts> {
        match self {
            Self::Python => Some(Scripts::Python("v1_0")),
            Self::Js => Some(Scripts::Js("v1_0")),
            _ => None,
        }
    }

    fn build(self, args: &Args) -> Result<Command> {
        Ok(match self.scripts() {
            Some(scripts) => scripts.install().map(|()| scripts.command("server"))?,
            None if matches!(self, Self::Ours | Self::Plain) => Command::new(testbed(args)?),
            None if self == Self::Baseline => {
                Command::new(root().join(args.baseline.as_ref().context("no baseline")?))
            }
            None => Command::new(build_peer(self.name(), self.name())?),
        })
    }
}

pub(super) fn testbed(args: &Args) -> Result<PathBuf> {
    if let Some(given) = &args.testbed {
        return Ok(root().join(given));
    }
    succeed(&mut cargo("build --release --package a2a-testbed"))?;
    Ok(target().join("release/a2a-testbed"))
}

/// One at a time, or cargo would turn on each peer's features for the others.
pub(super) fn build_peer(package: &str, binary: &str) -> Result<PathBuf> {
    let dir = target().join("peers");
    let build = format!("build --release --locked --manifest-path {PEERS}/Cargo.toml");
    succeed(cargo(&build).args(["--package", package, "--target-dir"]).arg(&dir))?;
    Ok(dir.join("release").join(binary))
}

/// Everything that the chosen workloads need in order to start their servers.
pub(super) struct Launcher {
    pub(super) programs: BTreeMap<Server, Command>,
    pub(super) cores: Cores,
    threads: u16,
    postgres: Option<Postgres>,
}

impl Launcher {
    pub(super) fn prepare(args: &Args, workloads: &[Workload]) -> Result<Self> {
        let mut programs = BTreeMap::new();
        for &server in workloads.iter().flat_map(|workload| &workload.servers) {
            if let Entry::Vacant(program) = programs.entry(server) {
                program.insert(server.build(args)?);
            }
        }
        let needs_postgres = workloads.iter().any(|workload| workload.store == Store::Postgres);
        Ok(Self {
            programs,
            cores: Cores::divide(args.threads.into())?,
            threads: args.threads,
            postgres: needs_postgres.then(Postgres::start).transpose()?,
        })
    }

    /// Starts as many replicas as these workloads need, on the first one's kind of store.
    pub(super) fn start(&self, server: Server, workloads: &[Workload]) -> Result<Replicas> {
        let dir = TempDir::with_prefix("a2a-bench-")?;
        let store = match workloads[0].store {
            Store::Memory => None,
            Store::Sqlite => Some(format!("sqlite:{}", dir.path().join("tasks.db").display())),
            Store::Postgres => {
                Some(self.postgres.as_ref().context("no PostgreSQL")?.create_database()?)
            }
        };
        let operations = || workloads.iter().map(|workload| &workload.operation);
        let lists = operations().any(|operation| matches!(operation, Operation::List));
        let start = |_| {
            let mut command = self.cores.pinned(&self.programs[&server]);
            command.env("TOKIO_WORKER_THREADS", self.threads.to_string()).stdout(Stdio::null());
            command.args(store.iter().flat_map(|store| ["--store", store]));
            // The peers list every task for anyone; ours has to be told to.
            command.args((lists && server.is_testbed()).then_some("--open-listing"));
            command.args(workloads[0].flags);
            // These serve one binding at a time.
            command.args(match (server, workloads[0].wire) {
                (Server::ProtocolSdk, Wire::Rest) => &["--binding", "rest"][..],
                (Server::ProtocolSdk | Server::Floor, Wire::Grpc) => &["--binding", "grpc"],
                _ => &[],
            });
            Served::start(&mut command)
        };
        let count = operations().map(Operation::replicas).max().unwrap_or(1);
        let closed = tokio::net::TcpSocket::new_v4()?;
        closed.bind(([127, 0, 0, 1], 0).into())?;
        let (served, closed_port) =
            ((0..count).map(start).collect::<Result<_>>()?, closed.local_addr()?.port());
        Ok(Replicas { served, closed_port, _closed: closed, _dir: dir })
    }
}

/// The processes of one server on one store.
pub(super) struct Replicas {
    pub(super) served: Vec<Served>,
    /// A port of ours that refuses connections: it is bound, and nothing listens.
    pub(super) closed_port: u16,
    _closed: tokio::net::TcpSocket,
    _dir: TempDir,
}

impl Replicas {
    pub(super) fn pids(&self) -> Vec<u32> {
        self.served.iter().map(|served| served.child.id()).collect()
    }
}
