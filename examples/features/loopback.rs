//! Serves an example's agent on a free port of this machine.

use a2a::prelude::*;
use tokio::net::TcpListener;

/// Gives the agent's URL. It is served until the example exits.
pub(crate) async fn serve(server: Server) -> std::io::Result<String> {
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let url = format!("http://{}", listener.local_addr()?);
    tokio::spawn(server.serve_on(listener));
    Ok(url)
}
