//! Credentials that are worked out from our card.

use std::process::Command;

use a2a::client::{Credentials, OAuthClient};
use a2a::prelude::*;
use a2a::server::auth::{Oidc, Scopes};
use a2a::types::Op;
use a2a_ext_timestamp::TimestampExtension;
use a2a_grpc::Grpc;
use a2a_testbed::Script;
use serde_json::json;
use xtask::process::Served;
use xtask::scripts::Scripts::{self, Js, Python};

use super::{passes, with_peers};
use crate::security::tokens::Issuer;
use crate::support::*;

with_peers!(signs_in_and_reads_stamps: python_1_0 = Python("v1_0"), python_0_3 = Python("v0_3"));

async fn signs_in_and_reads_stamps(scripts: Scripts) {
    let mut testbed = Command::new(env!("CARGO_BIN_EXE_a2a-testbed"));
    let keyed = Served::start(testbed.args(["--api-key", "ada=s3cret"])).unwrap();
    passes(scripts, "sign_in", [&keyed.url(), "s3cret"]).await;

    let issuer = Issuer::start().await;
    let server = builder(Script).mount(Grpc::new()).extension(TimestampExtension::new());
    let url = listen(&server.auth(issuer.oidc().await).build().unwrap()).await;
    passes(scripts, "sign_in", [&url, &issuer.token(json!({}))]).await;
}

#[tokio::test]
#[ignore = "needs a peer: cargo xtask interop"]
async fn our_client_at_a_real_provider() {
    let provider = Served::start(&mut Js("oidc").command("server")).unwrap();
    let whoami =
        agent_fn(async |turn: Turn| Ok(Outcome::reply(turn.principal().unwrap().subject())));
    let server = builder(whoami)
        .auth(Oidc::discover(&provider.url(), "urn:studio").await.unwrap())
        .policy(Scopes::all("read").require(Op::Send, "write"));
    let url = listen(&server.build().unwrap()).await;

    let send = async |client: OAuthClient| {
        let builder = Client::builder().credentials(Credentials::new().oauth(client));
        builder.connect(&url).await?.send("Who am I?").await
    };
    let editor = |resource: &str| {
        OAuthClient::new(provider.url(), "editor", "s3cret: +/%").parameter("resource", resource)
    };
    assert_eq!(send(editor("urn:studio")).await.unwrap().text(), "editor");
    assert_eq!(refusal(send(editor("urn:other")).await).kind(), ErrorKind::Unauthenticated);
    let reader = editor("urn:studio").parameter("scope", "read");
    assert_eq!(refusal(send(reader).await).kind(), ErrorKind::PermissionDenied);
    let impostor = send(OAuthClient::new(provider.url(), "editor", "wrong")).await.unwrap_err();
    assert!(impostor.to_string().contains("invalid_client"), "{impostor}");
}
