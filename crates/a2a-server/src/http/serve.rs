//! Listens on a socket, with HTTP/1.1 and, given the `http2` feature, HTTP/2.

use std::future::poll_fn;
use std::io;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::Poll;
use std::time::Duration;

use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use hyper_util::server::conn::auto::Builder;
use socket2::SockRef;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream, ToSocketAddrs};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use tower_service::Service;

use super::{Connection, Origin};
use crate::{BoxFuture, Server};

/// How long connections get to send their last bytes once the server has shut down.
const FLUSH: Duration = Duration::from_millis(500);

impl Server {
    /// Serves at `address` until Ctrl-C or SIGTERM, and then [shuts down](Self::shutdown). A second
    /// signal ends the wait. In a program that handles signals itself, use
    /// [`serve_on`](Self::serve_on).
    pub async fn serve(self, address: impl ToSocketAddrs) -> io::Result<()> {
        let listener = TcpListener::bind(address).await?;
        let signals = async {
            stop_signal().await?;
            tokio::select! {
                () = self.shutdown() => std::future::pending().await,
                second = stop_signal() => second,
            }
        };
        tokio::select! {
            biased;
            result = signals => result,
            result = self.clone().serve_on(listener) => result,
        }
    }

    /// Serves on `listener` until [`shutdown`](Self::shutdown) has been called on a clone. It
    /// lets as many connections wait to be accepted as the system allows.
    ///
    /// On loopback, and with no public URL or proxy set, the server is [`local`](Self::local).
    pub async fn serve_on(self, listener: TcpListener) -> io::Result<()> {
        self.accept_boxed(listener).await
    }

    /// A future is compiled in the crate that polls it. Behind this box, the whole HTTP stack is
    /// compiled here, once, and not again with each change to the application.
    #[inline(never)]
    fn accept_boxed(self, listener: TcpListener) -> BoxFuture<'static, io::Result<()>> {
        Box::pin(self.accept(listener))
    }

    async fn accept(mut self, listener: TcpListener) -> io::Result<()> {
        let address = listener.local_addr()?;
        // Past tokio's 128, callers who reconnect together would be dropped, and try again only
        // after a second. The system cuts this down to its own limit.
        SockRef::from(&listener).listen(i32::MAX)?;
        if address.ip().is_loopback() && matches!(self.handler().0.origin, Origin::Request) {
            self = self.local();
        }
        let runtime = self.runtime();
        runtime.start();
        let mut http = Builder::new(TokioExecutor::new());
        http.http1().timer(TokioTimer::new()).header_read_timeout(runtime.limits.header_timeout);
        #[cfg(feature = "http2")]
        http.http2().timer(TokioTimer::new()).keep_alive_interval(runtime.limits.header_timeout);
        let http = Arc::new(http);
        tracing::info!(%address, "serving A2A");

        let (mut connections, mut closed) = (JoinSet::new(), runtime.closed.subscribe());
        loop {
            let accepted = tokio::select! {
                accepted = listener.accept() => accepted,
                Some(_) = connections.join_next() => continue,
                _ = closed.wait_for(|closed| *closed) => break,
            };
            match accepted {
                Ok((socket, _)) => {
                    drop(connections.spawn(self.clone().connection(socket, http.clone())))
                }
                Err(error) if error.kind() == io::ErrorKind::ConnectionAborted => {}
                Err(error) => {
                    // Most likely there are no file descriptors left, until some connection ends.
                    tracing::warn!(%error, "cannot accept a connection");
                    sleep(Duration::from_millis(100)).await;
                }
            }
        }
        drop(listener);
        let _ = timeout(FLUSH, async { while connections.join_next().await.is_some() {} }).await;
        Ok(())
    }

    async fn connection(self, socket: TcpStream, http: Arc<Builder<TokioExecutor>>) {
        let _ = socket.set_nodelay(true);
        #[cfg(feature = "tls")]
        if let Some(acceptor) = self.endpoint.shared.tls.clone() {
            // Boxed, so that a plain connection does not carry the room for it.
            return Box::pin(async move {
                match timeout(
                    self.runtime().limits.header_timeout,
                    super::tls::accept(&acceptor, socket),
                )
                .await
                {
                    Ok(Ok((stream, secure))) => self.speak_http(stream, Some(secure), &http).await,
                    Ok(Err(error)) => tracing::debug!(%error, "a TLS handshake failed"),
                    Err(_) => {}
                }
            })
            .await;
        }
        self.speak_http(socket, None, &http).await;
    }

    async fn speak_http(
        &self,
        socket: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
        secure: Option<Connection>,
        http: &Builder<TokioExecutor>,
    ) {
        let (runtime, used) = (self.runtime(), AtomicBool::new(false));
        let service = hyper::service::service_fn(|mut request: http::Request<_>| {
            used.store(true, Ordering::Relaxed);
            if let Some(secure) = &secure {
                request.extensions_mut().insert(secure.clone());
            }
            self.clone().call(request)
        });
        let mut connection = pin!(http.serve_connection(TokioIo::new(socket), service));
        // hyper's own timer starts only once it has seen which HTTP version this is.
        let mut timer = pin!(sleep(runtime.limits.header_timeout));
        let unused = poll_fn(|cx| {
            if used.load(Ordering::Relaxed) { Poll::Pending } else { timer.as_mut().poll(cx) }
        });
        let mut closed = runtime.closed.subscribe();
        tokio::select! {
            biased;
            _ = connection.as_mut() => return,
            () = unused => return,
            _ = closed.wait_for(|closed| *closed) => {}
        }
        connection.as_mut().graceful_shutdown();
        let _ = connection.await;
    }
}

async fn stop_signal() -> io::Result<()> {
    #[cfg(unix)]
    {
        use tokio::signal::unix::{SignalKind, signal};
        let mut terminate = signal(SignalKind::terminate())?;
        tokio::select! {
            _ = terminate.recv() => Ok(()),
            result = tokio::signal::ctrl_c() => result,
        }
    }
    #[cfg(not(unix))]
    tokio::signal::ctrl_c().await
}
