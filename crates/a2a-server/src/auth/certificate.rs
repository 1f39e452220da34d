//! A client certificate as the principal.

use a2a_types::{Error, MutualTlsScheme, SecurityScheme};
use http::request::Parts;
use x509_cert::der::Decode;
use x509_cert::ext::pkix::SubjectAltName;
use x509_cert::ext::pkix::name::GeneralName;

use super::{Authenticator, Principal, Security, unauthenticated};
use crate::http::Connection;

/// Knows callers by the certificate that [`Tls::client_ca`](crate::Tls::client_ca) checked.
///
/// The subject is the certificate's first URI, DNS or e-mail name, or else its common name.
#[derive(Clone, Copy, Debug)]
pub struct ClientCertificate;

impl Authenticator for ClientCertificate {
    async fn authenticate(&self, request: &Parts) -> Result<Principal, Error> {
        let principal =
            request.extensions.get::<Connection>().and_then(|connection| connection.client.clone());
        principal.ok_or_else(|| unauthenticated("a client certificate is required"))
    }

    fn security(&self) -> Security {
        Security::new("mtls", SecurityScheme::MutualTls(MutualTlsScheme::default()))
    }
}

pub(crate) fn principal(der: &[u8]) -> Option<Principal> {
    let certificate = x509_cert::Certificate::from_der(der).ok()?;
    let signed = certificate.tbs_certificate();
    let names = signed
        .get_extension::<SubjectAltName>()
        .ok()?
        .map(|(_, names)| names.0)
        .unwrap_or_default();
    let first = names.iter().find_map(|name| match name {
        GeneralName::UniformResourceIdentifier(name)
        | GeneralName::DnsName(name)
        | GeneralName::Rfc822Name(name) => Some(name.to_string()),
        _ => None,
    });
    let common = || Some(signed.subject().common_name().ok()??.value().into_owned());
    // Two certificates are one owner only if their whole distinguished names agree too.
    let issuer = format!("x509\n{}\n{}", signed.issuer(), signed.subject());
    Some(Principal::issued_by(&issuer, first.or_else(common)?))
}
