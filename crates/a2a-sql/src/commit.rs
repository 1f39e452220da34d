//! Applies many commits in one transaction, with a fixed number of statements.

use std::collections::{BTreeMap, HashMap, HashSet};

use a2a_server::store::{Claim, Commit, Digest, ReplicaId, StoreError, TaskKey};
use a2a_types::TaskState;

use crate::database::{Result, Session, json, values};
use crate::keys::{Keys, Phase, read_state, write_names};
use crate::log::{self, Kind, Piece};

/// A commit with its keys and rows worked out, which its own caller does before it queues.
pub(crate) struct Prepared {
    commit: Commit,
    agent: Digest,
    task: Digest,
    scope: Digest,
    context: Digest,
    claim: Option<(Digest, Digest)>,
    names: Vec<u8>,
    pieces: Vec<Piece>,
}

impl Prepared {
    pub(crate) fn new(keys: Keys, commit: &Commit) -> Self {
        let Commit { key, head, .. } = commit;
        Self {
            agent: keys.agent,
            task: keys.task(key),
            scope: keys.scope(&key.scope),
            context: keys.context(&key.scope, &head.context_id),
            claim: commit.claim.map(|claim| (keys.claim(&key.scope, claim.key), claim.message)),
            names: write_names(key, &head.context_id),
            pieces: log::pieces(&commit.events),
            commit: commit.clone(),
        }
    }

    pub(crate) fn bytes(&self) -> usize {
        let notes = self.commit.notes.as_ref().map_or(0, |notes| notes.as_str().len());
        notes + self.pieces.iter().map(|piece| piece.data.len()).sum::<usize>()
    }

    /// Whether one transaction can hold both. A statement may change a row only once.
    pub(crate) fn is_independent_of(&self, other: &Self) -> bool {
        self.task != other.task
    }
}

/// What a replica tells the others: the agent, the writer (if it is a server) and the task.
pub(crate) type Notice = (Digest, Option<ReplicaId>, TaskKey);

/// Changes to `a2a_counts`, by scope and state.
#[derive(Default)]
pub(crate) struct Counts(BTreeMap<(Digest, i64), i64>);

impl Counts {
    pub(crate) fn add(&mut self, scope: Digest, state: TaskState, visible: bool, tasks: i64) {
        if visible {
            *self.0.entry((scope, state as i64)).or_default() += tasks;
        }
    }

    /// Each replica mostly has rows of its own, so that they do not wait for each other's commits.
    pub(crate) async fn write(
        &self,
        transaction: &mut (dyn Session + 'static),
        replica: ReplicaId,
    ) -> Result<()> {
        let changed = self.0.iter().filter(|(_, tasks)| **tasks != 0);
        let rows: Vec<_> =
            changed.map(|((scope, state), n)| values![scope, *state, replica & 63, *n]).collect();
        let sql = "INSERT INTO a2a_counts VALUES {rows} ON CONFLICT (scope, state, shard) \
                   DO UPDATE SET tasks = a2a_counts.tasks + excluded.tasks";
        transaction.for_rows(sql, &rows).await.map(drop)
    }
}

pub(crate) async fn notify(
    transaction: &mut (dyn Session + 'static),
    notices: impl Iterator<Item = Notice>,
) -> Result<()> {
    let Some(sql) = transaction.dialect().notify else { return Ok(()) };
    // A payload is limited to 8000 bytes. The poll finds a task whose names are longer.
    let payloads: Vec<_> = notices.map(|notice| json(&notice)).filter(|p| p.len() < 8000).collect();
    let rows: Vec<_> = payloads.iter().map(|payload| values![payload]).collect();
    transaction.for_rows(sql, &rows).await.map(drop)
}

/// What each commit comes to, once the transaction is committed.
pub(crate) async fn apply(
    transaction: &mut (dyn Session + 'static),
    batch: &[&Prepared],
) -> Result<Vec<std::result::Result<u64, StoreError>>> {
    let heads = lock_heads(transaction, batch).await?;
    let mut taken = live_claims(transaction, batch).await?;
    let (mut results, mut accepted, mut counts) = (Vec::new(), Vec::new(), Counts::default());
    for prepared in batch {
        let (commit, stored) = (&prepared.commit, heads.get(&prepared.task));
        let after = match stored {
            Some((seq, state, _))
                if !state.is_terminal() && (commit.force || *seq == commit.after) =>
            {
                Some(*seq)
            }
            Some(_) => None,
            None => Some(0).filter(|_| commit.after == 0),
        };
        results.push(match after {
            _ if prepared.claim.is_some_and(|(key, _)| taken.contains(&key)) => {
                Err(StoreError::Duplicate)
            }
            None => Err(StoreError::Conflict),
            Some(after) => {
                taken.extend(prepared.claim.map(|(key, _)| key));
                if let Some((_, state, visible)) = stored {
                    counts.add(prepared.scope, *state, *visible, -1);
                }
                counts.add(prepared.scope, commit.head.state, commit.head.visible, 1);
                accepted.push((*prepared, after));
                Ok(after + commit.events.len() as u64)
            }
        });
    }

    write_tasks(transaction, &accepted).await?;
    write_log(transaction, &accepted).await?;
    write_claims(transaction, &accepted).await?;
    counts.write(transaction, batch.first().map_or(0, |first| first.commit.replica)).await?;
    // Nobody can be following a task that did not exist.
    let followed = accepted.iter().filter(|(_, after)| *after > 0);
    notify(
        transaction,
        followed.map(|(p, _)| (p.agent, Some(p.commit.replica), p.commit.key.clone())),
    )
    .await?;
    Ok(results)
}

/// The last number, state and visibility of the tasks that exist. Locking them in one order keeps
/// replicas from deadlock.
async fn lock_heads(
    transaction: &mut (dyn Session + 'static),
    batch: &[&Prepared],
) -> Result<HashMap<Digest, (u64, TaskState, bool)>> {
    let mut tasks: Vec<_> = batch.iter().map(|prepared| &prepared.task).collect();
    tasks.sort_unstable();
    let rows: Vec<_> = tasks.into_iter().map(|task| values![task]).collect();
    let lock = transaction.dialect().for_update;
    let sql = format!(
        "SELECT task, seq, state, visible FROM a2a_tasks WHERE task IN ({{rows}}) ORDER BY task {lock}"
    );
    let found = transaction.for_rows(&sql, &rows).await?;
    found
        .iter()
        .map(|row| {
            Ok((row.digest(0)?, (row.int(1)? as u64, read_state(&**row, 2)?, row.int(3)? == 1)))
        })
        .collect()
}

/// The batch's claims that are taken. Expired ones are removed, so that they can be made anew.
async fn live_claims(
    transaction: &mut (dyn Session + 'static),
    batch: &[&Prepared],
) -> Result<HashSet<Digest>> {
    let now = transaction.dialect().now;
    let claims: Vec<_> =
        batch.iter().filter_map(|p| p.claim.as_ref()).map(|(key, _)| values![key]).collect();
    let sql = format!("SELECT claim, expires - {now} FROM a2a_claims WHERE claim IN ({{rows}})");
    let (mut live, mut expired) = (HashSet::new(), Vec::new());
    let found = transaction.for_rows(&sql, &claims).await?;
    for row in &found {
        if row.int(1)? > 0 {
            live.insert(row.digest(0)?);
        } else {
            expired.push(values![row.bytes(0)?]);
        }
    }
    let sql = format!("DELETE FROM a2a_claims WHERE claim IN ({{rows}}) AND expires <= {now}");
    transaction.for_rows(&sql, &expired).await?;
    Ok(live)
}

async fn write_tasks(
    transaction: &mut (dyn Session + 'static),
    accepted: &[(&Prepared, u64)],
) -> Result<()> {
    let (mut new, mut changed) = (Vec::new(), Vec::new());
    for (p, after) in accepted {
        let (Commit { head, replica, .. }, seq) = (&p.commit, after + p.commit.events.len() as u64);
        let (state, visible, phase) =
            (head.state as i64, i64::from(head.visible), Phase::of(head, seq) as i64);
        let row = values![
            &p.task,
            &p.agent,
            &p.scope,
            &p.context,
            &p.names,
            state,
            visible,
            phase,
            head.updated,
            seq,
            *replica
        ];
        if *after == 0 { new.push(row) } else { changed.push(row) }
    }
    // If another replica creates the same task now, this fails, and the next try sees its row.
    transaction.for_rows("INSERT INTO a2a_tasks VALUES {rows}", &new).await?;
    let sql = "INSERT INTO a2a_tasks VALUES {rows} ON CONFLICT (task) DO UPDATE SET state = excluded.state, \
               visible = excluded.visible, phase = excluded.phase, updated = excluded.updated, \
               seq = excluded.seq, holder = excluded.holder";
    transaction.for_rows(sql, &changed).await.map(drop)
}

async fn write_log(
    transaction: &mut (dyn Session + 'static),
    accepted: &[(&Prepared, u64)],
) -> Result<()> {
    let mut rows = Vec::new();
    for (p, after) in accepted {
        rows.extend(
            p.commit
                .notes
                .iter()
                .map(|notes| values![&p.task, 0u64, Kind::Notes as i64, notes.as_str()]),
        );
        rows.extend(
            p.pieces.iter().map(|piece| {
                values![&p.task, after + piece.offset, piece.kind as i64, &piece.data]
            }),
        );
    }
    let sql = "INSERT INTO a2a_log VALUES {rows} ON CONFLICT (task, seq) DO UPDATE SET data = excluded.data";
    transaction.for_rows(sql, &rows).await.map(drop)
}

async fn write_claims(
    transaction: &mut (dyn Session + 'static),
    accepted: &[(&Prepared, u64)],
) -> Result<()> {
    let claims = accepted
        .iter()
        .filter_map(|(p, _)| p.claim.as_ref().map(|(key, message)| values![key, &p.task, message]));
    let claims: Vec<_> = claims.collect();
    let (now, life) = (transaction.dialect().now, Claim::LIFE.as_micros());
    let sql = format!(
        "INSERT INTO a2a_claims SELECT column1, column2, column3, {now} + {life} FROM (VALUES {{rows}}) AS v"
    );
    transaction.for_rows(&sql, &claims).await.map(drop)
}
