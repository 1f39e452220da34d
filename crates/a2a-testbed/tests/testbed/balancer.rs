//! A load balancer on loopback.

use std::net::SocketAddr;
use std::time::Duration;

use tokio::io::copy_bidirectional;
use tokio::net::{TcpListener, TcpStream};

/// Returns its address. For each connection, `route` gives the ports to try in turn, and the time
/// after which to cut it.
pub(crate) async fn balance(
    mut route: impl FnMut() -> ([u16; 2], Duration) + Send + 'static,
) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap().to_string();
    tokio::spawn(async move {
        while let Ok((mut caller, _)) = listener.accept().await {
            let (ports, life) = route();
            let servers = ports.map(|port| SocketAddr::from(([127, 0, 0, 1], port)));
            let mut server = TcpStream::connect(&servers[..]).await.unwrap();
            let _ = (caller.set_nodelay(true), server.set_nodelay(true));
            tokio::spawn(tokio::time::timeout(life, async move {
                copy_bidirectional(&mut caller, &mut server).await
            }));
        }
    });
    address
}
