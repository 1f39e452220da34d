//! A stand-in for your load balancer: each connection goes to the next replica that takes it.

use std::net::SocketAddr;

use tokio::io::{self, copy_bidirectional};
use tokio::net::{TcpListener, TcpStream};

pub(super) async fn serve(listener: TcpListener, mut replicas: Vec<SocketAddr>) -> io::Result<()> {
    loop {
        let (caller, _) = listener.accept().await?;
        replicas.rotate_left(1);
        tokio::spawn(forward(caller, replicas.clone()));
    }
}

async fn forward(mut caller: TcpStream, replicas: Vec<SocketAddr>) -> io::Result<()> {
    // This tries each address in order.
    let mut replica = TcpStream::connect(&*replicas).await?;
    caller.set_nodelay(true)?;
    replica.set_nodelay(true)?;
    copy_bidirectional(&mut caller, &mut replica).await.map(drop)
}
