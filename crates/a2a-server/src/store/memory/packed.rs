//! A finished record as one text: its ids, its notes, and its task as the JSON that a reply is made
//! from without decoding it.
//!
//! The ids are a third of a small task's JSON, so there each stands as one control character, which
//! JSON text never holds. The artifacts come last, after a line break, so that a list can leave them
//! out.

use std::io::{self, Write};
use std::sync::Arc;

use a2a_types::Task;

/// The task's id and its context's.
pub(super) type Ids<'a> = [&'a str; 2];

#[derive(Clone)]
pub(super) struct Packed {
    text: Arc<str>,
    /// Where the task's id, the context's id and the notes end.
    ends: [u32; 3],
}

impl Packed {
    pub(super) fn new(ids: Ids, notes: &str, mut task: Task) -> Self {
        let artifacts = std::mem::take(&mut task.artifacts);
        let mut out = Marking { ids, json: Vec::with_capacity(768) };
        let ends = [ids[0], ids[1], notes].map(|piece| {
            out.json.extend_from_slice(piece.as_bytes());
            out.json.len() as u32
        });
        serde_json::to_writer(&mut out, &task).expect("tasks always encode");
        out.json.pop();
        out.json.push(b'\n');
        if !artifacts.is_empty() {
            out.json.extend_from_slice(br#","artifacts":"#);
            serde_json::to_writer(&mut out.json, &artifacts).expect("artifacts always encode");
        }
        Self { text: str::from_utf8(&out.json).expect("JSON is UTF-8").into(), ends }
    }

    pub(super) fn len(&self) -> usize {
        self.text.len()
    }

    pub(super) fn ids(&self) -> Ids<'_> {
        self.text[..self.ends[1] as usize].split_at(self.ends[0] as usize).into()
    }

    pub(super) fn notes(&self) -> &str {
        &self.text[self.ends[1] as usize..self.ends[2] as usize]
    }

    pub(super) fn json(&self, artifacts: bool) -> String {
        let (ids, task) = (self.ids(), &self.text[self.ends[2] as usize..]);
        let (mut json, mut from) = (String::with_capacity(task.len() + 256), 0);
        for at in memchr::memchr3_iter(0, 1, b'\n', task.as_bytes()) {
            json.push_str(&task[from..at]);
            from = at + 1;
            let Some(id) = ids.get(usize::from(task.as_bytes()[at])) else { break };
            json.push_str(id);
        }
        json + if artifacts { &task[from..] } else { "" } + "}"
    }
}

/// Takes JSON a token at a time, and puts a mark for each one that is an id.
struct Marking<'a> {
    ids: Ids<'a>,
    json: Vec<u8>,
}

impl Write for Marking<'_> {
    #[inline]
    fn write(&mut self, token: &[u8]) -> io::Result<usize> {
        self.write_all(token).map(|()| token.len())
    }

    #[inline]
    fn write_all(&mut self, token: &[u8]) -> io::Result<()> {
        match self.ids.iter().position(|id| token.len() > 8 && id.as_bytes() == token) {
            Some(mark) => self.json.push(mark as u8),
            None => self.json.extend_from_slice(token),
        }
        Ok(())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use a2a_types::{Artifact, Message, Part};

    use super::*;

    #[test]
    fn a_task_comes_back_whole_whatever_its_ids_and_texts_hold() {
        for id in
            ["t", "a-plain-and-long-id", "needs \"escapes\"\n\0\u{1} and is long", "ünïcödé-id"]
        {
            let said = Message::user(id)
                .part("\0\u{1}\n")
                .part(Part::data(id))
                .task(id)
                .context("its-context");
            let mut task = Task {
                id: id.into(),
                context_id: "its-context".into(),
                history: vec![said, Message::agent("its-context")],
                artifacts: vec![Artifact::new(id, "its-context\n")],
                ..Task::default()
            };
            let packed = Packed::new([id, "its-context"], "[1]", task.clone());
            assert_eq!((packed.ids(), packed.notes()), ([id, "its-context"], "[1]"));
            let read = |artifacts| serde_json::from_str::<Task>(&packed.json(artifacts));
            assert_eq!(read(true).unwrap(), task);
            task.artifacts.clear();
            assert_eq!(read(false).unwrap(), task);
        }
    }
}
