//! Method names.

use a2a_types::{Error, ErrorKind, Op, Version};

/// The operation that a method names, and the version that it is in.
pub(crate) fn resolve(method: &str, declared: Option<Version>) -> Result<(Op, Version), Error> {
    if let Some(version) = declared.filter(|version| *version != Version::V1_0) {
        let message = format!("protocol version {version} is not supported");
        return Err(Error::new(ErrorKind::VersionNotSupported, message));
    }
    let op = Op::ALL.iter().find(|op| op.name() == method).ok_or_else(|| {
        let method = &method[..method.floor_char_boundary(100)];
        Error::new(ErrorKind::MethodNotFound, format!("there is no method {method:?}"))
    })?;
    Ok((*op, Version::V1_0))
}
