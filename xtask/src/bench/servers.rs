//! Building the servers, and starting them on a fresh store.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Stdio;

use anyhow::{Context, Result};
use tempfile::TempDir;

use super::Args;
use super::host::Cores;
use super::operation::Operation;
use super::workloads::Workload;
use crate::postgres::Postgres;
use crate::process::{Served, cargo, root, succeed, target};

const PEERS: &str = "xtask/peers/rust";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub(super) enum Server {
    Ours,
    Official,
    ProtocolSdk,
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
            Self::Official => "official",
            Self::ProtocolSdk => "protocol-sdk",
            Self::Floor => "floor",
        }
    }

    /// Whether ours is judged against it.
    pub(super) fn is_rival(self) -> bool {
        !matches!(self, Self::Ours | Self::Floor)
    }

    /// The crate that it is built on, with its version.
    pub(super) fn version(self) -> Result<String> {
        let name = match self {
            Self::Ours => return Ok(format!("a2a-testbed {}", env!("CARGO_PKG_VERSION"))),
            Self::Official => "a2a-server-lf",
            Self::ProtocolSdk => "a2a-protocol-sdk",
            Self::Floor => "hyper",
        };
        let lock = std::fs::read_to_string(root().join(PEERS).join("Cargo.lock"))?;
        let entry = lock.split_once(&format!("name = \"{name}\"\nversion = \""));
        let version = entry.and_then(|(_, rest)| rest.split('"').next());
        Ok(format!("{name} {}", version.with_context(|| format!("{name} is not locked"))?))
    }

    pub(super) fn build(self) -> Result<PathBuf> {
        if self == Self::Ours {
            succeed(&mut cargo("build --release --package a2a-testbed"))?;
            return Ok(target().join("release/a2a-testbed"));
        }
        // One at a time, or cargo would turn on each peer's features for the others.
        let (name, dir) = (self.name(), target().join("peers"));
        let build = format!("build --release --locked --manifest-path {PEERS}/Cargo.toml");
        succeed(cargo(&build).args(["--package", name, "--target-dir"]).arg(&dir))?;
        Ok(dir.join("release").join(name))
    }
}

/// Everything that the chosen workloads need in order to start their servers.
pub(super) struct Launcher {
    pub(super) binaries: BTreeMap<Server, PathBuf>,
    pub(super) cores: Cores,
    threads: u16,
    postgres: Option<Postgres>,
}

impl Launcher {
    pub(super) fn prepare(args: &Args, workloads: &[Workload]) -> Result<Self> {
        let mut binaries = BTreeMap::new();
        for &server in &args.servers {
            if workloads.iter().any(|workload| workload.servers.contains(&server)) {
                let given = args.testbed.clone().filter(|_| server == Server::Ours);
                binaries.insert(server, given.map_or_else(|| server.build(), Ok)?);
            }
        }
        let needs_postgres = workloads.iter().any(|workload| workload.store == Store::Postgres);
        Ok(Self {
            binaries,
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
            let mut command = self.cores.pinned(&self.binaries[&server]);
            command.env("TOKIO_WORKER_THREADS", self.threads.to_string()).stdout(Stdio::null());
            command.args(store.iter().flat_map(|store| ["--store", store]));
            // The peers list every task for anyone; ours has to be told to.
            command.args((lists && server == Server::Ours).then_some("--open-listing"));
            command.args(workloads[0].flags.iter().filter(|_| server == Server::Ours));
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
