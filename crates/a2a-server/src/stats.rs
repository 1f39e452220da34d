//! Figures about a running server.

use std::sync::atomic::AtomicU64;

/// What a server is doing now, and has done since it started. From [`Server::stats`](crate::Server::stats).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// Turns that are running, or waiting for their task's earlier one.
    pub running_turns: u64,
    /// Streams that callers hold.
    pub open_streams: u64,
    /// Webhooks that this replica delivers, and that are not done.
    pub webhooks_active: u64,
    /// Those of them that are behind their task's log.
    pub webhook_backlog: u64,
    /// Requests that a receiver took.
    pub webhooks_delivered: u64,
    /// Webhooks that were given up.
    pub webhooks_given_up: u64,
}

#[derive(Default)]
pub(crate) struct Counters {
    pub(crate) open_streams: Gauge,
    pub(crate) webhook_backlog: Gauge,
    pub(crate) webhooks_delivered: AtomicU64,
    pub(crate) webhooks_given_up: AtomicU64,
}

/// Counts its clones.
#[derive(Clone, Default)]
pub(crate) struct Gauge(std::sync::Arc<()>);

impl Gauge {
    pub(crate) fn get(&self) -> u64 {
        std::sync::Arc::strong_count(&self.0) as u64 - 1
    }
}
