//! Errors: `google.rpc.Status` in 1.0, and in 0.3, which has no rule, what its SDKs read.

use serde_json::json;

use crate::{Error, ErrorKind, Json, Version};

/// The statuses that 0.3 servers use, where they differ from 1.0's.
const OLDER: [(ErrorKind, u16); 4] = [
    (ErrorKind::TaskNotFound, 404),
    (ErrorKind::TaskNotCancelable, 409),
    (ErrorKind::ContentTypeNotSupported, 415),
    (ErrorKind::UnsupportedOperation, 501),
];

/// The HTTP status for an error.
pub fn status(version: Version, error: &Error) -> u16 {
    let older = OLDER.iter().find(|(kind, _)| *kind == error.kind() && version != Version::V1_0);
    older.map_or(error.kind().http_status(), |(_, status)| *status)
}

/// Appends an error's body to `out`, as one line. `status` is the response's: usually [`status`].
pub fn encode_error(out: &mut Vec<u8>, version: Version, status: u16, error: &Error) {
    let (kind, message) = (error.kind(), error.message());
    let body = match version {
        Version::V1_0 => json!({"error": {
            "code": status, "status": kind.grpc_status().1, "message": message, "details": error.details(),
        }}),
        _ => {
            json!({"code": kind.code(), "message": message, "error": format!("{kind:?}Error"), "data": error.summary()})
        }
    };
    out.extend_from_slice(body.to_string().as_bytes());
}

record! {
    read struct Body {
        error: Option<Json> = "error",
        code: Option<i32> = "code",
        message: Option<String> = "message",
        details: Option<Json> = "details" | "data",
    }
}

/// Reads the error in a body, if it holds one. `status` is the response's, or 200 within a stream.
pub fn decode_error(status: u16, body: &str) -> Option<Error> {
    let outer: Body = serde_json::from_str(body).ok()?;
    let inner = outer.error.as_ref().and_then(|error| error.parse::<Body>().ok());
    let Body { code, message, details, .. } = inner.unwrap_or(outer);
    let kind = match code.unwrap_or(status.into()) {
        code @ ..0 => ErrorKind::from_code(code),
        400 | 422 => ErrorKind::InvalidParams,
        status => {
            let older =
                OLDER.iter().find(|(_, older)| i32::from(*older) == status).map(|(kind, _)| *kind);
            older
                .or(ErrorKind::from_http_status(status.try_into().ok()?))
                .unwrap_or(ErrorKind::Internal)
        }
    };
    Some(Error::received(kind, message?, details))
}
