//! Bounds the requests in flight, so that receivers that are slow or dead hold up no others.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::lock;

/// Requests in flight to one URL, whatever its query.
const PER_RECEIVER: usize = 32;

pub(super) struct Lanes {
    /// For webhooks whose last request worked, and for the others.
    healthy: Arc<Semaphore>,
    failing: Arc<Semaphore>,
    receivers: Mutex<HashMap<String, Weak<Semaphore>>>,
}

impl Lanes {
    /// A quarter of the requests may be to receivers that are failing.
    pub(super) fn new(requests: usize) -> Self {
        let lane = |size: usize| Arc::new(Semaphore::new(size.clamp(1, Semaphore::MAX_PERMITS)));
        Self {
            healthy: lane(requests - requests / 4),
            failing: lane(requests / 4),
            receivers: Mutex::default(),
        }
    }

    pub(super) async fn enter(
        &self,
        url: &str,
        failing: bool,
    ) -> [Option<OwnedSemaphorePermit>; 2] {
        let receiver =
            self.receiver(url.split('?').next().unwrap_or(url)).acquire_owned().await.ok();
        [
            receiver,
            if failing { &self.failing } else { &self.healthy }.clone().acquire_owned().await.ok(),
        ]
    }

    fn receiver(&self, name: &str) -> Arc<Semaphore> {
        let mut receivers = lock(&self.receivers);
        receivers.get(name).and_then(Weak::upgrade).unwrap_or_else(|| {
            if receivers.len() == receivers.capacity() {
                receivers.retain(|_, receiver| receiver.strong_count() > 0);
                let busy = receivers.len();
                receivers.reserve(busy);
            }
            let receiver = Arc::new(Semaphore::new(PER_RECEIVER));
            receivers.insert(name.into(), Arc::downgrade(&receiver));
            receiver
        })
    }
}
