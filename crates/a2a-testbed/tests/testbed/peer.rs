//! Our client against another SDK's server. `cargo xtask interop` starts each one and runs these.

use a2a::prelude::*;

async fn peer() -> Client {
    let setting = |name| std::env::var(name).unwrap_or_else(|_| panic!("{name} is not set"));
    let binding = a2a::types::Binding::from_name(&setting("A2A_PEER_BINDING")).unwrap();
    let builder = crate::wires::on((binding, setting("A2A_PEER_VERSION").parse().unwrap()));
    builder.connect(setting("A2A_PEER_URL")).await.unwrap()
}

crate::behaviour::suite!(peer().await, #[ignore = "needs a peer: cargo xtask interop"]);
