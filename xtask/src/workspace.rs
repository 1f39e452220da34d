//! What cargo says of the workspace's packages.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Deserialize;

use crate::process::{cargo, output};

#[derive(Deserialize)]
pub(crate) struct Package {
    name: String,
    publish: Option<Vec<String>>,
    features: BTreeMap<String, Vec<String>>,
    pub(crate) targets: Vec<Target>,
}

#[derive(Deserialize)]
pub(crate) struct Target {
    pub(crate) name: String,
    pub(crate) kind: Vec<String>,
    /// Whether `cargo test` runs its tests.
    pub(crate) test: bool,
}

pub(crate) fn packages() -> Result<Vec<Package>> {
    #[derive(Deserialize)]
    struct Workspace {
        packages: Vec<Package>,
    }
    let json = output(&mut cargo("metadata --no-deps --format-version 1"))?;
    Ok(serde_json::from_str::<Workspace>(&json)?.packages)
}

/// The libraries that users depend on, each with its features.
pub(crate) fn libraries() -> Result<BTreeMap<String, Vec<String>>> {
    let libraries = packages()?
        .into_iter()
        .filter(|package| package.publish.is_none() && package.name != "a2a-cli");
    Ok(libraries.map(|package| (package.name, package.features.into_keys().collect())).collect())
}
