//! Installs packages once for each set of pins.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

/// Has `install` fill an empty `folder`, unless it was last filled from the same `pin_files`.
pub(super) fn once(
    folder: &Path,
    pin_files: &[PathBuf],
    install: impl FnOnce() -> Result<()>,
) -> Result<()> {
    let pins = pin_files
        .iter()
        .map(|file| fs::read_to_string(file).with_context(|| format!("cannot read {file:?}")))
        .collect::<Result<String>>()?;
    let stamp = folder.join("installed-pins");
    if fs::read_to_string(&stamp).is_ok_and(|installed| installed == pins) {
        return Ok(());
    }
    println!("installing {}", folder.display());
    if folder.exists() {
        fs::remove_dir_all(folder)?;
    }
    fs::create_dir_all(folder)?;
    install()?;
    Ok(fs::write(stamp, pins)?)
}
