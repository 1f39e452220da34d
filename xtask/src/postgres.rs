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
pub(crate) struct Postgres {
    child: Child,
    cluster: Cluster,
    port: u16,
    databases: Cell<u32>,
}

impl Postgres {
    /// Creates a cluster, starts its server and waits until that takes connections.
    pub(crate) fn start() -> Result<Self> {
        let cluster = Cluster::create()?;
        let port = free_port()?;
        let log = cluster.dir.path().join("log");
        // As our child rather than a daemon, so that Ctrl-C reaches it too.
        let child = cluster
            .tool("postgres")
            .args(["-h", "127.0.0.1", "-k", "", "-p", &port.to_string()])
            .stderr(File::create(&log)?)
            .spawn()
            .context("cannot run postgres")?;
        let mut server = Self { child, cluster, port, databases: Cell::new(0) };
        let deadline = Instant::now() + Duration::from_secs(60);
        while !server.cluster.tool("pg_isready").args(["-d", &server.url()]).status()?.success() {
            let starting = server.child.try_wait()?.is_none() && Instant::now() < deadline;
            ensure!(starting, "PostgreSQL did not start:\n{}", fs::read_to_string(&log)?);
            std::thread::sleep(Duration::from_millis(50));
        }
        Ok(server)
    }

    /// The superuser's URL for the database `postgres`.
    pub(crate) fn url(&self) -> String {
        self.url_of("postgres")
    }

    /// Creates an empty database and returns its URL.
    pub(crate) fn create_database(&self) -> Result<String> {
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
        // Killing only the parent would strand its workers and their shared memory.
        let _ = self.cluster.tool("pg_ctl").args(["stop", "--mode=immediate"]).status();
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// A data directory, and the programs that work on it.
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
