//! A throwaway PostgreSQL on loopback, from Debian's package.

use std::cell::Cell;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use crate::process::{free_port, succeed};

/// A server with PostgreSQL's default durability. Dropping it stops it and deletes its data.
#[derive(Debug)]
pub struct Postgres {
    child: Child,
    cluster: Cluster,
    port: u16,
    databases: Cell<u32>,
}

impl Postgres {
    /// Creates a cluster, starts its server and waits until that takes connections.
    pub fn start() -> Result<Self> {
        let cluster = Cluster::create()?;
        let port = free_port()?;
        let mut server =
            Self { child: cluster.serve(port)?, cluster, port, databases: Cell::new(0) };
        server.await_ready().map(|()| server)
    }

    /// Stops the server as a crash would: with no checkpoint and no goodbye.
    pub fn crash(&mut self) {
        // Killing only the parent would strand its workers and their shared memory.
        let _ = self
            .cluster
            .tool("pg_ctl")
            .args(["stop", "--mode=immediate"])
            .stderr(Stdio::null())
            .status();
        let _ = self.child.kill();
        let _ = self.child.wait();
    }

    /// Starts the server again after [`crash`](Self::crash).
    pub fn restart(&mut self) -> Result<()> {
        self.child = self.cluster.serve(self.port)?;
        self.await_ready()
    }

    fn await_ready(&mut self) -> Result<()> {
        let deadline = Instant::now() + Duration::from_secs(60);
        while !self.cluster.tool("pg_isready").args(["-d", &self.url()]).status()?.success() {
            let starting = self.child.try_wait()?.is_none() && Instant::now() < deadline;
            ensure!(
                starting,
                "PostgreSQL did not start:\n{}",
                fs::read_to_string(self.cluster.log())?
            );
            std::thread::sleep(Duration::from_millis(50));
        }
        Ok(())
    }

    /// The superuser's URL for the database `postgres`.
    pub fn url(&self) -> String {
        self.url_of("postgres")
    }

    /// Creates an empty database and returns its URL.
    pub fn create_database(&self) -> Result<String> {
        self.databases.update(|count| count + 1);
        let name = format!("db{}", self.databases.get());
        succeed(self.cluster.tool("createdb").args(["--maintenance-db", &self.url(), &name]))?;
        Ok(self.url_of(&name))
    }

    fn url_of(&self, database: &str) -> String {
        format!("postgres://postgres@127.0.0.1:{}/{database}", self.port)
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.crash();
    }
}

/// A data directory, and the programs that work on it.
#[derive(Debug)]
struct Cluster {
    programs: PathBuf,
    dir: TempDir,
    /// PostgreSQL refuses to run as root.
    switch_user: bool,
}

impl Cluster {
    fn create() -> Result<Self> {
        let programs = programs().context("PostgreSQL is missing: apt-get install postgresql")?;
        let switch_user = Command::new("id").arg("-u").output()?.stdout.trim_ascii() == b"0";
        let cluster = Self { programs, dir: TempDir::with_prefix("a2a-postgres-")?, switch_user };
        if switch_user {
            succeed(Command::new("chown").arg("postgres:").arg(cluster.dir.path()))?;
        }
        let options = "--username=postgres --auth=trust --encoding=UTF8 --no-locale --no-sync";
        succeed(cluster.tool("initdb").args(options.split(' ')))?;
        Ok(cluster)
    }

    /// As our child rather than a daemon, so that Ctrl-C reaches it too.
    fn serve(&self, port: u16) -> Result<Child> {
        let mut command = self.tool("postgres");
        command.args(["-h", "127.0.0.1", "-k", "", "-p", &port.to_string()]);
        command.stderr(File::create(self.log())?).spawn().context("cannot run postgres")
    }

    fn log(&self) -> PathBuf {
        self.dir.path().join("log")
    }

    fn tool(&self, name: &str) -> Command {
        let mut command = Command::new("setpriv");
        if self.switch_user {
            command.args(["--reuid=postgres", "--regid=postgres", "--clear-groups"]);
        }
        let dir = self.dir.path();
        command.arg(self.programs.join(name)).current_dir(dir).env("PGDATA", dir.join("data"));
        command.stdout(Stdio::null());
        command
    }
}

/// The newest installed server's programs, which Debian keeps off the `PATH`.
fn programs() -> Option<PathBuf> {
    let root = Path::new("/usr/lib/postgresql");
    let bin = |version: u32| root.join(format!("{version}/bin"));
    let versions = fs::read_dir(root).ok()?.flatten();
    let versions = versions.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    versions.filter(|&version| bin(version).join("initdb").exists()).max().map(bin)
}
