//! The server's limits and timers.

use std::time::Duration;

use a2a_types::Error;

const MIB: usize = 1 << 20;

/// The server's limits and timers, set with [`ServerBuilder::limits`](crate::ServerBuilder::limits).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Limits {
    /// The largest request body: 32 MiB.
    pub request_bytes: usize,
    /// All request bodies that are being read at once: 512 MiB.
    pub reading_bytes: usize,
    /// How deep a request's data and metadata may nest, counted from the request's root: 128.
    pub json_depth: usize,
    /// The longest id, tenant or idempotency key: 512 bytes.
    pub id_bytes: usize,
    /// One task's log, beyond which the task fails: 256 MiB.
    pub task_bytes: usize,
    /// Turns that run at once: 100,000.
    pub running_turns: usize,
    /// Webhooks of one task: 16.
    pub webhooks_per_task: usize,
    /// Webhook requests in flight, of which a quarter may be to receivers that are failing: 512.
    pub webhook_requests: usize,
    /// How long a receiver has to answer: 10 s.
    pub webhook_timeout: Duration,
    /// How long a receiver may keep failing before its webhook is given up: 24 hours.
    pub webhook_patience: Duration,
    /// The time that a caller has to send a request's headers: 30 s.
    pub header_timeout: Duration,
    /// The longest silence within a request's body: 30 s.
    pub body_timeout: Duration,
    /// The silence after which a stream gets a keep-alive comment: 15 s.
    pub keep_alive: Duration,
    /// How long a canceled agent may clean up before its future is dropped: 2 s.
    pub cancel_grace: Duration,
    /// How long a follow-up waits for the task's running turn: 30 s.
    pub follow_up_wait: Duration,
    /// How long a replica may be silent before the others take its turns from it: 15 s.
    pub lease: Duration,
    /// How long a task may stay paused before it is canceled: 7 days.
    pub pause: Duration,
    /// How long [`Server::shutdown`](crate::Server::shutdown) may take: 25 s.
    pub shutdown: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            request_bytes: 32 * MIB,
            reading_bytes: 512 * MIB,
            json_depth: 128,
            id_bytes: 512,
            task_bytes: 256 * MIB,
            running_turns: 100_000,
            webhooks_per_task: 16,
            webhook_requests: 512,
            webhook_timeout: Duration::from_secs(10),
            webhook_patience: Duration::from_hours(24),
            header_timeout: Duration::from_secs(30),
            body_timeout: Duration::from_secs(30),
            keep_alive: Duration::from_secs(15),
            cancel_grace: Duration::from_secs(2),
            follow_up_wait: Duration::from_secs(30),
            lease: Duration::from_secs(15),
            pause: Duration::from_hours(7 * 24),
            shutdown: Duration::from_secs(25),
        }
    }
}

impl Limits {
    /// Refuses timers that would spin, and shortens `Duration::MAX` to what a clock can add.
    pub(crate) fn checked(mut self) -> Result<Self, Error> {
        for (name, timer) in [("limits.lease", self.lease), ("limits.keep_alive", self.keep_alive)]
        {
            if timer < Duration::from_millis(10) {
                return Err(Error::invalid(name, "must be 10 ms or more"));
            }
        }
        for timer in [
            &mut self.webhook_timeout,
            &mut self.webhook_patience,
            &mut self.header_timeout,
            &mut self.body_timeout,
            &mut self.keep_alive,
            &mut self.cancel_grace,
            &mut self.follow_up_wait,
            &mut self.lease,
            &mut self.pause,
            &mut self.shutdown,
        ] {
            *timer = Duration::from_hours(100 * 365 * 24).min(*timer);
        }
        Ok(self)
    }
}
