//! Settings, credentials, versions and exit codes.

use a2a_server::auth::ApiKeys;
use a2a_server::{Outcome, Turn, agent_fn};
use a2a_testbed::Script;
use a2a_types::{IDEMPOTENCY_EXTENSION, Version};

use crate::support::{Ran, User, has};

#[test]
fn a_flag_beats_a_variable_which_beats_the_local_and_then_the_global_file() {
    let user = User::of_testbed();
    let context = |flags: &str, variable: &str| {
        let mut command = user.command(&format!("send hi{flags}"));
        Ran::of(command.env("A2ACLI_CONTEXT_ID", variable).env("A2ACLI_STREAM", "1"), "").success()
    };
    user.save(".config/a2a-cli/.env", "A2ACLI_CONTEXT_ID=global\nA2ACLI_BEARER=s3cret");
    has(&context("", ""), "Context ID: global");
    user.save(".env", "\u{feff}A2ACLI_CONTEXT_ID='local'\r\nnot ours\r\nA2ACLI_VERBOSE=1\r\n");
    has(&context("", ""), "Context ID: local");
    has(&context("", ""), "Artifact ID: ");
    user.save("other", "A2ACLI_CONTEXT_ID=named");
    has(&context(" --config other", ""), "Context ID: named");
    assert_eq!(context("", "variable").matches("Context ID: variable").count(), 1);
    has(&context(" --context-id flag", "variable"), "Context ID: flag");

    let shown = user.json("config show --timeout 3s");
    assert_eq!(shown["A2ACLI_TIMEOUT"]["source"], "flag");
    assert_eq!(shown["A2ACLI_BEARER"]["value"], "[hidden]");
    user.save(".env", "A2ACLI_ASYNC=true");
    assert!(!user.text("send hold").contains("COMPLETED"));
    has(&user.text("send --wait pace:1:200:1"), "COMPLETED");
    user.save(".env", "A2ACLI_TIMEOUT=soon");
    user.fails("send hi", 2, "A2ACLI_ERR_USAGE");
}

#[test]
fn credentials_go_where_the_card_says_and_never_to_the_log() {
    for keys in [ApiKeys::header("X-Key"), ApiKeys::query("key"), ApiKeys::cookie("key")] {
        let user = User::of(Script, |server, _| server.auth(keys.key("s3cret-key", "ada")));
        user.fails("send hi", 4, "A2ACLI_ERR_CREDENTIALS_MISSING");
        user.fails("send hi --api-key wrong", 4, "A2ACLI_ERR_AUTH_FAILED");
        let flags = "--api-key s3cret-key --bearer s3cret-token --svc-param x-own:s3cret-own";
        let ran = user.run(&format!("send --debug {flags} echo-s3cret-token"));
        has(&ran.stderr, "\"SendStreamingMessage\"");
        has(&ran.stderr, "> authorization: [hidden]\n");
        assert!(!ran.stderr.contains("s3cret"), "{}", ran.stderr);
        has(&ran.success(), "COMPLETED");
    }
}

#[test]
fn credentials_go_to_another_origin_only_when_it_is_trusted() {
    let agent = User::of_testbed();
    let user = User::of(Script, |server, _| server.public_url(agent.url()));
    has(&user.text("send hi --debug"), "COMPLETED");
    has(&user.fails("send hi --debug --bearer t0ken", 2, "A2ACLI_ERR_USAGE"), "--trust-origin");
    user.text(&format!("send hi --bearer t0ken --trust-origin {}", agent.url()));
}

#[test]
fn metadata_and_extensions_reach_the_agent() {
    let agent = agent_fn(async |turn: Turn| {
        let metadata = turn.metadata().as_json().unwrap();
        Ok(Outcome::reply(format!("{metadata} {}", turn.active_extensions().join(" "))))
    });
    let user = User::of(agent, |server, _| server);
    let line = format!(r#"send hi --metadata {{"k":1}} --extension {IDEMPOTENCY_EXTENSION}"#);
    has(&user.text(&line), &format!(r#"{{"k":1}} {IDEMPOTENCY_EXTENSION}"#));
}

#[test]
fn an_older_version_needs_consent_and_a_missing_binding_is_skipped() {
    let user = User::of(Script, |server, _| server.versions([Version::V0_3]));
    has(&user.fails("send hi", 1, "VersionNotSupportedError"), "--a2a-version");
    let ran = user.run("send hi --debug --a2a-version any --transport grpc --transport rest");
    has(&ran.stderr, "speaking 0.3 over HTTP+JSON");
}

#[test]
fn mistakes_and_a_stopped_agent_have_their_own_statuses() {
    let user = User::new(&[]);
    for line in
        ["send --nope", "send hi", "send -a ./card.json", "send hi -a ./card.json --async --stream"]
    {
        user.fails(line, 2, "A2ACLI_ERR_USAGE");
    }
    let stopped = User::of_testbed().url().to_owned();
    user.fails(&format!("send hi -a {stopped}"), 3, "A2ACLI_ERR_UNREACHABLE");
    has(&user.text("-v"), env!("CARGO_PKG_VERSION"));
    has(&user.text("completion bash"), "push-config");
}
