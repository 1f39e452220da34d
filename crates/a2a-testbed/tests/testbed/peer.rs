//! Our client against another SDK's server. `cargo xtask interop` starts each one and runs these.

use a2a::prelude::*;

async fn peer() -> Client {
    let setting = |name| std::env::var(name).unwrap_or_else(|_| panic!("{name} is not set"));
    let client = Client::connect(setting("A2A_PEER_URL")).await.unwrap();
    assert_eq!(client.interface().binding().unwrap().as_str(), setting("A2A_PEER_BINDING"));
    assert_eq!(client.interface().version().unwrap().as_str(), setting("A2A_PEER_VERSION"));
    client
}

crate::behaviour::suite!(peer().await, #[ignore = "needs a peer: cargo xtask interop"]);
