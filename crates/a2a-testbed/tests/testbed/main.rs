//! Our client against our server, and against other SDKs' servers.

mod balancer;
mod behaviour;
#[cfg(target_os = "linux")]
mod capacity;
mod client_side;
mod conversation;
mod duplicates;
mod extensions;
mod features;
mod lifecycle;
mod peer;
mod recovery;
mod security;
mod shortcuts;
#[cfg(target_os = "linux")]
mod soak;
mod sockets;
mod stores;
mod support;
mod webhooks;
mod wires;
