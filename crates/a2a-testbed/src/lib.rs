//! A scripted agent, written on the public API only. Tests and benchmarks drive it from outside.

mod script;

pub use script::{CHUNK, Script, card};
