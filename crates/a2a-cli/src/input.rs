//! Reads the user's files, and standard input for `-`.

use std::io::Read;
use std::path::{Path, PathBuf};

use crate::failure::{Failure, Result};

pub(crate) fn bytes(path: &Path) -> Result<Vec<u8>> {
    let mut piped = Vec::new();
    let read = match path.to_str() {
        Some("-") => std::io::stdin().read_to_end(&mut piped).map(|_| piped),
        _ => std::fs::read(path),
    };
    read.map_err(|error| {
        Failure::usage(format!("cannot read {}: {error}", name(path))).hint("check the path")
    })
}

/// UTF-8, or whatever a byte order mark says.
pub(crate) fn text(path: &Path) -> Result<String> {
    match encoding_rs::UTF_8.decode(&bytes(path)?) {
        (text, _, false) if !text.contains('\0') => Ok(text.into_owned()),
        (_, encoding, _) => {
            Err(Failure::usage(format!("{} is not {} text", name(path), encoding.name()))
                .hint("save it as UTF-8"))
        }
    }
}

/// The path in a `file:` URL, or the text as a path.
pub(crate) fn path(text: &str) -> PathBuf {
    let url = url::Url::parse(text).ok().filter(|url| url.scheme() == "file");
    let path = url.and_then(|url| url.to_file_path().ok());
    path.unwrap_or_else(|| text.strip_prefix("file://").unwrap_or(text).into())
}

pub(crate) fn name(path: &Path) -> String {
    if path == Path::new("-") { "standard input".into() } else { path.display().to_string() }
}
