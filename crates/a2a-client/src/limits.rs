//! The client's limits and timers.

use std::time::Duration;

/// The client's limits and timers, set with [`ClientBuilder::limits`](crate::ClientBuilder::limits).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Limits {
    /// The largest reply, or event of a stream: 256 MiB.
    pub reply_bytes: usize,
    /// The largest card: 1 MiB.
    pub card_bytes: usize,
    /// The time to open a connection: 10 s.
    pub connect_timeout: Duration,
    /// The longest silence from the agent: 60 s. A send may wait for its first result for any
    /// time, and a stream that falls silent reconnects.
    pub idle_timeout: Duration,
    /// The time that a call may take in all, from the request to a stream's last event: no limit.
    pub timeout: Option<Duration>,
    /// How long a broken stream tries to reach the agent again: 30 s.
    pub reconnect_timeout: Duration,
    /// The longest pause between two polls of a task: 2 s.
    pub poll_interval: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            reply_bytes: 256 << 20,
            card_bytes: 1 << 20,
            connect_timeout: Duration::from_secs(10),
            idle_timeout: Duration::from_secs(60),
            timeout: None,
            reconnect_timeout: Duration::from_secs(30),
            poll_interval: Duration::from_secs(2),
        }
    }
}
