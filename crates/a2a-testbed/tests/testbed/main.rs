//! Our client against our server, and against other SDKs' servers.

mod behaviour;
mod client_side;
mod conversation;
mod duplicates;
mod extensions;
mod features;
mod lifecycle;
mod peer;
mod recovery;
mod security;
mod sockets;
mod stores;
mod support;
mod webhooks;
mod wires;
