//! What `cargo xtask fuzz` runs. Each target takes any bytes, and panics if they break a rule.
//!
//! `seeds` has a file for each target, whose inputs are parted by `---` lines. The tests run them
//! all, so an input that the fuzzer finds belongs there. No target opens a socket.

mod client;
mod codecs;
mod server;

/// A check on any bytes.
pub type Target = fn(&[u8]);

const TARGETS: [(&str, Target); 9] = [
    ("cards", codecs::cards),
    ("dialects", codecs::dialects),
    ("envelope", codecs::envelope),
    ("grpc", server::grpc),
    ("handler", server::handler),
    ("headers", server::headers),
    ("page-tokens", server::page_tokens),
    ("rest", codecs::rest),
    ("sse", client::sse),
];

/// The target of this name.
///
/// # Panics
/// If there is none.
pub fn target(name: &str) -> Target {
    TARGETS.iter().find(|target| target.0 == name).expect("no such target").1
}

/// Runs on a clock that skips every wait.
fn block_on<T>(work: impl Future<Output = T>) -> T {
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build();
    runtime.expect("a runtime").block_on(work)
}

#[test]
fn every_seed_passes() {
    for (name, target) in TARGETS {
        let seeds = std::fs::read_to_string(format!("{}/seeds/{name}", env!("CARGO_MANIFEST_DIR")));
        seeds.unwrap().split("\n---\n").for_each(|seed| target(seed.as_bytes()));
    }
}
