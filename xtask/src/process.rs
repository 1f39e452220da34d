//! Running commands, and servers that end when they are dropped.

use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

/// The workspace's root.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the workspace")
}

/// Where cargo builds, and where peers are installed.
pub fn target() -> PathBuf {
    root().join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into()))
}

/// A cargo command in the workspace's root, from space-separated arguments.
pub fn cargo(args: &str) -> Command {
    let mut command = Command::new(env!("CARGO"));
    command.current_dir(root()).args(args.split_whitespace());
    command
}

/// Runs a command to its end, and fails if it does.
pub fn succeed(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("cannot run {command:?}"))?;
    ensure!(status.success(), "{command:?} ended with {status}");
    Ok(())
}

/// The same, and returns what it printed.
pub fn output(command: &mut Command) -> Result<String> {
    let ran = command.stderr(std::io::stderr()).output();
    let ran = ran.with_context(|| format!("cannot run {command:?}"))?;
    ensure!(ran.status.success(), "{command:?} ended with {}", ran.status);
    Ok(String::from_utf8(ran.stdout)?)
}

/// A loopback port that was free a moment ago.
pub fn free_port() -> Result<u16> {
    Ok(TcpListener::bind("127.0.0.1:0")?.local_addr()?.port())
}

/// A server process on loopback.
#[derive(Debug)]
pub struct Served {
    /// The process.
    pub child: Child,
    /// Its port.
    pub port: u16,
}

impl Served {
    /// Starts `command --port N` and waits until it accepts connections.
    pub fn start(command: &mut Command) -> Result<Self> {
        Self::start_on(command, free_port()?)
    }

    /// The same on a given port.
    pub fn start_on(command: &mut Command, port: u16) -> Result<Self> {
        Self::spawn(command.args(["--port", &port.to_string()]), port)
    }

    /// Starts a command that knows its port, and waits until it accepts connections.
    pub fn spawn(command: &mut Command, port: u16) -> Result<Self> {
        let child = command.spawn().with_context(|| format!("cannot run {command:?}"))?;
        let mut served = Self { child, port };
        let deadline = Instant::now() + Duration::from_secs(60);
        while TcpStream::connect(("127.0.0.1", port)).is_err() {
            if let Some(status) = served.child.try_wait()? {
                bail!("{command:?} ended with {status}");
            }
            ensure!(Instant::now() < deadline, "{command:?} did not open its port");
            std::thread::sleep(Duration::from_millis(20));
        }
        Ok(served)
    }

    /// Sends the process a signal, such as `STOP`.
    pub fn signal(&self, name: &str) -> Result<()> {
        succeed(Command::new("sh").args([
            "-c",
            "kill -s \"$0\" \"$1\"",
            name,
            &self.child.id().to_string(),
        ]))
    }

    /// Its base URL.
    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// The bytes that some processes have resident, on Linux.
pub fn resident(pids: &[u32]) -> Result<u64> {
    let kib = |pid| first_number(&field(&format!("/proc/{pid}/status"), "VmRSS")?);
    Ok(pids.iter().map(kib).sum::<Result<u64>>()? * 1024)
}

/// The value in a file of `name: value` lines.
pub fn field(path: &str, name: &str) -> Result<String> {
    let text = std::fs::read_to_string(path).with_context(|| format!("cannot read {path}"))?;
    let value = text.lines().find_map(|line| line.strip_prefix(name)?.split_once(':'));
    Ok(value.with_context(|| format!("no {name} in {path}"))?.1.trim().into())
}

/// The number that a text starts with.
pub fn first_number(text: &str) -> Result<u64> {
    Ok(text.split_whitespace().next().unwrap_or("").parse()?)
}
