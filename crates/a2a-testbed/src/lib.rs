//! A scripted agent, written on the public API only. Tests and benchmarks drive it from outside.

mod script;
mod tck;

pub use script::{CHUNK, Script, card};
pub use tck::Tck;
