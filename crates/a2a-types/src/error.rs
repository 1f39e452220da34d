//! The protocol's errors, and their codes in each binding.

use std::fmt;
use std::time::Duration;

use serde_json::{Value, json};

use crate::{Json, TaskId};

macro_rules! kinds {
    ($($(#[$doc:meta])* $kind:ident = $code:literal, $reason:literal, $http:literal, $grpc:ident;)*) => {
        /// What kind of error an agent answered with.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum ErrorKind {
            $($(#[$doc])* $kind,)*
            /// A JSON-RPC code that the specification does not define.
            Other(i32),
        }

        impl ErrorKind {
            const ALL: &[Self] = &[$(Self::$kind),*];

            fn row(self) -> (i32, &'static str, u16, (i32, &'static str)) {
                match self {
                    $(Self::$kind => ($code, $reason, $http, $grpc),)*
                    Self::Other(code) => (code, "UNKNOWN", 500, UNKNOWN),
                }
            }
        }
    };
}

const UNKNOWN: (i32, &str) = (2, "UNKNOWN");
const INVALID_ARGUMENT: (i32, &str) = (3, "INVALID_ARGUMENT");
const NOT_FOUND: (i32, &str) = (5, "NOT_FOUND");
const PERMISSION_DENIED: (i32, &str) = (7, "PERMISSION_DENIED");
const RESOURCE_EXHAUSTED: (i32, &str) = (8, "RESOURCE_EXHAUSTED");
const FAILED_PRECONDITION: (i32, &str) = (9, "FAILED_PRECONDITION");
const UNIMPLEMENTED: (i32, &str) = (12, "UNIMPLEMENTED");
const INTERNAL: (i32, &str) = (13, "INTERNAL");
const UNAVAILABLE: (i32, &str) = (14, "UNAVAILABLE");
const UNAUTHENTICATED: (i32, &str) = (16, "UNAUTHENTICATED");

kinds! {
    /// The body is not JSON.
    Parse = -32700, "PARSE_ERROR", 400, INVALID_ARGUMENT;
    /// The body is not a request.
    InvalidRequest = -32600, "INVALID_REQUEST", 400, INVALID_ARGUMENT;
    /// There is no such method or route.
    MethodNotFound = -32601, "METHOD_NOT_FOUND", 404, UNIMPLEMENTED;
    /// A parameter is missing or wrong.
    InvalidParams = -32602, "INVALID_PARAMS", 400, INVALID_ARGUMENT;
    /// The server failed.
    Internal = -32603, "INTERNAL_ERROR", 500, INTERNAL;
    /// The task does not exist, or is somebody else's.
    TaskNotFound = -32001, "TASK_NOT_FOUND", 404, NOT_FOUND;
    /// The task has already ended.
    TaskNotCancelable = -32002, "TASK_NOT_CANCELABLE", 400, FAILED_PRECONDITION;
    /// The agent sends no webhooks.
    PushNotificationNotSupported = -32003, "PUSH_NOTIFICATION_NOT_SUPPORTED", 400, FAILED_PRECONDITION;
    /// The agent does not do this, or not to a task in this state.
    UnsupportedOperation = -32004, "UNSUPPORTED_OPERATION", 400, FAILED_PRECONDITION;
    /// The agent does not take this media type.
    ContentTypeNotSupported = -32005, "CONTENT_TYPE_NOT_SUPPORTED", 400, INVALID_ARGUMENT;
    /// The agent's reply breaks the protocol.
    InvalidAgentResponse = -32006, "INVALID_AGENT_RESPONSE", 500, INTERNAL;
    /// The agent declares an extended card and has none.
    ExtendedCardNotConfigured = -32007, "EXTENDED_AGENT_CARD_NOT_CONFIGURED", 400, FAILED_PRECONDITION;
    /// The agent requires an extension that was not requested.
    ExtensionRequired = -32008, "EXTENSION_SUPPORT_REQUIRED", 400, FAILED_PRECONDITION;
    /// The agent does not speak this version.
    VersionNotSupported = -32009, "VERSION_NOT_SUPPORTED", 400, FAILED_PRECONDITION;
    /// Credentials are missing or wrong.
    Unauthenticated = -32000, "UNAUTHENTICATED", 401, UNAUTHENTICATED;
    /// The caller may not do this.
    PermissionDenied = -32000, "PERMISSION_DENIED", 403, PERMISSION_DENIED;
    /// The request is larger than a limit.
    TooLarge = -32600, "REQUEST_TOO_LARGE", 413, RESOURCE_EXHAUSTED;
    /// The server cannot do this now. It may work later.
    Unavailable = -32603, "UNAVAILABLE", 503, UNAVAILABLE;
}

impl ErrorKind {
    /// The JSON-RPC code.
    pub fn code(self) -> i32 {
        self.row().0
    }

    /// The reason in `google.rpc.ErrorInfo`, such as `TASK_NOT_FOUND`.
    pub fn reason(self) -> &'static str {
        self.row().1
    }

    /// The HTTP status in the REST binding.
    pub fn http_status(self) -> u16 {
        self.row().2
    }

    /// The number and name of the gRPC status.
    pub fn grpc_status(self) -> (i32, &'static str) {
        self.row().3
    }

    /// Whether HTTP itself refuses the request, so that JSON-RPC too answers with
    /// [`http_status`](Self::http_status) rather than 200.
    pub fn is_http(self) -> bool {
        matches!(
            self,
            Self::Unauthenticated | Self::PermissionDenied | Self::TooLarge | Self::Unavailable
        )
    }

    /// The kind with this JSON-RPC code.
    pub fn from_code(code: i32) -> Self {
        Self::find(|kind| kind.code() == code && !kind.is_http()).unwrap_or(Self::Other(code))
    }

    /// The kind with this reason.
    pub fn from_reason(reason: &str) -> Option<Self> {
        Self::find(|kind| kind.reason() == reason)
    }

    /// The kind that this HTTP status means whatever the body says, if there is one.
    pub fn from_http_status(status: u16) -> Option<Self> {
        let status = if matches!(status, 429 | 502 | 504) { 503 } else { status };
        Self::find(|kind| kind.is_http() && kind.http_status() == status)
    }

    fn find(matches: impl Fn(Self) -> bool) -> Option<Self> {
        Self::ALL.iter().copied().find(|kind| matches(*kind))
    }
}

/// An error as the protocol carries it. Its text is meant for the caller.
#[derive(Clone, Debug, PartialEq)]
pub struct Error(Box<Inner>);

#[derive(Clone, Debug, PartialEq)]
struct Inner {
    kind: ErrorKind,
    message: String,
    field: Option<String>,
    retry_after: Option<Duration>,
    data: Option<Json>,
}

const ERROR_INFO: &str = "type.googleapis.com/google.rpc.ErrorInfo";
const BAD_REQUEST: &str = "type.googleapis.com/google.rpc.BadRequest";

impl Error {
    /// The domain in `google.rpc.ErrorInfo`.
    pub const DOMAIN: &str = "a2a-protocol.org";

    /// An error of this kind.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        let message = message.into();
        Self(Box::new(Inner { kind, message, field: None, retry_after: None, data: None }))
    }

    /// A parameter is missing or wrong. `field` is its path, such as `message.parts[0]`.
    pub fn invalid(field: impl Into<String>, problem: impl fmt::Display) -> Self {
        let field = field.into();
        Self::new(ErrorKind::InvalidParams, format!("{field}: {problem}")).at(field)
    }

    /// The task does not exist, or is somebody else's.
    pub fn task_not_found(id: &TaskId) -> Self {
        Self::new(ErrorKind::TaskNotFound, format!("task {id:?} was not found"))
    }

    /// The server cannot do this now, and the caller may try again in a second.
    pub fn unavailable(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Unavailable, message).retry_in(Duration::from_secs(1))
    }

    /// An error that a peer sent. A reason in its details is more exact than `kind`, and wins.
    pub fn received(kind: ErrorKind, message: impl Into<String>, data: Option<Json>) -> Self {
        let mut error = Self::new(kind, message);
        let details = match data.as_ref().and_then(|data| data.parse().ok()) {
            Some(Value::Array(details)) => details,
            one => Vec::from_iter(one),
        };
        for detail in details {
            let ours = detail["domain"].as_str().is_none_or(|domain| domain == Self::DOMAIN);
            if let Some(kind) =
                detail["reason"].as_str().and_then(ErrorKind::from_reason).filter(|_| ours)
            {
                error.0.kind = kind;
            }
            if let Some(field) =
                detail["fieldViolations"][0]["field"].as_str().or(detail["field"].as_str())
            {
                error.0.field = Some(field.into());
            }
        }
        error.0.data = data;
        error
    }

    /// Names the field that is at fault.
    #[must_use]
    pub fn at(mut self, field: impl Into<String>) -> Self {
        self.0.field = Some(field.into());
        self
    }

    /// Says how long the caller should wait before it tries again.
    #[must_use]
    pub fn retry_in(mut self, wait: Duration) -> Self {
        self.0.retry_after = Some(wait);
        self
    }

    /// What kind of error it is.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The text for people.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The path of the field that is at fault.
    pub fn field(&self) -> Option<&str> {
        self.0.field.as_deref()
    }

    /// How long the caller should wait before it tries again.
    pub fn retry_after(&self) -> Option<Duration> {
        self.0.retry_after
    }

    /// The reason and the field in one object, for versions before 1.0, whose details are no list.
    pub fn summary(&self) -> Json {
        let mut summary = json!({"reason": self.kind().reason()});
        if let Some(field) = self.field() {
            summary["field"] = field.into();
        }
        summary.into()
    }

    /// The details that the peer sent or, for an error made here, a `google.rpc.ErrorInfo` and a
    /// `google.rpc.BadRequest` that names the field.
    pub fn details(&self) -> Json {
        self.0.data.clone().unwrap_or_else(|| {
            let reason = self.kind().reason();
            let info = json!({"@type": ERROR_INFO, "reason": reason, "domain": Self::DOMAIN});
            let violation = self.field().map(|field| {
                let violation = json!({"field": field, "description": self.message()});
                json!({"@type": BAD_REQUEST, "fieldViolations": [violation]})
            });
            Value::from_iter([info].into_iter().chain(violation)).into()
        })
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.message())
    }
}

impl std::error::Error for Error {}
