//! Method names, in each version.

use a2a_types::{Error, ErrorKind, Op, Version};

/// Each operation that older versions have, with its name in 0.3 and in 0.1.
const OLDER: [(Op, &str, Option<&str>); 10] = [
    (Op::Send, "message/send", Some("tasks/send")),
    (Op::Stream, "message/stream", Some("tasks/sendSubscribe")),
    (Op::Get, "tasks/get", Some("tasks/get")),
    (Op::Cancel, "tasks/cancel", Some("tasks/cancel")),
    (Op::Subscribe, "tasks/resubscribe", Some("tasks/resubscribe")),
    (Op::CreateWebhook, "tasks/pushNotificationConfig/set", Some("tasks/pushNotification/set")),
    (Op::GetWebhook, "tasks/pushNotificationConfig/get", Some("tasks/pushNotification/get")),
    (Op::ListWebhooks, "tasks/pushNotificationConfig/list", None),
    (Op::DeleteWebhook, "tasks/pushNotificationConfig/delete", None),
    (Op::ExtendedCard, "agent/getAuthenticatedExtendedCard", None),
];

/// The method's name, if the version has it.
pub(crate) fn name(op: Op, version: Version) -> Option<&'static str> {
    let older = || OLDER.iter().find(|row| row.0 == op);
    match version {
        Version::V1_0 => Some(op.name()),
        Version::V0_3 => Some(older()?.1),
        Version::V0_1 => older()?.2,
    }
}

/// The operation that a method names, and the newest version that it may be in.
pub(crate) fn resolve(method: &str, declared: Option<Version>) -> Result<(Op, Version), Error> {
    let find =
        |version| Some((*Op::ALL.iter().find(|op| name(**op, version) == Some(method))?, version));
    let any = || [Version::V1_0, Version::V0_3, Version::V0_1].into_iter().find_map(find);
    declared.map_or_else(any, find).ok_or_else(|| {
        let message = match (declared, any()) {
            (Some(declared), Some((_, version))) => {
                format!(
                    "{method} is a method of protocol {version}, and A2A-Version says {declared}"
                )
            }
            _ => format!("there is no method {:?}", &method[..method.floor_char_boundary(100)]),
        };
        Error::new(ErrorKind::MethodNotFound, message)
    })
}
