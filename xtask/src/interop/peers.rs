//! The table of peers.

use xtask::scripts::Scripts::{self, Js, Python, Rust};

use self::Role::{Client, Server};

pub(super) const PEERS: &[Peer] = &[
    Peer::new("python", "1.0", Python("v1_0"), &["JSONRPC", "HTTP+JSON", "GRPC"]),
    Peer::new("js", "1.0", Js("v1_0"), &["JSONRPC"]),
    Peer::new("rust", "1.0", Rust("official"), &["JSONRPC", "HTTP+JSON"]),
    Peer::new("python", "0.3", Python("v0_3"), &["JSONRPC", "HTTP+JSON"]),
    Peer::new("js", "0.3", Js("v0_3"), &["JSONRPC"]),
    Peer::new("python", "0.2", Python("v0_2"), &["JSONRPC"]),
    Peer::new("python", "0.1", Python("v0_1"), &["JSONRPC"]),
    Peer { roles: &[Client], ..Peer::new("adk", "1.0", Python("adk"), &["JSONRPC"]) },
];

/// Another implementation of the protocol.
pub(super) struct Peer {
    pub(super) name: &'static str,
    /// The protocol's version. The package's is pinned beside the scripts.
    pub(super) version: &'static str,
    pub(super) bindings: &'static [&'static str],
    pub(super) roles: &'static [Role],
    pub(super) scripts: Scripts,
}

/// The side that a peer takes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Client,
    Server,
}

impl Role {
    /// Also the name of the script that plays it.
    pub(super) fn name(self) -> &'static str {
        match self {
            Client => "client",
            Server => "server",
        }
    }
}

impl Peer {
    const fn new(
        name: &'static str,
        version: &'static str,
        scripts: Scripts,
        bindings: &'static [&'static str],
    ) -> Self {
        Self { name, version, bindings, roles: &[Client, Server], scripts }
    }

    /// The version that our client speaks to it: 0.2 and 0.3 are one dialect.
    pub(super) fn wire_version(&self) -> &'static str {
        if self.version == "0.2" { "0.3" } else { self.version }
    }
}
