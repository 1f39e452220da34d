//! The replies, made without a serializer.

use hyper::body::Bytes;
use script::{State, Step};

/// Stands for every id, at the length of a real one.
const ID: &str = "00000000-0000-4000-8000-000000000000";

pub fn message(text: &str) -> String {
    format!(
        r#"{{"jsonrpc":"2.0","id":1,"result":{{"message":{{"messageId":"{ID}","contextId":"{ID}","role":"ROLE_AGENT","parts":[{{"text":"{text}"}}]}}}}}}"#
    )
}

/// A finished task, between `open` and `close`.
pub fn task(open: &str, text: &str, close: &str) -> String {
    format!(
        r#"{open}{{"id":"{ID}","contextId":"{ID}","status":{{"state":"TASK_STATE_COMPLETED"}},"artifacts":[{{"artifactId":"output","parts":[{{"text":"{text}"}}]}}]}}{close}"#
    )
}

/// One server-sent event.
pub fn event(step: &Step) -> Bytes {
    let status = |state| format!(r#""status":{{"state":"TASK_STATE_{state}"}}"#);
    let (kind, id, field) = match step {
        Step::Enter(State::Working) => ("task", "id", status("WORKING")),
        Step::Enter(State::InputRequired) => ("task", "id", status("INPUT_REQUIRED")),
        Step::Chunk { text, append, .. } => ("artifactUpdate", "taskId", chunk(text, *append)),
        _ => ("statusUpdate", "taskId", status("COMPLETED")),
    };
    format!(
        "data: {{\"jsonrpc\":\"2.0\",\"id\":1,\"result\":{{\"{kind}\":{{\"{id}\":\"{ID}\",\"contextId\":\"{ID}\",{field}}}}}}}\n\n"
    )
    .into()
}

fn chunk(text: &str, append: bool) -> String {
    format!(
        r#""artifact":{{"artifactId":"output","parts":[{{"text":"{text}"}}]}},"append":{append}"#
    )
}

/// A finished task as a gRPC message. It is short enough for every length to be one byte.
pub fn grpc_task(text: &str) -> Vec<u8> {
    let field = |number: u8, bytes: &[u8]| [&[number << 3 | 2, bytes.len() as u8], bytes].concat();
    let artifact = [field(1, b"output"), field(4, &field(1, text.as_bytes()))].concat();
    let id = ID.as_bytes();
    let task = [field(1, id), field(2, id), field(3, &[1 << 3, 3]), field(4, &artifact)];
    let reply = field(1, &task.concat());
    [&[0, 0, 0, 0, reply.len() as u8], &*reply].concat()
}
