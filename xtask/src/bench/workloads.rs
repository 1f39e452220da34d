//! The table of what is measured.

use super::operation::Operation::{self, *};
use super::servers::Server::{self, *};
use super::servers::Store;
use super::wire::Wire;

const MIB: usize = 1 << 20;

#[derive(Clone, Copy, clap::ValueEnum)]
pub(super) enum Suite {
    /// CPU and memory on the memory stores.
    Core,
    /// SQLite, PostgreSQL and replicas.
    Stores,
}

/// The number that a workload is judged by.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Figure {
    /// The server's CPU time per operation.
    Cpu,
    /// Operations per second, for where the disk or the database does the work.
    Throughput,
    /// The median time of an operation.
    Latency,
    /// The growth of the server's resident memory per operation.
    Memory,
}

#[derive(Clone)]
pub(super) struct Workload {
    pub(super) name: String,
    pub(super) operation: Operation,
    pub(super) figure: Figure,
    pub(super) wire: Wire,
    pub(super) servers: Vec<Server>,
    pub(super) store: Store,
    /// Finished tasks in the store before the first round.
    pub(super) stored: u64,
    /// Connections, each with one request in flight.
    pub(super) callers: usize,
    /// The most requests in a round, which bounds what a server has to keep.
    pub(super) most: u64,
}

impl Workload {
    /// Filling a store can take minutes, so neighbours that only read it share one.
    pub(super) fn shares_servers_with(&self, next: &Self) -> bool {
        self.stored > 0
            && (self.stored, self.store, &self.servers) == (next.stored, next.store, &next.servers)
    }
}

impl Suite {
    pub(super) fn workloads(self, sizes: &[u64]) -> Vec<Workload> {
        match self {
            Self::Core => core(),
            Self::Stores => stores(sizes),
        }
    }
}

fn row(name: &str, operation: Operation) -> Workload {
    Workload {
        name: name.into(),
        operation,
        figure: Figure::Cpu,
        wire: Wire::JsonRpc,
        servers: vec![Ours, Official, ProtocolSdk, Floor],
        store: Store::Memory,
        stored: 0,
        callers: 64,
        most: 20_000,
    }
}

fn core() -> Vec<Workload> {
    // The floor parses nothing and stores nothing, so it would say nothing about some rows.
    let sdks = |row| Workload { servers: vec![Ours, Official, ProtocolSdk], ..row };
    let chunks = |name, count, yields| row(name, Stream { count, yields });
    let large = |name, operation| Workload { callers: 4, most: 40, ..row(name, operation) };
    let memory = |name, operation| Workload { figure: Figure::Memory, ..row(name, operation) };
    vec![
        row("message", Operation::message(0)),
        row("task", Operation::task(0)),
        Workload { stored: 1_000, ..row("get", Get) },
        sdks(row("parts-and-metadata", Rich)),
        Workload { callers: 16, most: 2_000, ..chunks("chunk-burst-100", 100, false) },
        Workload { callers: 1, most: 2, ..chunks("chunk-burst-100000", 100_000, false) },
        Workload { callers: 16, most: 2_000, ..chunks("chunk-yielding-100", 100, true) },
        large("1mib-message", Operation::message(MIB)),
        large("1mib-task", Operation::task(MIB)),
        Workload { stored: 30_000, callers: 8, ..sdks(row("list-50-of-30000", List)) },
        Workload { most: 4_000, ..memory("memory-per-idle-stream", Hold) },
        // Midway between two doublings of a hash table, so that its slack is about average.
        Workload { most: 40_000, ..sdks(memory("memory-per-finished-task", Operation::task(0))) },
    ]
}

fn stores(sizes: &[u64]) -> Vec<Workload> {
    let mut rows = Vec::new();
    for (prefix, store) in [("sqlite", Store::Sqlite), ("postgres", Store::Postgres)] {
        let on_store = |name: &str, operation| row(&format!("{prefix}-{name}"), operation);
        let write = |name, operation| Workload {
            store,
            figure: Figure::Throughput,
            servers: vec![Ours, ProtocolSdk],
            ..on_store(name, operation)
        };
        let timed = |name: &str, operation| Workload {
            store,
            figure: Figure::Latency,
            servers: vec![Ours],
            callers: 1,
            ..on_store(name, operation)
        };
        rows.push(write("tasks", Operation::task(0)));
        rows.push(Workload { callers: 8, ..write("chunks", Stream { count: 100, yields: true }) });
        if store == Store::Postgres {
            rows.push(timed("event-across-replicas", EventAcross));
            rows.push(timed("cancel-across-replicas", CancelAcross));
        }
        for &stored in sizes {
            rows.push(Workload { stored, ..timed(&format!("get-of-{stored}"), Get) });
            rows.push(Workload { stored, ..timed(&format!("list-50-of-{stored}"), List) });
        }
    }
    rows
}
