//! The timestamp extension: when each message and artifact was made.
//!
//! ```
//! use a2a_ext_timestamp::{TimestampExtension, latency};
//! use a2a_types::Message;
//!
//! let (mut question, mut answer) = (Message::user("Ready?"), Message::agent("Yes"));
//! let timestamps = TimestampExtension::new();
//! timestamps.stamp(&mut question);
//! timestamps.stamp(&mut answer);
//! assert!(latency(&question, &answer)?.is_some());
//! # Ok::<(), a2a_ext_timestamp::Malformed>(())
//! ```

#[cfg(feature = "client")]
mod client;
mod extension;
mod read;
#[cfg(feature = "server")]
mod server;

pub use extension::{Stamper, TimestampExtension};
pub use read::{Malformed, Stampable, has_timestamp, latency, sort_by_timestamp, timestamp};
/// The crate whose types stamps are read as.
pub use time;

/// The extension's URI, as every implementation has it.
pub const URI: &str = "https://github.com/a2aproject/a2a-samples/extensions/timestamp/v1";

/// The metadata key of a stamp.
pub const KEY: &str = "github.com/a2aproject/a2a-samples/extensions/timestamp/v1/timestamp";

/// Each URI with its key. The second is in the extension's written specification.
const NAMES: [(&str, &str); 2] = [
    (URI, KEY),
    (
        "https://github.com/a2aproject/a2a-samples/samples/extensions/timestamp/v1",
        "github.com/a2aproject/a2a-samples/samples/extensions/timestamp/v1/timestamp",
    ),
];
