//! Serves a real small model on loopback, and runs the test that talks to it over A2A.

use std::process::Command;

use anyhow::Result;

use crate::process::{Served, cargo, succeed, target};

const MODEL: &str = "HuggingFaceTB/SmolLM2-135M-Instruct";
const PACKAGES: [&str; 4] =
    ["transformers[serving]==5.27.1", "torch==2.16.0", "pillow==13.0.0", "requests==2.34.2"];

pub(crate) fn run() -> Result<()> {
    let venv = target().join("model");
    let program = |name: &str| Command::new(venv.join("bin").join(name));
    succeed(Command::new("python3").args(["-m", "venv"]).arg(&venv))?;
    succeed(program("pip").args(["install", "--quiet"]).args(PACKAGES))?;

    let serve = ["serve", MODEL, "--host", "127.0.0.1", "--device", "cpu", "--dtype", "float32"];
    let server = Served::start(program("transformers").args(serve))?;
    let mut test = cargo("test --package a2a-rig --test rig -- --ignored --nocapture real_model::");
    succeed(test.env("MODEL", MODEL).env("MODEL_URL", server.url() + "/v1"))
}
