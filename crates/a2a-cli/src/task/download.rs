//! `task download`: artifacts as new files in one folder, whatever the agent calls them.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use a2a_types::{Artifact, Content, Part, Task};
use serde_json::json;

use crate::failure::{Failure, Result};
use crate::output::{Output, describe, escape, note};

/// Leaves room for a number within the usual limit of 255 bytes.
const NAME_BYTES: usize = 200;

pub(super) fn save(task: &Task, dir: &Path, out: &Output) -> Result {
    out.status(&task.id, &task.context_id, &task.status)?;
    if !task.state().is_terminal() {
        note("warning: the task has not ended, so its artifacts may be partial; see --wait");
    }
    let mut files = Vec::new();
    for artifact in &task.artifacts {
        for chunks in files_of(artifact) {
            let first = &chunks[0];
            if let Content::Url(_) = first.content() {
                // An agent must not make this machine call an address of its choosing.
                note(format_args!("warning: not fetched: {}", escape::line(&describe(first))));
                continue;
            }
            let path = write(dir, &name(artifact, first), chunks).map_err(|error| {
                Failure::internal(format!("cannot save in {}: {error}", dir.display()))
                    .hint("choose another folder with --dir")
            })?;
            files.push(path.to_string_lossy().into_owned());
        }
    }
    out.fields("Saved", &files)?;
    out.field("Total", files.len())?;
    out.json(&json!({ "files": files }))
}

/// The parts of each file: text and bytes run on until a part has another name.
fn files_of(artifact: &Artifact) -> impl Iterator<Item = &[Part]> {
    artifact.parts.chunk_by(|part, next| {
        let same_kind = matches!(
            (part.content(), next.content()),
            (Content::Text(_), Content::Text(_)) | (Content::Raw(_), Content::Raw(_))
        );
        same_kind && next.filename().is_none_or(|name| part.filename() == Some(name))
    })
}

/// One plain component. It is never hidden, since a new `.env` or `.profile` would be obeyed.
fn name(artifact: &Artifact, part: &Part) -> String {
    let given = part.filename().or(artifact.name.as_deref()).unwrap_or_default();
    let last = given.rsplit(['/', '\\']).next().unwrap_or_default().replace(escape::is_hostile, "");
    let last = &last[last.ceil_char_boundary(last.len().saturating_sub(NAME_BYTES))..];
    let rules = sanitize_filename::Options { windows: true, truncate: false, replacement: "_" };
    let safe = sanitize_filename::sanitize_with_options(last.trim_matches(['.', '-', ' ']), rules);
    let safe = if safe.is_empty() { "artifact".into() } else { safe };
    match part.content() {
        _ if part.filename().is_some() || safe.contains('.') => safe,
        Content::Text(_) => safe + ".txt",
        Content::Data(_) => safe + ".json",
        _ => safe,
    }
}

fn write(dir: &Path, name: &str, chunks: &[Part]) -> io::Result<PathBuf> {
    fs::create_dir_all(dir)?;
    let (stem, extension) = name.split_at(name.rfind('.').unwrap_or(name.len()));
    let (mut path, mut number) = (dir.join(name), 0_u64);
    // Creating fails on anything that is there, a link included.
    let mut file = loop {
        match File::create_new(&path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => number += 1,
            created => break created?,
        }
        path = dir.join(format!("{stem}-{number}{extension}"));
    };
    for chunk in chunks {
        file.write_all(match chunk.content() {
            Content::Raw(bytes) => bytes,
            Content::Text(text) | Content::Url(text) => text.as_bytes(),
            Content::Data(data) => data.as_str().as_bytes(),
        })?;
    }
    Ok(path)
}
