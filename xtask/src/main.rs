//! The project's checks and benchmarks.

mod bench;
mod ci;
mod consumer;
mod examples;
mod features;
mod fuzz;
mod interop;
mod model;
mod package;
mod strain;
mod workspace;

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
    /// Run mixed load with cuts and kills, and check that nothing is lost or leaks (Linux only).
    Soak(strain::Soak),
    /// Try the default limits at their real sizes, on a process with capped memory (Linux only).
    Capacity,
    /// Fuzz the parsers.
    Fuzz(fuzz::Args),
    /// Build each library alone, with no features and with each one.
    Features,
    /// Package the crates, and run programs outside the checkout on the packages and on the git URL.
    Package,
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Ci => ci::run(),
        Task::Interop { filter } => interop::run(&filter.unwrap_or_default()),
        Task::Bench(args) => bench::run(&args),
        Task::Model => model::run(),
        Task::Soak(args) => strain::soak(args),
        Task::Capacity => strain::capacity(),
        Task::Fuzz(args) => fuzz::run(args),
        Task::Features => features::run(),
        Task::Package => package::run(),
    }
}
