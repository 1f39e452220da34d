//! Reads the notes, and writes the results.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::pipeline::Post;
use crate::terminal;

/// Well within the 32 MiB that a server takes in one request.
const MAX_MIB: usize = 8;

const POST: &str = "post.md";
pub(crate) const COVER: &str = "cover.svg";
const CORRECTIONS: &str = "corrections.json";

pub(crate) fn read_notes(path: &Path) -> Result<String> {
    let read = || {
        let mut bytes = Vec::new();
        // A pipe has no length to check first.
        File::open(path)?.take((MAX_MIB << 20) as u64 + 1).read_to_end(&mut bytes)?;
        decode(&bytes)
    };
    read().with_context(|| format!("cannot read notes from {}", path.display()))
}

pub(crate) fn decode(bytes: &[u8]) -> Result<String> {
    ensure!(bytes.len() <= MAX_MIB << 20, "the file is larger than {MAX_MIB} MiB");
    // This follows a byte-order mark, so it reads UTF-16 too.
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    ensure!(
        !malformed && !text.contains('\0'),
        "the file is binary or in an unknown encoding; save it as UTF-8 text"
    );
    ensure!(!text.trim().is_empty(), "the file is empty");
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// A folder in which no result would replace the notes.
pub(crate) struct Output(PathBuf);

impl Output {
    pub(crate) fn new(folder: PathBuf, notes: Option<&Path>) -> Result<Self> {
        // It is made first, since a path through a missing folder compares equal to nothing.
        fs::create_dir_all(&folder)
            .with_context(|| format!("cannot make the folder {}", folder.display()))?;
        for path in [POST, COVER, CORRECTIONS].map(|name| folder.join(name)) {
            let is_notes = |notes| same_file::is_same_file(notes, &path).unwrap_or(false);
            ensure!(
                !(path.exists() && notes.is_some_and(is_notes)),
                "writing {} would overwrite the notes; choose another folder with --out",
                path.display()
            );
        }
        Ok(Self(folder))
    }

    pub(crate) fn write(&self, post: &Post) -> Result<()> {
        let corrections = serde_json::to_vec_pretty(&post.corrections)?;
        terminal::heading("Results");
        for (name, bytes) in
            [(POST, post.text.as_bytes()), (COVER, &post.cover), (CORRECTIONS, &corrections)]
        {
            let path = self.0.join(name);
            fs::write(&path, bytes).with_context(|| format!("cannot write {}", path.display()))?;
            terminal::line(&format!("Wrote {}", path.display()));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows_files_read_like_clean_ones() {
        let saved = "\u{feff}Foxes 🦊\r\nrun\r\n";
        let utf16: Vec<_> = saved.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [saved.as_bytes(), &utf16] {
            assert_eq!(decode(bytes).unwrap(), "Foxes 🦊\nrun\n");
        }
    }

    #[test]
    fn a_refusal_names_its_cause() {
        let large = vec![b'a'; (MAX_MIB << 20) + 1];
        for (bytes, cause) in
            [(&b" \n"[..], "empty"), (b"a\0b", "binary"), (b"caf\xe9", "UTF-8"), (&large, "larger")]
        {
            assert!(decode(bytes).unwrap_err().to_string().contains(cause), "{cause}");
        }
    }

    #[test]
    fn the_notes_are_never_overwritten() -> Result<()> {
        let folder = tempfile::tempdir()?;
        let notes = folder.path().join(POST);
        fs::write(&notes, "Foxes")?;
        assert!(Output::new(folder.path().join("new/.."), Some(&notes)).is_err());
        assert!(Output::new(folder.path().join("new"), Some(&notes)).is_ok());
        Ok(())
    }
}
