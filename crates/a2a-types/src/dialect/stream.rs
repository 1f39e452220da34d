//! Streams in each dialect. Older ones mark their last event, and 0.1 numbers its artifacts.

use std::collections::HashMap;

use serde::{Serialize, Serializer};

use super::write::Placed;
use super::{As, Dialect, Only};
use crate::{ArtifactId, ArtifactUpdate, Event, Op, StatusUpdate, TaskState};

/// Turns one stream's events into what a dialect sends for them.
#[derive(Debug)]
pub struct EventWriter {
    dialect: Dialect,
    op: Op,
    indexes: HashMap<ArtifactId, usize>,
}

/// One event on the wire, to serialize.
#[derive(Clone, Copy, Debug)]
pub struct Frame<'a> {
    dialect: Dialect,
    event: &'a Event,
    last: bool,
    index: usize,
}

impl EventWriter {
    /// A writer for the stream that answers `op`. A repeated send that joins its task
    /// midway counts as a subscription.
    pub fn new(dialect: Dialect, op: Op) -> Self {
        Self { dialect, op, indexes: HashMap::new() }
    }

    /// Gives `send` each frame for `event`. `last` says that the stream ends with it.
    pub fn write(&mut self, event: &Event, last: bool, send: &mut impl FnMut(Frame)) {
        match (self.dialect, event) {
            (Dialect::V1_0, _) => send(Frame::whole(self.dialect, event)),
            // 0.1 has no event for a whole task. A send's caller has seen what was there before.
            (Dialect::V0_1, Event::Task(task)) => {
                let replay = last || self.op == Op::Subscribe;
                for artifact in &task.artifacts {
                    let update = Event::Artifact(ArtifactUpdate::new(task, artifact.clone()));
                    self.write_update(&update, false, &mut |frame| {
                        if replay {
                            send(frame)
                        }
                    });
                }
                if replay || task.state() != TaskState::Submitted {
                    self.write_update(
                        &Event::Status(StatusUpdate::new(task, task.status.clone())),
                        last,
                        send,
                    );
                }
            }
            // Only a status can say `final`.
            (_, Event::Task(task)) if last => {
                send(Frame::whole(self.dialect, event));
                self.write_update(
                    &Event::Status(StatusUpdate::new(task, task.status.clone())),
                    last,
                    send,
                );
            }
            _ => self.write_update(event, last, send),
        }
    }

    fn write_update(&mut self, event: &Event, last: bool, send: &mut impl FnMut(Frame)) {
        let index = match event {
            Event::Artifact(update) if self.dialect == Dialect::V0_1 => {
                let next = self.indexes.len();
                *self.indexes.entry(update.artifact.artifact_id.clone()).or_insert(next)
            }
            _ => 0,
        };
        send(Frame { dialect: self.dialect, event, last, index });
    }
}

impl<'a> Frame<'a> {
    pub(super) fn whole(dialect: Dialect, event: &'a Event) -> Self {
        Self { dialect, event, last: false, index: 0 }
    }
}

impl Serialize for Frame<'_> {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        let member = match self.event {
            _ if self.dialect == Dialect::V1_0 => return self.event.serialize(output),
            _ if !self.dialect.is_proto() => return Bare(self).serialize(output),
            Event::Task(_) => "task",
            Event::Message(_) => "message",
            Event::Status(_) => "statusUpdate",
            Event::Artifact(_) => "artifactUpdate",
        };
        Only(member, Bare(self)).serialize(output)
    }
}

struct Bare<'a>(&'a Frame<'a>);

impl Serialize for Bare<'_> {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        let Frame { dialect, event, last, index } = *self.0;
        let oldest = dialect == Dialect::V0_1;
        let task_key = if oldest { "id" } else { "taskId" };
        match event {
            Event::Task(task) => As(dialect, task).serialize(output),
            Event::Message(message) => As(dialect, message).serialize(output),
            Event::Status(update) => object! { output;
                "kind" => "status-update", if dialect == Dialect::V0_3;
                task_key => update.task_id;
                "contextId" => update.context_id, if !oldest;
                "status" => As(dialect, &update.status);
                "final" => last;
                "metadata" => update.metadata, if !update.metadata.is_empty();
            },
            Event::Artifact(update) => object! { output;
                "kind" => "artifact-update", if dialect == Dialect::V0_3;
                task_key => update.task_id;
                "contextId" => update.context_id, if !oldest;
                "artifact" => Placed(dialect, &update.artifact, (index, update.append, update.last_chunk));
                "append" => update.append, if !oldest;
                "lastChunk" => update.last_chunk, if !oldest;
                "metadata" => update.metadata, if !update.metadata.is_empty();
            },
        }
    }
}

/// Gives ids to the artifacts of one 0.1 task or stream, which have only an index.
///
/// Many agents leave every index at zero. So a chunk without `append` starts another artifact, and
/// does not replace the last one, which would lose it.
#[derive(Debug, Default)]
pub struct Indexes(HashMap<ArtifactId, usize>);

impl Indexes {
    /// Makes the id of an update that was just read, which is its index, unique.
    pub fn identify(&mut self, update: &mut ArtifactUpdate) {
        let id = &mut update.artifact.artifact_id;
        let earlier =
            self.0.entry(id.clone()).and_modify(|n| *n += usize::from(!update.append)).or_default();
        if *earlier > 0 {
            *id = format!("{id}.{earlier}").into();
        }
    }
}
