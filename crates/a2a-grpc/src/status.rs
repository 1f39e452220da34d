//! A2A's errors as gRPC statuses, and back.

use std::collections::HashMap;

use a2a_types::{Error, ErrorKind};
use tonic::{Code, Status};
use tonic_types::{ErrorDetails, StatusExt};

pub(crate) fn to_status(error: &Error) -> Status {
    let mut details =
        ErrorDetails::with_error_info(error.kind().reason(), Error::DOMAIN, HashMap::new());
    if let Some(field) = error.field() {
        details.add_bad_request_violation(field, error.message());
    }
    if let Some(wait) = error.retry_after() {
        details.set_retry_info(Some(wait));
    }
    // The message travels twice in the trailers, of which peers take only a few kilobytes.
    let message = &error.message()[..error.message().floor_char_boundary(700)];
    Status::with_error_details(Code::from_i32(error.kind().grpc_status().0), message, details)
}

pub(crate) fn from_status(status: &Status) -> Error {
    let details = status.get_error_details();
    let info = details.error_info().filter(|info| info.domain == Error::DOMAIN);
    let kind =
        info.and_then(|info| ErrorKind::from_reason(&info.reason)).unwrap_or(match status.code() {
            Code::InvalidArgument => ErrorKind::InvalidParams,
            Code::NotFound => ErrorKind::TaskNotFound,
            Code::FailedPrecondition => ErrorKind::UnsupportedOperation,
            Code::Unimplemented => ErrorKind::MethodNotFound,
            Code::Unauthenticated => ErrorKind::Unauthenticated,
            Code::PermissionDenied => ErrorKind::PermissionDenied,
            Code::ResourceExhausted | Code::OutOfRange => ErrorKind::TooLarge,
            Code::Unavailable => ErrorKind::Unavailable,
            _ => ErrorKind::Internal,
        });
    let mut error = Error::new(kind, status.message());
    if let Some(violation) = details.bad_request().and_then(|bad| bad.field_violations.first()) {
        error = error.at(&violation.field);
    }
    details.retry_info().and_then(|info| info.retry_delay).into_iter().fold(error, Error::retry_in)
}
