//! TLS and mutual TLS for `serve`.

use std::fmt;
use std::sync::Arc;

use a2a_types::Error;
use tokio::net::TcpStream;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::rustls::server::WebPkiClientVerifier;
use tokio_rustls::rustls::{RootCertStore, ServerConfig, crypto};
use tokio_rustls::server::TlsStream;

use super::Connection;

/// The certificate that [`Server::serve`](crate::Server::serve) presents. Give it to
/// [`ServerBuilder::tls`](crate::ServerBuilder::tls).
#[derive(Clone)]
pub struct Tls {
    chain: Vec<u8>,
    key: Vec<u8>,
    client_ca: Option<Vec<u8>>,
}

impl Tls {
    /// A certificate chain and its private key, both as PEM.
    pub fn from_pem(chain: impl Into<Vec<u8>>, key: impl Into<Vec<u8>>) -> Self {
        Self { chain: chain.into(), key: key.into(), client_ca: None }
    }

    /// Requires client certificates that these authorities, given as PEM, have signed.
    ///
    /// With no other authenticator, the certificate is the principal. Beside one that does not
    /// include [`ClientCertificate`](crate::auth::ClientCertificate), every connection needs it.
    #[must_use]
    pub fn client_ca(self, authorities: impl Into<Vec<u8>>) -> Self {
        Self { client_ca: Some(authorities.into()), ..self }
    }

    pub(crate) fn is_mutual(&self) -> bool {
        self.client_ca.is_some()
    }

    /// `checked_later` says that an authenticator will see to connections without a certificate.
    pub(crate) fn acceptor(&self, checked_later: bool) -> Result<TlsAcceptor, Error> {
        let provider = Arc::new(crypto::aws_lc_rs::default_provider());
        let verifier = match &self.client_ca {
            None => WebPkiClientVerifier::no_client_auth(),
            Some(pem) => {
                let mut roots = RootCertStore::empty();
                roots.add_parsable_certificates(certificates("tls.client_ca", pem)?);
                let verifier =
                    WebPkiClientVerifier::builder_with_provider(roots.into(), provider.clone());
                let verifier =
                    if checked_later { verifier.allow_unauthenticated() } else { verifier };
                verifier.build().map_err(|error| Error::invalid("tls.client_ca", error))?
            }
        };
        // The reader's own error could quote the key.
        let key = PrivateKeyDer::from_pem_slice(&self.key)
            .map_err(|_| Error::invalid("tls.key", "is no PEM private key"))?;
        let chain = certificates("tls.chain", &self.chain)?;
        let config =
            ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
        let config = config.and_then(|config| {
            config.with_client_cert_verifier(verifier).with_single_cert(chain, key)
        });
        let mut config = config.map_err(|error| Error::invalid("tls.key", error))?;
        config.alpn_protocols = vec![b"h2".into(), b"http/1.1".into()];
        Ok(Arc::new(config).into())
    }
}

fn certificates(field: &str, pem: &[u8]) -> Result<Vec<CertificateDer<'static>>, Error> {
    let all = CertificateDer::pem_slice_iter(pem).collect::<Result<Vec<_>, _>>().ok();
    all.filter(|all| !all.is_empty())
        .ok_or_else(|| Error::invalid(field, "holds no PEM certificate"))
}

pub(super) async fn accept(
    acceptor: &TlsAcceptor,
    socket: TcpStream,
) -> std::io::Result<(TlsStream<TcpStream>, Connection)> {
    let stream = acceptor.accept(socket).await?;
    let certificate = stream.get_ref().1.peer_certificates().and_then(<[_]>::first);
    let client = certificate.and_then(|der| crate::auth::certificate::principal(der));
    Ok((stream, Connection { client }))
}

impl fmt::Debug for Tls {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Tls").field("mutual", &self.is_mutual()).finish_non_exhaustive()
    }
}
