//! The older dialects and REST: round trips of all that each can express, and their exact shapes.

use a2a_jsonrpc::{Id, Request, decode_response, encode_request};
use a2a_types::dialect::{Dialect, EventWriter};
use a2a_types::rest::{self, Route};
use a2a_types::*;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::json;

use crate::arbitrary::{card, operation, response, seeded};

const OLDER: [Dialect; 4] = [
    Dialect::V0_1,
    Dialect::V0_3,
    Dialect::Rest0_3 { twice: false },
    Dialect::Rest0_3 { twice: true },
];

/// Takes out of a value what the docs say that a dialect cannot express.
struct Narrow(Dialect);

impl Narrow {
    fn oldest(&self) -> bool {
        self.0 == Dialect::V0_1
    }

    fn parts(&self, parts: &mut Vec<Part>) {
        parts.retain(|part| part.content() != &Content::Url(String::new()));
        for part in
            parts.iter_mut().filter(|part| part.as_text().is_some() || part.as_data().is_some())
        {
            *part = Part::new(part.content().clone(), "", "", part.metadata().clone());
        }
    }

    fn message(&self, message: &mut Message) {
        self.parts(&mut message.parts);
        if message.role == Role::Unspecified {
            message.role = Role::User;
        }
        if self.0 != Dialect::V0_3 {
            message.reference_task_ids.clear();
        }
        if self.oldest() {
            let Message { role, parts, metadata, .. } = std::mem::take(message);
            *message = Message { role, parts, metadata, ..Message::default() };
        }
    }

    fn status(&self, status: &mut TaskStatus) {
        status.message.iter_mut().for_each(|message| self.message(message));
        if self.oldest() && matches!(status.state, TaskState::Rejected | TaskState::AuthRequired) {
            status.state = TaskState::Failed;
        }
    }

    fn artifact(&self, artifact: &mut Artifact, index: usize) {
        self.parts(&mut artifact.parts);
        artifact.artifact_id =
            format!("{}{index}", if self.oldest() { "" } else { &artifact.artifact_id }).into();
        artifact.extensions.retain(|_| !self.oldest());
    }

    fn task(&self, task: &mut Task) {
        self.status(&mut task.status);
        task.history.iter_mut().for_each(|message| self.message(message));
        task.artifacts.iter_mut().enumerate().for_each(|(i, artifact)| self.artifact(artifact, i));
    }

    fn webhook(&self, webhook: &mut Webhook, task: Option<&str>) {
        let id = webhook.id.take().filter(|_| !self.oldest());
        (webhook.tenant, webhook.id, webhook.task_id) =
            (None, id.or(Some("default".into())), task.map(Into::into));
    }

    fn response(&self, op: Op, response: &mut Response) -> bool {
        let context = |id: &mut ContextId| {
            *id = if self.oldest() { ContextId::default() } else { id.clone() }
        };
        match response {
            Response::Event(Event::Task(_)) if self.oldest() && op.streams() => return false,
            Response::Event(Event::Task(task)) | Response::Task(task) => self.task(task),
            Response::Event(Event::Message(message)) => self.message(message),
            Response::Event(Event::Status(update)) => {
                self.status(&mut update.status);
                context(&mut update.context_id);
            }
            Response::Event(Event::Artifact(update)) => {
                self.artifact(&mut update.artifact, 0);
                context(&mut update.context_id);
            }
            Response::Webhook(webhook) => self.webhook(webhook, Some("t")),
            Response::Webhooks(page) => {
                page.next_page_token.clear();
                page.configs.iter_mut().for_each(|webhook| self.webhook(webhook, Some("t")));
            }
            Response::Tasks(_) => return false,
            Response::Card(_) | Response::Empty {} => {}
        }
        true
    }

    fn operation(&self, operation: &mut Operation) {
        let length = |length: &mut Option<i32>| *length = Some(length.unwrap_or_default().max(1));
        *operation.tenant_mut() = None;
        match operation {
            Operation::Send(send) | Operation::Stream(send) => {
                self.message(&mut send.message);
                send.message.task_id = Some("t".into());
                let settings = send.configuration.get_or_insert_default();
                settings.return_immediately &= !self.oldest();
                settings.webhook.iter_mut().for_each(|webhook| self.webhook(webhook, None));
                length(&mut settings.history_length);
            }
            Operation::Get(get) => length(&mut get.history_length),
            Operation::Cancel(cancel) if matches!(self.0, Dialect::Rest0_3 { .. }) => {
                cancel.metadata = Metadata::default()
            }
            Operation::CreateWebhook(webhook) => self.webhook(webhook, Some("t")),
            Operation::GetWebhook(request) if self.oldest() => request.id = "default".into(),
            Operation::ListWebhooks(list) => (list.page_size, list.page_token) = Default::default(),
            _ => {}
        }
    }
}

fn through_rest(dialect: Dialect, operation: &Operation) -> Option<Operation> {
    let rest::Request { method, target, body } = rest::encode_request(dialect, operation).ok()?;
    let (path, query) = target.split_once('?').unwrap_or((&target, ""));
    let mut route = Route::find(method, path, Some(dialect.version())).expect("a route");
    assert_eq!(route.dialect.version(), dialect.version());
    route.dialect = dialect;
    Some(route.decode(query, &body).unwrap())
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn a_request_survives_rest(operation in operation()) {
        let decoded = through_rest(Dialect::V1_0, &operation);
        prop_assume!(decoded.is_some());
        prop_assert_eq!(decoded, Some(operation));
    }

    #[test]
    fn a_request_survives_each_older_dialect(dialect in select(&OLDER[..]), mut operation in operation()) {
        Narrow(dialect).operation(&mut operation);
        let decoded = match dialect {
            Dialect::Rest0_3 { .. } => through_rest(dialect, &operation),
            _ => encode_request(&Id::from(1), dialect.version(), &operation)
                .ok()
                .map(|body| Request::decode(&body, Some(dialect.version())).unwrap().operation),
        };
        prop_assume!(decoded.is_some());
        prop_assert_eq!(decoded, Some(operation));
    }

    #[test]
    fn a_result_survives_each_older_dialect(dialect in select(&OLDER[..]), (op, mut response) in response()) {
        prop_assume!(Narrow(dialect).response(op, &mut response));
        let json = serde_json::to_string(&dialect.response(&response))?;
        prop_assert_eq!(read_json(&json, dialect.response_reader(op)), Ok(response));
    }

    #[test]
    fn the_card_for_every_version_reads_as_itself(mut card in card()) {
        card.supported_interfaces.push(AgentInterface::new("http://a/", Binding::JsonRpc, Version::V0_3));
        prop_assert_eq!(card.for_every_version().parse::<AgentCard>()?, card);
    }
}

fn frames(dialect: Dialect, op: Op, events: &[Event]) -> Vec<serde_json::Value> {
    let (mut writer, mut frames) = (EventWriter::new(dialect, op), Vec::new());
    for (i, event) in events.iter().enumerate() {
        writer.write(event, i + 1 == events.len(), &mut |frame| frames.push(json!(frame)));
    }
    frames
}

#[test]
fn a_0_1_stream_has_only_updates_numbers_its_artifacts_and_marks_its_end() {
    let artifact = |id: &str| Artifact { artifact_id: id.into(), ..Artifact::new("", id) };
    let task = Task {
        id: "t".into(),
        status: TaskState::Working.into(),
        artifacts: vec![artifact("a")],
        ..Task::default()
    };
    let events = [
        Event::Task(task.clone()),
        Event::Artifact(ArtifactUpdate::new(&task, artifact("b"))),
        Event::Artifact(ArtifactUpdate {
            append: true,
            ..ArtifactUpdate::new(&task, artifact("a"))
        }),
        Event::Status(StatusUpdate::new(&task, TaskState::Rejected)),
    ];
    let parts = |text| json!([{"type": "text", "text": text}]);
    let expected = [
        json!({"id": "t", "artifact": {"parts": parts("a"), "index": 0}}),
        json!({"id": "t", "status": {"state": "working"}, "final": false}),
        json!({"id": "t", "artifact": {"parts": parts("b"), "index": 1}}),
        json!({"id": "t", "artifact": {"parts": parts("a"), "index": 0, "append": true}}),
        json!({"id": "t", "status": {"state": "failed"}, "final": true}),
    ];
    assert_eq!(frames(Dialect::V0_1, Op::Subscribe, &events), expected);
    assert_eq!(frames(Dialect::V0_1, Op::Stream, &events), expected[1..]);
}

#[test]
fn untidy_replies_are_read() {
    let read = |op, version, result: serde_json::Value| {
        decode_response(&json!({"result": result}).to_string(), op, version).unwrap().unwrap()
    };
    let chunk = |text, append| json!({"index": 0, "append": append, "name": null, "parts": [{"type": "text", "text": text}]});
    let task = json!({"id": "t", "sessionId": "s", "history": null, "metadata": null,
        "status": {"state": "unknown", "message": null, "timestamp": "2025-04-02T16:59:25.331844"},
        "artifacts": [chunk("a", json!(null)), chunk("b", json!(true)), chunk("other", json!(false))]});
    // A card need not say which of the two versions its agent speaks.
    for version in [Version::V0_1, Version::V0_3] {
        let Response::Task(task) = read(Op::Get, version, task.clone()) else {
            panic!("not a task")
        };
        assert_eq!(
            (&*task.text(), &*task.context_id, task.state()),
            ("ab\nother", "s", TaskState::Unspecified)
        );
        assert_eq!(task.status.timestamp.unwrap().to_string(), "2025-04-02T16:59:25.331844Z");
    }
    let update = json!({"type": "status-update", "taskId": "t", "status": {"state": "working"}});
    assert!(matches!(read(Op::Stream, Version::V0_3, update), Response::Event(Event::Status(_))));
}

#[test]
fn what_a_version_lacks_is_an_error_that_says_so() {
    let refused = |version, operation: Operation| {
        encode_request(&Id::from(1), version, &operation).unwrap_err().to_string()
    };
    assert!(
        refused(Version::V0_3, Operation::List(Default::default()))
            .ends_with("0.3, which has no ListTasks")
    );
    let early = Operation::Send(SendMessageRequest::new("x").return_immediately());
    assert!(refused(Version::V0_1, early).ends_with("0.1, which has no returnImmediately"));
    let tenant = Operation::Get(GetTaskRequest { tenant: Some("acme".into()), .."t".into() });
    assert!(refused(Version::V0_3, tenant).ends_with("no tenants"));
}

#[test]
fn an_older_webhook_with_empty_authentication_has_none() {
    let read = |authentication| {
        let config = json!({"url": "u", "authentication": authentication});
        let params = json!({"taskId": "t", "pushNotificationConfig": config});
        let method = "tasks/pushNotificationConfig/set";
        let body = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        match Request::decode(body.to_string().as_bytes(), None).unwrap().operation {
            Operation::CreateWebhook(webhook) => webhook.authentication,
            other => panic!("not a webhook: {other:?}"),
        }
    };
    assert_eq!([read(json!({})), read(json!({"schemes": []}))], [None, None]);
    // Credentials without a scheme are kept, so that the server can refuse them.
    assert!(read(json!({"credentials": "c"})).is_some());
}
