//! The rows of `a2a_log`. Their JSON is protocol 1.0's, and part of the stored format.

use a2a_types::{Artifact, Event, Task};

use crate::database::{Result, Row, damaged, json};

/// The `kind` column. Artifacts are kept apart, so that a list of tasks need not read them.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    /// The runtime's notes, in the row numbered zero.
    Notes = 0,
    /// A list of events, in the row with the number of the last.
    Events = 1,
    /// The same, when all are artifact updates.
    Chunks = 2,
    /// A compacted task's artifacts, in the row after the task's.
    Artifacts = 3,
}

/// Up to this size, a commit is one row whatever it holds.
const SMALL_BYTES: usize = 2 << 10;

/// A row whose number is `offset` past the end of the log before it.
pub(crate) struct Piece {
    pub(crate) offset: u64,
    pub(crate) kind: Kind,
    pub(crate) data: Vec<u8>,
}

/// The rows for one commit's events.
pub(crate) fn pieces(events: &[Event]) -> Vec<Piece> {
    let is_chunk = |event: &Event| matches!(event, Event::Artifact(_));
    let mut offset = 0;
    let runs = events.chunk_by(|a, b| is_chunk(a) == is_chunk(b)).map(|run| {
        offset += run.len() as u64;
        Piece {
            offset,
            kind: if is_chunk(&run[0]) { Kind::Chunks } else { Kind::Events },
            data: json(run),
        }
    });
    let runs: Vec<_> = runs.collect();
    if runs.len() > 1 && runs.iter().map(|run| run.data.len()).sum::<usize>() <= SMALL_BYTES {
        let items: Vec<_> = runs.iter().map(|run| &run.data[1..run.data.len() - 1]).collect();
        return vec![Piece {
            offset,
            kind: Kind::Events,
            data: [b"[", &*items.join(&b','), b"]"].concat(),
        }];
    }
    runs
}

/// The rows that take the place of a finished task's log, with offsets from its last number.
pub(crate) fn compacted(mut task: Task) -> [Piece; 2] {
    let artifacts = json(&std::mem::take(&mut task.artifacts));
    [
        Piece { offset: 0, kind: Kind::Events, data: json(&[Event::Task(task)]) },
        Piece { offset: 1, kind: Kind::Artifacts, data: artifacts },
    ]
}

/// Adds the row whose `kind` and `data` start at `column` to a record. Rows must come in order.
pub(crate) fn add(
    record: &mut a2a_server::store::Record,
    row: &(dyn Row + 'static),
    column: usize,
) -> Result<()> {
    match (row.int(column)?, record.events.last_mut()) {
        (kind, _) if kind == Kind::Notes as i64 => record.notes = row.json(column + 1)?,
        (kind, Some(Event::Task(task))) if kind == Kind::Artifacts as i64 => {
            task.artifacts = row.json::<Vec<Artifact>>(column + 1)?;
        }
        (kind, _) if kind == Kind::Artifacts as i64 => {
            return Err(damaged("artifacts without their task"));
        }
        _ => record.events.extend(row.json::<Vec<Event>>(column + 1)?),
    }
    Ok(())
}
