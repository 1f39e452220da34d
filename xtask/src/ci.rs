//! Everything that CI checks.

use crate::process::{cargo, succeed};

pub(crate) fn run() -> anyhow::Result<()> {
    succeed(&mut cargo("fmt --all --check"))?;
    succeed(&mut cargo("test --workspace"))
}
