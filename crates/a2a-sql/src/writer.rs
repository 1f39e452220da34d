//! Group commit: the commits that queue while one transaction is made durable share the next.

use std::sync::Arc;

use a2a_server::store::StoreError;
use tokio::sync::{mpsc, oneshot};

use crate::commit::{Prepared, apply};
use crate::database::{Database, Result, is_passing, is_race, store_error, timed};

/// A transaction takes no more commits once it has this many, or this many bytes.
const BATCH_COMMITS: usize = 256;
const BATCH_BYTES: usize = 8 << 20;

type Outcome = std::result::Result<u64, StoreError>;
type Job = (Prepared, oneshot::Sender<Outcome>);

/// The queue needs no bound of its own, since each turn has at most one commit in it.
#[derive(Clone)]
pub(crate) struct Writer(mpsc::UnboundedSender<Job>);

impl Writer {
    /// Starts a task that ends with the last clone.
    pub(crate) fn start(database: Arc<dyn Database>) -> Self {
        let (jobs, queue) = mpsc::unbounded_channel();
        tokio::spawn(run(database, queue));
        Self(jobs)
    }

    pub(crate) async fn commit(&self, prepared: Prepared) -> Outcome {
        let (answer, answered) = oneshot::channel();
        let _ = self.0.send((prepared, answer));
        answered
            .await
            .map_err(|_| StoreError::Failed("the store's tokio runtime has ended".into()))?
    }
}

async fn run(database: Arc<dyn Database>, mut queue: mpsc::UnboundedReceiver<Job>) {
    let mut held = None;
    loop {
        let first = if held.is_some() { held.take() } else { queue.recv().await };
        let Some(first) = first else { return };
        let (mut bytes, mut batch) = (first.0.bytes(), vec![first]);
        while batch.len() < BATCH_COMMITS
            && bytes < BATCH_BYTES
            && let Ok(job) = queue.try_recv()
        {
            if !batch.iter().all(|other| job.0.is_independent_of(&other.0)) {
                held = Some(job);
                break;
            }
            bytes += job.0.bytes();
            batch.push(job);
        }

        match write(&*database, &batch).await {
            Ok(outcomes) => {
                batch.into_iter().zip(outcomes).for_each(|(job, outcome)| drop(job.1.send(outcome)))
            }
            // Those behind would each wait out the same outage.
            Err(error) if is_passing(&error) => {
                let waiting: Vec<_> = std::iter::from_fn(|| queue.try_recv().ok()).collect();
                batch
                    .into_iter()
                    .chain(waiting)
                    .for_each(|job| drop(job.1.send(Err(store_error(&error)))));
            }
            // One commit that the database refuses must not take the others with it.
            Err(_) => {
                for job in batch {
                    let alone = write(&*database, std::slice::from_ref(&job)).await;
                    drop(
                        job.1.send(alone.map_or_else(
                            |error| Err(store_error(&error)),
                            |mut one| one.remove(0),
                        )),
                    );
                }
            }
        }
    }
}

async fn write(database: &dyn Database, batch: &[Job]) -> Result<Vec<Outcome>> {
    let batch: Vec<_> = batch.iter().map(|job| &job.0).collect();
    let mut tries = 0..8;
    loop {
        let attempt = async {
            let mut transaction = database.begin().await?;
            let outcomes = apply(&mut *transaction, &batch).await?;
            transaction.commit().await.map(|()| outcomes)
        };
        match timed(attempt).await {
            Err(error) if is_race(&error) && tries.next().is_some() => {}
            result => return result,
        }
    }
}
