//! The real `a2a` binary, against agents on loopback.

mod cards;
mod files;
mod options;
mod peer;
#[cfg(unix)]
mod serve;
mod support;
mod tasks;
