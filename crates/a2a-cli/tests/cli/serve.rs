//! Programs as agents.

use std::io::{BufRead, BufReader, Lines};
use std::process::{Child, ChildStderr};

use crate::support::{Ran, User, has};

struct Served {
    user: User,
    child: Child,
    /// The server's and its programs' standard error, after the opening lines.
    log: Lines<BufReader<ChildStderr>>,
    opening: String,
}

impl Served {
    fn start(user: User, flags: &str, script: &str) -> Self {
        let mut command = user.command(&format!("serve --port 0 {flags}-- sh -c"));
        let mut child = command.arg(script).spawn().unwrap();
        let log = BufReader::new(child.stderr.take().unwrap()).lines();
        let mut served = Self { user, child, log, opening: String::new() };
        served.opening = served.line();
        let url = served.line().replace("Listening: ", "");
        served.user.flags = vec!["-a".into(), url];
        served
    }

    fn line(&mut self) -> String {
        self.log.next().unwrap().unwrap()
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[test]
fn text_goes_in_as_it_is_and_tasks_outlive_the_server() {
    let first = Served::start(User::new(&[]), "", "cat");
    has(&first.opening, "a2a-tasks.db");
    let text = "$(touch made);é".repeat(20_000);
    let sent = Ran::of(&mut first.user.command("send"), &text).success();
    assert!(sent.contains(&text) && !first.user.path("made").exists());

    let store = format!("--store sqlite:{} ", first.user.path("a2a-tasks.db").display());
    let second = Served::start(User::new(&[]), &store, "true");
    has(&second.user.text("task list"), sent.lines().next().unwrap());
}

#[test]
fn a_non_zero_exit_fails_the_task_and_keeps_its_output() {
    let served = Served::start(User::new(&[]), "--store memory ", "echo partial; exit 3");
    let sent = served.user.text("send hi");
    ["State: FAILED", "status: 3", "  partial\n"].iter().for_each(|wanted| has(&sent, wanted));
}

#[test]
fn programs_are_bounded_and_cancel_ends_all_that_one_started() {
    let script = "trap '' TERM; (echo started >&2; sleep 20; echo survived >&2) 3>held & wait";
    let user = User::new(&[]);
    let held = user.path("held");
    assert!(std::process::Command::new("mkfifo").arg(&held).status().unwrap().success());
    let mut served = Served::start(user, "--store memory --max-programs 1 ", script);
    let id = served.user.start("--async hi");
    let held = std::fs::File::open(held).unwrap();
    assert_eq!(served.line(), "started");
    assert_ne!(served.user.run("send --async --timeout 1s again").status, 0);

    served.user.text(&format!("task cancel {id}"));
    // The pipe ends when the last process that holds it has.
    std::io::read_to_string(held).unwrap();
    served.child.kill().unwrap();
    assert!(!served.log.by_ref().any(|line| line.unwrap() == "survived"));
}

#[test]
fn the_card_comes_from_a_file_and_flags_and_the_key_is_required() {
    let user = User::new(&[]);
    user.save("card.json", r#"{"name": "Old", "description": "From the file"}"#);
    let flags = "--store memory --card card.json --name New --api-key s3cret ";
    let served = Served::start(user, flags, "cat");
    has(&served.user.text("card get --validate"), "Name: New\nDescription: From the file\n");
    served.user.fails("send hi", 4, "A2ACLI_ERR_CREDENTIALS_MISSING");
    has(&served.user.text("send hi --api-key s3cret"), "COMPLETED");
}

#[test]
fn an_open_address_and_a_missing_program_are_refused() {
    let user = User::new(&[]);
    // With no such program, nothing listens even if the first check is lost.
    let serve =
        |flags| user.fails(&format!("serve --port 0 {flags} -- ./none"), 2, "A2ACLI_ERR_USAGE");
    has(&serve("--host 0.0.0.0"), "--allow-anonymous");
    has(&serve("--store memory"), "not a program");
}
