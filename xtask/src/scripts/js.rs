//! Installs, starts and lints the JavaScript peers, which share one `node_modules`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::install::once;
use crate::process::{root, succeed, target};

/// Also copies the scripts, because Node looks for packages only in the folders above a script.
pub(super) fn install() -> Result<()> {
    let sources = root().join("xtask/peers/js");
    let manifest = sources.join("package.json");
    once(&home(), std::slice::from_ref(&manifest), || {
        fs::copy(&manifest, home().join("package.json"))?;
        let flags = ["--ignore-scripts", "--no-audit", "--no-fund", "--include=dev"];
        succeed(Command::new("npm").current_dir(home()).arg("install").args(flags))
    })?;
    if scripts().exists() {
        fs::remove_dir_all(scripts())?;
    }
    copy_folder(&sources, &scripts())
}

pub(super) fn script(folder: &str, name: &str) -> Command {
    let mut node = Command::new("node");
    node.arg(scripts().join(format!("{folder}/{name}.js")));
    node
}

pub(super) fn lint() -> Result<()> {
    install()?;
    for (tool, flag) in [("eslint", "--max-warnings=0"), ("tsc", "--checkJs")] {
        let program = home().join("node_modules/.bin").join(tool);
        succeed(Command::new(program).current_dir(scripts()).arg(flag))?;
    }
    Ok(())
}

fn home() -> PathBuf {
    target().join("peers/js")
}

fn scripts() -> PathBuf {
    home().join("scripts")
}

fn copy_folder(from: &Path, to: &Path) -> Result<()> {
    fs::create_dir(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let copy = to.join(entry.file_name());
        if entry.file_type()?.is_dir() {
            copy_folder(&entry.path(), &copy)?;
        } else {
            fs::copy(entry.path(), copy)?;
        }
    }
    Ok(())
}
