//! Sending, and the life of a task.

use std::io::Read;

use a2a_testbed::CHUNK;

use crate::support::{Ran, User, has, json_lines};

/// What must work against any agent with the testbed's behaviour.
pub(crate) fn everyday_use(user: &User) {
    let sent = user.text("send hello there");
    has(&sent, "\nState: COMPLETED\n");
    has(&sent, "\nText:\n  hello there\n\n");

    has(&user.text("send --stream stream:3"), &format!("Text:\n  {}\n\n", CHUNK.repeat(3)));
    let events = json_lines(&user.text("send -o json --stream stream:2"));
    assert!(events[0]["task"]["id"].is_string());
    assert_eq!(events.last().unwrap()["statusUpdate"]["status"]["state"], "TASK_STATE_COMPLETED");

    let id = user.start("ask");
    has(&user.text(&format!("task get {id}")), &format!("--task-id {id} REPLY"));
    let answered = user.json(&format!("send --task-id {id} ink"));
    assert_eq!(answered["task"]["id"], id);
    assert_eq!(answered["task"]["status"]["state"], "TASK_STATE_COMPLETED");
    user.text(&format!("task download {id} --dir out"));
    let saved = std::fs::read_dir(user.path("out")).unwrap().next().unwrap().unwrap().path();
    assert_eq!(std::fs::read_to_string(saved).unwrap(), "ink");
}

#[test]
fn every_version_and_binding_works() {
    for (version, binding) in [
        ("1.0", "JSONRPC"),
        ("1.0", "HTTP+JSON"),
        ("1.0", "GRPC"),
        ("0.3", "JSONRPC"),
        ("0.3", "HTTP+JSON"),
        ("0.1", "JSONRPC"),
    ] {
        let mut user = User::of_testbed();
        user.flags.extend(["--a2a-version", version, "--transport", binding].map(Into::into));
        everyday_use(&user);
        let debug = user.run("send --debug hi");
        has(&debug.stderr, &format!("speaking {version} over {binding}"));
        has(&debug.success(), "COMPLETED");
        let id = user.start("--async hold");
        has(&user.text(&format!("task cancel {id}")), "State: CANCELED");
        user.fails("task get nothing", 1, "TaskNotFoundError");
    }
}

#[test]
fn a_direct_reply_and_a_failed_task_are_both_results() {
    let user = User::of_testbed();
    assert_eq!(user.json("send msg:hi")["message"]["parts"][0]["text"], "msg:hi");
    let failed = user.run("send panic");
    has(&failed.stderr, "failed");
    has(&failed.success(), "State: FAILED");
    has(&user.fails("send --task-id nothing hi", 1, "TaskNotFoundError"), "--debug");
}

#[test]
fn waiting_ends_with_the_task_or_the_time_limit() {
    let user = User::of_testbed();
    for command in ["get --wait", "subscribe"] {
        let id = user.start("--async pace:2:200:1");
        let task = user.json(&format!("task {command} {id}"));
        assert_eq!(task["status"]["state"], "TASK_STATE_COMPLETED");
    }
    has(&user.text(&format!("task subscribe {}", user.start("ask"))), "INPUT_REQUIRED");
    let said = user.fails("send hold --timeout 2s", 5, "A2ACLI_ERR_TIMEOUT");
    has(
        &user.text(&format!("task cancel {}", said.split_whitespace().last().unwrap())),
        "CANCELED",
    );
}

#[test]
fn tasks_are_listed_by_page_and_state() {
    let user = User::of_testbed();
    let ids = ["one", "two", "ask"].map(|text| user.start(&format!("--context-id talk {text}")));
    let list = |rest: &str| user.json(&format!("task list --context-id talk {rest}"));
    assert_eq!(list("--status INPUT_REQUIRED")["tasks"][0]["id"], ids[2]);
    let token = list("--page-size 2")["nextPageToken"].as_str().unwrap().to_owned();
    assert_eq!(list(&format!("--page-token {token}"))["tasks"][0]["id"], ids[0]);
    assert_eq!(json_lines(&user.text("task list --context-id talk -o json --stream")).len(), 3);
}

#[test]
fn webhooks_are_managed_without_logging_their_secrets() {
    let user = User::of_testbed();
    let id = user.start("done");
    let url = format!("{}/hook", user.url());
    user.text(&format!("task push-config create {id} --url {url} --id mine --token s3cret"));
    let got = user.run(&format!("task push-config get {id} mine --debug"));
    assert!(!got.stderr.contains("s3cret"));
    has(&got.success(), &url);
    has(&user.text(&format!("task push-config list {id}")), "Total: 1");
    user.text(&format!("task push-config delete {id} mine"));
    has(&user.text(&format!("task push-config list {id}")), "Total: 0");
}

#[test]
fn a_piped_chat_answers_in_the_same_task_and_keeps_its_conversation() {
    let user = User::of_testbed();
    let turns =
        json_lines(&Ran::of(&mut user.command("chat -o json"), "ask\nink\nrecall\n").success());
    assert_eq!(turns[0]["task"]["id"].as_str().unwrap(), turns[1]["task"]["id"]);
    has(&turns[2]["message"]["parts"][0]["text"].to_string(), "ink");
}

#[test]
fn an_agents_text_cannot_drive_the_terminal_or_pass_for_a_field() {
    let user = User::of_testbed();
    let hostile = "\x1b[2J\u{9b}1m\r\u{202e}\n\nState: FAILED";
    let run = |line| Ran::of(&mut user.command(line), hostile).success();
    for output in [run("send"), run("send --stream"), run("send -o json")] {
        assert!(!output.contains(['\x1b', '\u{9b}', '\r', '\u{202e}']), "{output:?}");
        assert!(!output.contains("\nState: FAILED"));
    }
    let json: serde_json::Value = serde_json::from_str(&run("send -o json")).unwrap();
    assert_eq!(json["task"]["artifacts"][0]["parts"][0]["text"], hostile);
}

#[test]
fn a_closed_pipe_ends_the_command_quietly() {
    let user = User::of_testbed();
    let mut child = user.command("send --stream pace:1000:20:10").spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), &*output.stderr), (Some(0), &[][..]));
}
