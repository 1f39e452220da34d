//! Servers on loopback, for the task runner and for tests that need real processes.

pub mod postgres;
pub mod process;
pub mod scripts;
