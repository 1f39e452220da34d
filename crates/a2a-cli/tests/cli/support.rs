//! Agents served in this process, and a user who runs the binary in a folder of their own.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use a2a_server::{Agent, MemoryStore, Server, ServerBuilder, Webhooks};
use a2a_testbed::{Script, card};
use serde_json::Value;
use tempfile::TempDir;
use tokio::net::TcpListener;
use tokio::runtime::Runtime;

pub(crate) struct User {
    home: TempDir,
    /// Given to every command.
    pub(crate) flags: Vec<String>,
    _agent: Option<Runtime>,
}

impl User {
    pub(crate) fn new(flags: &[&str]) -> Self {
        let home = TempDir::new().unwrap();
        // Keeps the search for settings from leaving the folder.
        std::fs::write(home.path().join(".env"), "").unwrap();
        Self { home, flags: flags.iter().map(|&flag| flag.into()).collect(), _agent: None }
    }

    pub(crate) fn of_testbed() -> Self {
        Self::of(Script, |server, _| server)
    }

    /// `configure` also gets the agent's URL.
    pub(crate) fn of(
        agent: impl Agent,
        configure: impl FnOnce(ServerBuilder, &str) -> ServerBuilder,
    ) -> Self {
        let mut runtime = tokio::runtime::Builder::new_multi_thread();
        let runtime = runtime.worker_threads(1).enable_all().build().unwrap();
        let url = runtime.block_on(async {
            let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
            let url = format!("http://{}", listener.local_addr().unwrap());
            let server = Server::builder(card(), agent, MemoryStore::new())
                .mount(a2a_grpc::Grpc::new())
                .webhooks(Webhooks::new().allow("127.0.0.1"));
            tokio::spawn(configure(server, &url).build().unwrap().serve_on(listener));
            url
        });
        Self { _agent: Some(runtime), ..Self::new(&["-a", &url]) }
    }

    pub(crate) fn url(&self) -> &str {
        &self.flags[1]
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    pub(crate) fn save(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    /// `line` is split at spaces.
    pub(crate) fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_a2a"));
        command.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        command.env("HOME", self.path("")).current_dir(self.path(""));
        command.args(&self.flags).args(line.split(' '));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub(crate) fn run(&self, line: &str) -> Ran {
        Ran::of(&mut self.command(line), "")
    }

    /// The output of a command that must succeed.
    pub(crate) fn text(&self, line: &str) -> String {
        self.run(line).success()
    }

    pub(crate) fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.text(&format!("-o json {line}"))).unwrap()
    }

    /// The id of the task that a send makes.
    pub(crate) fn start(&self, rest: &str) -> String {
        self.json(&format!("send {rest}"))["task"]["id"].as_str().unwrap().into()
    }

    /// Checks how a command fails, and gives its message and hint.
    #[track_caller]
    pub(crate) fn fails(&self, line: &str, status: i32, code: &str) -> String {
        let ran = self.run(&format!("-o json {line}"));
        assert_eq!(ran.status, status, "{line}: {ran:?}");
        let error = &serde_json::from_str::<Value>(&ran.stdout).unwrap()["error"];
        assert_eq!(error["code"], code, "{line}: {ran:?}");
        ran.stderr
    }
}

#[derive(Debug)]
pub(crate) struct Ran {
    pub(crate) status: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Ran {
    pub(crate) fn of(command: &mut Command, input: &str) -> Self {
        let mut child = command.spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|b| String::from_utf8(b).unwrap());
        Self { status: output.status.code().unwrap(), stdout, stderr }
    }

    #[track_caller]
    pub(crate) fn success(self) -> String {
        assert_eq!(self.status, 0, "{self:?}");
        self.stdout
    }
}

#[track_caller]
pub(crate) fn has(text: &str, wanted: &str) {
    assert!(text.contains(wanted), "no {wanted:?} in:\n{text}");
}

pub(crate) fn json_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The text as Windows tools save it: UTF-8 and UTF-16 with a byte order mark, and CRLF.
pub(crate) fn as_windows_saves(text: &str) -> [Vec<u8>; 3] {
    let text = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16 = |order: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(order).collect();
    [utf16(u16::to_le_bytes), utf16(u16::to_be_bytes), text.clone().into()]
}
