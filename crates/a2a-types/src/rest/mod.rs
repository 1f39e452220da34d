//! The REST binding (HTTP+JSON) of protocols 1.0 and 0.3: routes and errors. No I/O.
//!
//! ```
//! use a2a_types::{Op, dialect::Dialect, rest};
//!
//! let route = rest::Route::find("POST", "/acme/tasks/t1:cancel", None).unwrap();
//! assert_eq!((route.op, route.dialect), (Op::Cancel, Dialect::V1_0));
//! let operation = route.decode("", b"")?;
//! assert_eq!(rest::encode_request(Dialect::V1_0, &operation)?.target, "/acme/tasks/t1:cancel");
//! # Ok::<(), a2a_types::Error>(())
//! ```

mod error;
mod request;
mod route;

pub use error::{decode_error, encode_error, status};
pub use request::{Request, encode_request};
pub use route::Route;

use crate::Op;

/// Each operation's HTTP method and path. `{task}` and `{webhook}` each stand for an id.
const ROUTES: [(Op, &str, &str); 12] = [
    (Op::Send, "POST", "message:send"),
    (Op::Stream, "POST", "message:stream"),
    (Op::Cancel, "POST", "tasks/{task}:cancel"),
    // The specification's text has POST, and its protobuf definition GET.
    (Op::Subscribe, "POST", "tasks/{task}:subscribe"),
    (Op::Subscribe, "GET", "tasks/{task}:subscribe"),
    (Op::Get, "GET", "tasks/{task}"),
    (Op::List, "GET", "tasks"),
    (Op::CreateWebhook, "POST", "tasks/{task}/pushNotificationConfigs"),
    (Op::ListWebhooks, "GET", "tasks/{task}/pushNotificationConfigs"),
    (Op::GetWebhook, "GET", "tasks/{task}/pushNotificationConfigs/{webhook}"),
    (Op::DeleteWebhook, "DELETE", "tasks/{task}/pushNotificationConfigs/{webhook}"),
    (Op::ExtendedCard, "GET", "extendedAgentCard"),
];

/// Where 0.3 has the extended card.
const OLDER_CARD: &str = "card";
