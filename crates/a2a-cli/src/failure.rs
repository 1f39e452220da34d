//! Why a command failed: its code, its exit status, and what to try.

use std::process::ExitCode;

use a2a_client::Error;
use a2a_types::ErrorKind;
use serde_json::json;

use crate::output::{Output, note};

pub(crate) type Result<T = ()> = std::result::Result<T, Failure>;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Code {
    Usage,
    CardNotFound,
    CardInvalid,
    Unreachable,
    CredentialsMissing,
    AuthFailed,
    Timeout,
    Internal,
    Interrupted,
    /// Nobody reads the output any more, which is no error.
    PipeClosed,
    Protocol(ErrorKind),
}

impl Code {
    /// The name, the exit status and the usual advice.
    fn row(self) -> (&'static str, u8, &'static str) {
        const KEYS: &str = "`a2a card get` shows what it takes; give --bearer or --api-key";
        match self {
            Self::Usage => ("A2ACLI_ERR_USAGE", 2, "see `a2a help`"),
            Self::CardNotFound => (
                "A2ACLI_ERR_CARD_NOT_FOUND",
                3,
                "give -a the agent's URL, or its card's URL or file",
            ),
            Self::CardInvalid => {
                ("A2ACLI_ERR_CARD_INVALID", 1, "`a2a card get --validate` lists what is wrong")
            }
            Self::Unreachable => {
                ("A2ACLI_ERR_UNREACHABLE", 3, "check the address, and that the agent is running")
            }
            Self::CredentialsMissing => ("A2ACLI_ERR_CREDENTIALS_MISSING", 4, KEYS),
            Self::AuthFailed => ("A2ACLI_ERR_AUTH_FAILED", 4, KEYS),
            Self::Timeout => ("A2ACLI_ERR_TIMEOUT", 5, "allow more time with --timeout"),
            Self::Internal => ("A2ACLI_ERR_INTERNAL", 1, DEBUG),
            Self::Interrupted => ("A2ARUST_ERR_INTERRUPTED", 130, ""),
            Self::PipeClosed => ("", 0, ""),
            Self::Protocol(kind) => {
                let (name, hint) = protocol(kind);
                (name, 1, hint)
            }
        }
    }
}

const DEBUG: &str = "--debug shows the exchange with the agent";

/// The specification's name for an agent's error, and the advice for it.
fn protocol(kind: ErrorKind) -> (&'static str, &'static str) {
    const CARD: &str = "`a2a card get` shows what the agent offers; --debug shows the exchange";
    match kind {
        ErrorKind::TaskNotFound => {
            ("TaskNotFoundError", "check the id and the credentials; --debug shows the exchange")
        }
        ErrorKind::TaskNotCancelable => {
            ("TaskNotCancelableError", "`a2a task get` shows its state")
        }
        ErrorKind::PushNotificationNotSupported => ("PushNotificationNotSupportedError", CARD),
        ErrorKind::UnsupportedOperation => ("UnsupportedOperationError", CARD),
        ErrorKind::ContentTypeNotSupported => {
            ("ContentTypeNotSupportedError", "`a2a card get` lists its inputs; see --media-type")
        }
        ErrorKind::InvalidAgentResponse => ("InvalidAgentResponseError", DEBUG),
        ErrorKind::ExtendedCardNotConfigured => {
            ("ExtendedAgentCardNotConfiguredError", "leave out --extended")
        }
        ErrorKind::ExtensionRequired => ("ExtensionSupportRequiredError", "add --extension URI"),
        ErrorKind::VersionNotSupported => ("VersionNotSupportedError", "try --a2a-version any"),
        ErrorKind::Parse => ("JSONParseError", DEBUG),
        ErrorKind::InvalidRequest => ("InvalidRequestError", DEBUG),
        ErrorKind::TooLarge => ("InvalidRequestError", "give --file a URL in place of a path"),
        ErrorKind::MethodNotFound => ("MethodNotFoundError", CARD),
        ErrorKind::InvalidParams => ("InvalidParamsError", DEBUG),
        ErrorKind::Unavailable => ("InternalError", "try again later"),
        _ => ("InternalError", DEBUG),
    }
}

pub(crate) struct Failure {
    pub(crate) code: Code,
    pub(crate) message: String,
    hint: String,
}

impl Failure {
    pub(crate) fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), hint: code.row().2.into() }
    }

    pub(crate) fn usage(message: impl Into<String>) -> Self {
        Self::new(Code::Usage, message)
    }

    pub(crate) fn internal(message: impl Into<String>) -> Self {
        Self::new(Code::Internal, message)
    }

    pub(crate) fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: hint.into(), ..self }
    }

    pub(crate) fn coded(self, code: Code) -> Self {
        Self { code, ..self }
    }

    /// Tells the user, and gives the exit status.
    pub(crate) fn report(&self, out: &Output) -> ExitCode {
        let (code, status, _) = self.code.row();
        let hint = Some(&self.hint).filter(|hint| !hint.is_empty());
        if self.code != Code::PipeClosed {
            let number =
                if let Code::Protocol(kind) = self.code { Some(kind.code()) } else { None };
            let error =
                json!({ "code": code, "message": self.message, "hint": hint, "a2aCode": number });
            // If the output is gone, the status and standard error still say it.
            let _ = out.end_block().and_then(|()| out.json(&json!({ "error": error })));
            note(format_args!("error[{code}]: {}", self.message));
            hint.inspect(|hint| note(format_args!("hint: {hint}")));
        }
        status.into()
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let failure = |code| Self::new(code, causes(&error));
        // The client tells some of these apart only by their text.
        match &error {
            Error::Agent(agent) => failure(match agent.kind() {
                ErrorKind::Unauthenticated | ErrorKind::PermissionDenied => Code::AuthFailed,
                kind => Code::Protocol(kind),
            }),
            Error::Connect { .. } | Error::Transport(_) | Error::Interrupted { .. } => {
                failure(Code::Unreachable)
            }
            Error::Timeout(_) => failure(Code::Unreachable).hint("the agent is silent; try again"),
            Error::InvalidResponse(_) => failure(Code::Protocol(ErrorKind::InvalidAgentResponse)),
            Error::Discovery { reason, .. } if reason.starts_with("there is no card") => {
                failure(Code::CardNotFound)
            }
            Error::Discovery { reason, .. } if reason.contains("can use none of") => {
                failure(Code::Protocol(ErrorKind::VersionNotSupported))
            }
            Error::Discovery { .. } => failure(Code::CardInvalid),
            Error::Config(text) if text.starts_with("the agent needs") => {
                failure(Code::CredentialsMissing)
            }
            Error::Config(text) => match text.split_once("; to send them there") {
                Some((problem, _)) => {
                    Self::usage(problem).hint("if you trust that origin, name it in --trust-origin")
                }
                None => failure(Code::Usage),
            },
            _ => failure(Code::Internal),
        }
    }
}

/// An error and its causes, on one line.
pub(crate) fn causes(error: &dyn std::error::Error) -> String {
    let mut text = error.to_string();
    for cause in std::iter::successors(error.source(), |cause| cause.source()) {
        let cause = cause.to_string();
        if !text.contains(&cause) {
            text = format!("{text}: {cause}");
        }
    }
    text
}
