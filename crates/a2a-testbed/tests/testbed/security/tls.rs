//! TLS and mutual TLS, with a private authority.

use a2a::client::{ClientBuilder, Credentials};
use a2a::prelude::*;
use a2a::server::Tls;
use a2a::server::auth::ApiKeys;
use a2a_grpc::Grpc;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};

use crate::support::*;
use crate::wires::{WIRES, on};

struct Authority(CertifiedIssuer<'static, KeyPair>);

impl Authority {
    fn new() -> Self {
        let mut params = CertificateParams::default();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        Self(CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap())
    }

    /// A certificate and its key, in one PEM.
    fn issue(&self, common_name: &str, names: &[&str]) -> String {
        let mut params =
            CertificateParams::new(Vec::from_iter(names.iter().map(|name| name.to_string())))
                .unwrap();
        params.distinguished_name.push(DnType::CommonName, common_name);
        let key = KeyPair::generate().unwrap();
        params.signed_by(&key, &self.0).unwrap().pem() + &key.serialize_pem()
    }

    fn mutual(&self) -> a2a::server::ServerBuilder {
        let pem = self.issue("server", &["127.0.0.1"]);
        let whoami =
            agent_fn(async |turn: Turn| Ok(Outcome::reply(turn.principal().unwrap().subject())));
        builder(whoami).mount(Grpc::new()).tls(Tls::from_pem(&*pem, &*pem).client_ca(self.0.pem()))
    }

    fn trusted(&self, builder: ClientBuilder) -> ClientBuilder {
        // In place of the environment's proxy, which is not bypassed for HTTPS.
        builder
            .private_ca(self.0.pem())
            .configure_http(|http| http.no_proxy())
            .retry(a2a::client::Retry::times(0))
    }
}

async fn listen_tls(server: a2a::server::ServerBuilder) -> String {
    listen(&server.build().unwrap()).await.replace("http:", "https:")
}

#[tokio::test]
async fn a_client_certificate_is_the_principal_on_every_wire() {
    let authority = Authority::new();
    let url = listen_tls(authority.mutual()).await;
    for (i, wire) in WIRES.into_iter().enumerate() {
        let (names, subject) =
            if i % 2 == 0 { (&[][..], "ada") } else { (&["ada.test"][..], "ada.test") };
        let builder = authority.trusted(on(wire)).client_certificate(authority.issue("ada", names));
        let agent = builder.credentials(Credentials::new()).connect(&url).await.unwrap();
        assert_eq!(agent.send("x").await.unwrap().text(), subject);
    }

    let anonymous = authority.trusted(Client::builder());
    assert_eq!(
        refusal(anonymous.connect(&url).await.unwrap().send("x").await).kind(),
        ErrorKind::Unauthenticated
    );
    let told = anonymous.clone().credentials(Credentials::new()).connect(&url).await.unwrap_err();
    assert!(told.to_string().contains("a client certificate"), "{told}");
    assert!(
        anonymous
            .client_certificate(Authority::new().issue("ada", &[]))
            .connect(&url)
            .await
            .is_err()
    );
    assert!(Authority::new().trusted(Client::builder()).connect(&url).await.is_err());
}

#[tokio::test]
async fn beside_another_authenticator_the_certificate_is_still_required() {
    let authority = Authority::new();
    let url =
        listen_tls(authority.mutual().auth(ApiKeys::header("X-API-Key").key("k", "grace"))).await;
    let keyed = authority.trusted(Client::builder()).credentials(Credentials::new().api_key("k"));
    assert!(keyed.connect(&url).await.is_err());
    let agent = keyed.client_certificate(authority.issue("ada", &[])).connect(&url).await.unwrap();
    assert_eq!(agent.send("x").await.unwrap().text(), "grace");
}
