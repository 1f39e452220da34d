//! The HTTP stack that a builder's clients share.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use super::{Http, is_loopback};

pub(crate) type Configure =
    dyn Fn(reqwest::ClientBuilder) -> reqwest::Result<reqwest::ClientBuilder> + Send + Sync;

#[derive(Clone, Default)]
pub(crate) struct Stack {
    /// The caller's own, in place of all the rest.
    pub(crate) own: Option<Http>,
    settings: Vec<Arc<Configure>>,
    /// Whether one of the settings is the caller's, and so may add credentials.
    opaque: bool,
    /// Each made when first needed: for other hosts and for plain HTTP on loopback, and then the
    /// same that speak only HTTP/2.
    clients: Arc<[OnceLock<reqwest::Client>; 4]>,
}

impl Stack {
    pub(crate) fn configure(&mut self, opaque: bool, setting: Arc<Configure>) {
        self.settings.push(setting);
        self.opaque |= opaque;
        self.renew();
    }

    /// Stops sharing connections with the builder that this one was cloned from.
    pub(crate) fn renew(&mut self) {
        self.clients = Arc::default();
    }

    pub(crate) fn http(&self, connect_timeout: Duration) -> Http {
        if let Some(http) = &self.own {
            return http.clone();
        }
        let stack = self.clone();
        Http::reqwest(move |request| stack.client(request, connect_timeout)).opaque(self.opaque)
    }

    fn client(
        &self,
        request: &reqwest::Request,
        connect_timeout: Duration,
    ) -> reqwest::Result<reqwest::Client> {
        let local = request.url().scheme() == "http" && is_loopback(request.url());
        let http2 = request.version() == http::Version::HTTP_2;
        let slot = &self.clients[usize::from(local) + 2 * usize::from(http2)];
        if let Some(client) = slot.get() {
            return Ok(client.clone());
        }
        let mut builder = reqwest::Client::builder()
            .user_agent(concat!("a2a-client/", env!("CARGO_PKG_VERSION")))
            .connect_timeout(connect_timeout)
            // Below the time for which servers keep an idle connection, so that none is reused
            // just as it closes.
            .pool_idle_timeout(Duration::from_secs(4));
        if http2 {
            builder = builder.http2_prior_knowledge();
        }
        if local {
            // A proxy cannot reach this machine's loopback, and loading the trusted roots would
            // take longer than a local call.
            builder = builder.no_proxy();
            #[cfg(feature = "tls")]
            {
                builder = builder.tls_certs_only([]);
            }
        }
        let builder =
            self.settings.iter().try_fold(builder, |builder, setting| setting(builder))?;
        let client = builder.redirect(reqwest::redirect::Policy::none()).build()?;
        Ok(slot.get_or_init(|| client).clone())
    }
}
