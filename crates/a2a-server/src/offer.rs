//! The versions and bindings that a server offers. Both its routes and its card come from this.

use a2a_types::{AgentInterface, Binding, Error, ErrorKind, Version};

use crate::mount::DynMount;

pub(crate) struct Offer {
    pub(crate) versions: Vec<Version>,
    pub(crate) bindings: Vec<Binding>,
    pub(crate) mounts: Vec<Box<dyn DynMount>>,
}

impl Default for Offer {
    fn default() -> Self {
        let versions = vec![Version::V1_0, Version::V0_3, Version::V0_1];
        Self {
            versions,
            bindings: vec![Binding::JsonRpc, Binding::Rest, Binding::Grpc],
            mounts: Vec::new(),
        }
    }
}

impl Offer {
    /// The interfaces below `base`, which has no final slash, with the newest version first.
    pub(crate) fn interfaces(&self, base: &str) -> Vec<AgentInterface> {
        let mut interfaces = Vec::new();
        for version in [Version::V1_0, Version::V0_3, Version::V0_1] {
            interfaces.push(AgentInterface::new(format!("{base}/"), Binding::JsonRpc, version));
            interfaces.extend(
                (version > Version::V0_1)
                    .then(|| AgentInterface::new(base, Binding::Rest, version)),
            );
        }
        interfaces.splice(2..2, self.mounts.iter().map(|mount| mount.interface(base)));
        interfaces.retain(|interface| self.allows(interface));
        interfaces
    }

    /// Drops the mounts that were narrowed away, and refuses to offer nothing at all.
    pub(crate) fn checked(mut self) -> Result<Self, Error> {
        let mounts = std::mem::take(&mut self.mounts).into_iter();
        self.mounts =
            mounts.filter(|mount| self.allows(&mount.interface("http://localhost"))).collect();
        if self.interfaces("http://localhost").is_empty() {
            return Err(Error::invalid(
                "supportedInterfaces",
                "these versions and bindings leave none",
            ));
        }
        Ok(self)
    }

    pub(crate) fn check(&self, version: Version) -> Result<(), Error> {
        if self.versions.contains(&version) {
            return Ok(());
        }
        let offered: Vec<_> = self.versions.iter().map(|version| version.as_str()).collect();
        let message =
            format!("this agent speaks protocol {}, not {version}", offered.join(" and "));
        Err(Error::new(ErrorKind::VersionNotSupported, message))
    }

    fn allows(&self, interface: &AgentInterface) -> bool {
        interface.binding().is_none_or(|binding| self.bindings.contains(&binding))
            && interface.version().is_none_or(|version| self.versions.contains(&version))
    }
}
