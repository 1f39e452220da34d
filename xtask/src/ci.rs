//! Everything that CI checks.

use crate::interop;
use crate::process::{cargo, succeed};

pub(crate) fn run() -> anyhow::Result<()> {
    succeed(&mut cargo("fmt --all --check"))?;
    interop::lint()?;
    succeed(&mut cargo("test --workspace"))
}
