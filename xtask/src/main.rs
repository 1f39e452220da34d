//! The project's checks and benchmarks.

mod bench;
mod ci;
mod consumer;
mod interop;
mod model;

use clap::Parser;
use xtask::{postgres, process};

#[derive(Parser)]
#[command(name = "cargo xtask")]
enum Task {
    /// Run everything that CI runs.
    Ci,
    /// Run other A2A SDKs against ours, each as client and as server.
    Interop {
        /// Run only the rows whose name contains this, such as `js-1.0` or `/client`.
        filter: Option<String>,
    },
    /// Measure our server beside other SDKs' (Linux only).
    Bench(bench::Args),
    /// Hold a conversation with a real small model, served over A2A.
    Model,
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Ci => ci::run(),
        Task::Interop { filter } => interop::run(&filter.unwrap_or_default()),
        Task::Bench(args) => bench::run(&args),
        Task::Model => model::run(),
    }
}
