//! The table of what is measured.

use super::operation::MIB;
use super::operation::Operation::{self, *};
use super::servers::Server::{self, *};
use super::servers::Store;
use super::wire::Wire;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(super) enum Suite {
    /// CPU and memory on the memory stores.
    Core,
    /// SQLite, PostgreSQL and replicas.
    Stores,
    /// Other bindings and versions, credentials, extensions, webhooks and subscribers.
    Width,
    /// Ten times each size, beside the usual one.
    Growth,
    /// What serving a rig agent adds to its first token. This one is a program of its own.
    Rig,
    /// The `a2a` command.
    Cli,
    /// Each SDK's client, against our server.
    Clients,
    /// The build time, crates and size of each SDK's smallest server.
    Footprint,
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
    /// How each of those is made.
    pub(super) fill: Operation,
    /// More arguments for the servers.
    pub(super) flags: &'static [&'static str],
    /// Connections, each with one request in flight.
    pub(super) callers: usize,
    /// The most requests in a round, which bounds what a server has to keep.
    pub(super) most: u64,
    /// The workload of which this is ten times the size.
    pub(super) usual: Option<Box<Workload>>,
}

impl Workload {
    /// The plain server runs the usual size, or else tasks on JSON-RPC with nothing added.
    pub(super) fn run_by(&self, server: Server) -> Self {
        match (server, &self.usual) {
            (Plain, Some(usual)) => (**usual).clone(),
            (Plain, None) => {
                Self { wire: Wire::JsonRpc, flags: &[], fill: Operation::task(0), ..self.clone() }
            }
            _ => self.clone(),
        }
    }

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
            Self::Width => width(),
            Self::Growth => growth(),
            Self::Stores => stores(sizes),
            // These put no load of ours on a server.
            Self::Rig | Self::Cli | Self::Clients | Self::Footprint => Vec::new(),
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
        fill: Operation::task(0),
        flags: &[],
        callers: 64,
        most: 20_000,
        usual: None,
    }
}

fn core() -> Vec<Workload> {
    // The floor parses nothing and stores nothing, so it would say nothing about some rows.
    let sdks = |row| Workload { servers: vec![Ours, Official, ProtocolSdk], ..row };
    let chunks = |name, count, yields| row(name, Stream { count, yields });
    let large = |name, operation| Workload { callers: 4, most: 40, ..row(name, operation) };
    let memory = |name, operation| Workload { figure: Figure::Memory, ..row(name, operation) };
    let scripts =
        |row: Workload| Workload { servers: [&*row.servers, &[Python, Js]].concat(), ..row };
    vec![
        scripts(row("message", Operation::message(0))),
        scripts(row("task", Operation::task(0))),
        scripts(Workload { stored: 1_000, ..row("get", Get) }),
        sdks(row("parts-and-metadata", Rich(1))),
        scripts(Workload { callers: 16, most: 2_000, ..chunks("chunk-burst-100", 100, false) }),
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

/// A public key whose private half was thrown away, and the one token that it signed.
const JWKS: &str = r#"{"keys":[{"kty":"EC","crv":"P-256","x":"5XJ4poP8wiTezna6oQFmk8kIzHw4k_ZIeXMSgrwOfb4","y":"_6pm1BOGJf-7-7q-svi62OqBmOS_aQj2r_d9t2sfBRg"}]}"#;
const BEARER: &str = "Bearer eyJhbGciOiJFUzI1NiIsInR5cCI6IkpXVCJ9.eyJpc3MiOiJ0ZXN0YmVkIiwiYXVkIjoidGVzdGJlZCIsInN1YiI6ImFkYSIsImV4cCI6OTk5OTk5OTk5OSwiaWF0IjoxODAwMDAwMDAwLCJzY29wZSI6Im9wZW5pZCBzdHVkaW8ucmVhZCBzdHVkaW8ud3JpdGUiLCJlbWFpbCI6ImFkYUBleGFtcGxlLmNvbSJ9.4NG5X1JhSxMh8Ec4Ui7GBFi4brmFycY1OOn8sfrko2pWTZH8x1-YYGwPvgnLyPJw9oHKfXch9808h3_4_epQhw";

fn width() -> Vec<Workload> {
    let ours = |name, operation| Workload { servers: vec![Ours], ..row(name, operation) };
    let sdks = |name, operation| Workload {
        servers: vec![Ours, Official, ProtocolSdk],
        ..row(name, operation)
    };
    let task = |name, wire, flags, peers: &[Server]| Workload {
        wire,
        flags,
        servers: [&[Ours, Plain], peers].concat(),
        ..row(name, Operation::task(0))
    };
    let stamps = "https://github.com/a2aproject/a2a-samples/extensions/timestamp/v1";
    let key = Wire::JsonRpcWith("x-api-key", "s3cret");
    let alone = |row| Workload { callers: 1, ..row };
    let fan_out = |subscribers, chunks, paced| FanOut { subscribers, chunks, paced };
    vec![
        task("rest-task", Wire::Rest, &[], &[Official, ProtocolSdk]),
        Workload { stored: 1_000, wire: Wire::Rest, ..row("rest-get", Get) },
        task("grpc-task", Wire::Grpc, &[], &[OfficialGrpc, ProtocolSdk, Floor]),
        task("jsonrpc-0.3-task", Wire::JsonRpc03, &[], &[]),
        task("rest-0.3-task", Wire::Rest03, &[], &[]),
        task("jsonrpc-0.1-task", Wire::JsonRpc01, &[], &[]),
        task("timestamps-task", Wire::JsonRpcWith("a2a-extensions", stamps), &[], &[]),
        task("api-key-task", key, &["--api-key", "ada=s3cret"], &[ProtocolSdk]),
        task(
            "jwt-task",
            Wire::JsonRpcWith("authorization", BEARER),
            &["--jwks", JWKS],
            &[ProtocolSdk],
        ),
        Workload {
            stored: 1_000,
            fill: DeadWebhook,
            ..task("1000-dead-webhooks-task", Wire::JsonRpc, &[], &[])
        },
        Workload {
            callers: 16,
            figure: Figure::Throughput,
            ..ours("webhook-deliveries", Webhook(20))
        },
        Workload { figure: Figure::Latency, ..alone(ours("webhook-delay", WebhookDelay)) },
        Workload {
            stored: 5_000,
            fill: InConversation,
            callers: 16,
            ..sdks("long-conversation-task", InConversation)
        },
        alone(row("1000-subscribers-paced", fan_out(1_000, 20, true))),
        alone(row("1000-subscribers-burst", fan_out(1_000, 100, false))),
    ]
}

fn growth() -> Vec<Workload> {
    let all = [core(), width()].concat();
    let tenfold = |name: &str, grow: fn(&mut Workload)| {
        let usual = all.iter().find(|row| row.name == name).expect("a workload's name").clone();
        let mut row =
            Workload { name: format!("10x-{name}"), servers: vec![Ours, Plain], ..usual.clone() };
        grow(&mut row);
        Workload { usual: Some(usual.into()), ..row }
    };
    let stored = |row: &mut Workload| row.stored *= 10;
    vec![
        tenfold("get", stored),
        tenfold("parts-and-metadata", |row| row.operation = Rich(10)),
        tenfold("chunk-burst-100000", |row| {
            row.operation = Stream { count: 1_000_000, yields: false }
        }),
        tenfold("1mib-message", |row| row.operation = Operation::message(10 * MIB)),
        tenfold("1mib-task", |row| row.operation = Operation::task(10 * MIB)),
        tenfold("list-50-of-30000", stored),
        tenfold("long-conversation-task", stored),
        tenfold("1000-subscribers-paced", |row| {
            row.operation = FanOut { subscribers: 10_000, chunks: 20, paced: true }
        }),
        tenfold("memory-per-finished-task", |row| row.most *= 10),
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
            // The peer stores a few hundred tasks each second.
            let servers = if stored <= 10_000 { vec![Ours, ProtocolSdk] } else { vec![Ours] };
            let read = |name: String, operation| Workload {
                stored,
                servers: servers.clone(),
                ..timed(&name, operation)
            };
            rows.push(read(format!("get-of-{stored}"), Get));
            rows.push(read(format!("list-50-of-{stored}"), List));
        }
    }
    rows
}
