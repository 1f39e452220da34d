//! Installs, starts and lints the Python peers. Each is a package with an environment of its own.

use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use super::install::once;
use crate::process::{root, succeed, target};

/// The environment that holds uv, ruff and mypy.
const TOOLS: &str = "tools";

pub(super) fn install(package: &str) -> Result<()> {
    install_tools()?;
    let (venv, requirements) = (venv(package), requirements(package));
    let constraints = sources().join("constraints.txt");
    once(&venv, &[requirements.clone(), constraints.clone()], || {
        succeed(program(TOOLS, "python").args(["-m", "venv", "--without-pip"]).arg(&venv))?;
        // uv takes a second or two where pip takes twenty.
        let mut uv = program(TOOLS, "uv");
        uv.args(["pip", "install", "--quiet", "--system-certs", "--python"]).arg(&venv);
        succeed(uv.arg("--requirements").arg(requirements).arg("--constraints").arg(constraints))
    })
}

pub(super) fn script(package: &str, name: &str) -> Command {
    let mut python = program(package, "python");
    python.args(["-m", &format!("{package}.{name}")]);
    python
}

pub(super) fn lint<'a>(packages: impl Iterator<Item = &'a str>) -> Result<()> {
    install_tools()?;
    succeed(program(TOOLS, "ruff").args(["check", "--no-cache"]))?;
    succeed(program(TOOLS, "ruff").args(["format", "--check", "--no-cache"]))?;
    for package in packages {
        install(package)?;
        let mut mypy = program(TOOLS, "mypy");
        mypy.arg("--python-executable").arg(venv(package).join("bin/python"));
        succeed(mypy.arg("--cache-dir").arg(venv(package).join("mypy-cache")).arg(package))?;
    }
    Ok(())
}

fn install_tools() -> Result<()> {
    once(&venv(TOOLS), &[requirements(TOOLS)], || {
        succeed(Command::new("python3").args(["-m", "venv"]).arg(venv(TOOLS)))?;
        succeed(program(TOOLS, "pip").args(["install", "--quiet", "-r"]).arg(requirements(TOOLS)))
    })
}

/// A program from a package's environment, run among the sources.
fn program(package: &str, name: &str) -> Command {
    let mut command = Command::new(venv(package).join("bin").join(name));
    command.current_dir(sources());
    command
}

fn sources() -> PathBuf {
    root().join("xtask/peers/python")
}

fn requirements(package: &str) -> PathBuf {
    sources().join(package).join("requirements.txt")
}

fn venv(package: &str) -> PathBuf {
    target().join("peers/python").join(package)
}
