//! The programs under `xtask/peers`, which run other SDKs.

mod install;
mod js;
mod python;
mod rust;

use std::process::Command;

use anyhow::Result;

/// A language, and a folder under that language's in `xtask/peers`.
#[derive(Clone, Copy, Debug)]
pub enum Scripts {
    /// A package, with an environment of its own.
    Python(&'static str),
    /// A folder of modules.
    Js(&'static str),
    /// A server's crate. Its client's has the suffix `-client`.
    Rust(&'static str),
}

impl Scripts {
    /// Installs or builds what they need, unless that has been done.
    pub fn install(self) -> Result<()> {
        match self {
            Self::Python(package) => python::install(package),
            Self::Js(_) => js::install(),
            Self::Rust(name) => rust::build(name),
        }
    }

    /// The command that runs one of them, such as `client` or `server`.
    pub fn command(self, script: &str) -> Command {
        match self {
            Self::Python(package) => python::script(package, script),
            Self::Js(folder) => js::script(folder, script),
            Self::Rust(name) => rust::program(name, script),
        }
    }
}

/// Lints and type-checks these Python packages, and all the JavaScript.
pub fn lint(all: impl Iterator<Item = Scripts>) -> Result<()> {
    python::lint(all.filter_map(|scripts| match scripts {
        Scripts::Python(package) => Some(package),
        _ => None,
    }))?;
    js::lint()
}
