//! The agent card: who an agent is, what it can do, and how to reach it.

mod older;
mod read;
mod security;

use std::collections::BTreeMap;

pub use security::*;

use crate::{Binding, Error, Metadata, Version};

record! {
    write
    /// Describes an agent to those who would call it. It reads the cards of all versions.
    ///
    /// ```
    /// use a2a_types::{AgentCard, AgentSkill};
    ///
    /// let card = AgentCard::new("Proofreader", "Fixes typos")
    ///     .skill(AgentSkill::new("proofread", "Returns the corrected text"))
    ///     .input_modes(["text/plain", "text/markdown"]);
    /// assert!(card.accepts("text/markdown; charset=utf-8"));
    /// ```
    pub struct AgentCard {
        /// A name for people.
        pub name: String = "name" [required],
        /// What the agent is for.
        pub description: String = "description" [required],
        /// Where to call it, the preferred way first. Our server fills this in.
        pub supported_interfaces: Vec<AgentInterface> = "supportedInterfaces" [required],
        /// Who runs it.
        pub provider: Option<AgentProvider> = "provider",
        /// The agent's own version.
        pub version: String = "version" [required],
        /// Where its documentation is.
        pub documentation_url: Option<String> = "documentationUrl",
        /// The optional parts of the protocol that it has. Our server fills this in.
        pub capabilities: AgentCapabilities = "capabilities" [required],
        /// The ways to authenticate, by name.
        pub security_schemes: BTreeMap<String, SecurityScheme> = "securitySchemes",
        /// A caller must meet one of these.
        pub security_requirements: Vec<SecurityRequirement> = "securityRequirements",
        /// The media types that it takes.
        pub default_input_modes: Vec<String> = "defaultInputModes" [required],
        /// The media types that it gives.
        pub default_output_modes: Vec<String> = "defaultOutputModes" [required],
        /// What it can do.
        pub skills: Vec<AgentSkill> = "skills" [required],
        /// Signatures over the rest of the card.
        pub signatures: Vec<AgentCardSignature> = "signatures",
        /// Where its icon is.
        pub icon_url: Option<String> = "iconUrl",
    }
}

fn strings(items: impl IntoIterator<Item: Into<String>>) -> Vec<String> {
    items.into_iter().map(Into::into).collect()
}

impl AgentCard {
    /// Where an agent publishes its card, below its base URL.
    pub const PATH: &str = "/.well-known/agent-card.json";

    /// Where it was before protocol 0.3.
    pub const OLDER_PATH: &str = "/.well-known/agent.json";

    /// The card of an agent at version 1.0.0 that takes and gives `text/plain`.
    pub fn new(name: impl Into<String>, description: impl Into<String>) -> Self {
        let (name, description, version) = (name.into(), description.into(), "1.0.0".into());
        let card = Self { name, description, version, ..Self::default() };
        card.input_modes(["text/plain"]).output_modes(["text/plain"])
    }

    /// Adds a skill.
    #[must_use]
    pub fn skill(mut self, skill: AgentSkill) -> Self {
        self.skills.push(skill);
        self
    }

    /// Sets the media types that the agent takes. `image/*` and `*/*` work too.
    #[must_use]
    pub fn input_modes(self, modes: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { default_input_modes: strings(modes), ..self }
    }

    /// Sets the media types that the agent gives.
    #[must_use]
    pub fn output_modes(self, modes: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { default_output_modes: strings(modes), ..self }
    }

    /// The declaration of the extension with this URI.
    pub fn extension(&self, uri: &str) -> Option<&AgentExtension> {
        self.capabilities.extensions.iter().find(|extension| extension.uri == uri)
    }

    /// The media types that the agent or one of its skills takes.
    pub fn all_input_modes(&self) -> impl Iterator<Item = &str> {
        let skills = self.skills.iter().flat_map(|skill| &skill.input_modes);
        self.default_input_modes.iter().chain(skills).map(String::as_str)
    }

    /// Whether the agent or one of its skills takes this media type. Either side may be a range.
    pub fn accepts(&self, media_type: &str) -> bool {
        fn split(mode: &str) -> (&str, &str) {
            let essence = mode.split(';').next().unwrap_or_default().trim();
            essence.split_once('/').unwrap_or((essence, "*"))
        }
        let (kind, subtype) = split(media_type);
        self.all_input_modes().map(split).any(|mode| {
            (mode.0 == "*" || mode.0.eq_ignore_ascii_case(kind))
                && (mode.1 == "*" || subtype == "*" || mode.1.eq_ignore_ascii_case(subtype))
        })
    }

    /// Checks the fields that the specification requires of the card's author, and names the
    /// first that is missing. Interfaces are left out, since a server adds them.
    pub fn validate(&self) -> Result<(), Error> {
        let require = |field: &str, missing: bool| {
            if missing { Err(Error::invalid(field, "must not be empty")) } else { Ok(()) }
        };
        require("name", self.name.trim().is_empty())?;
        require("description", self.description.trim().is_empty())?;
        require("version", self.version.is_empty())?;
        require("defaultInputModes", self.default_input_modes.is_empty())?;
        require("defaultOutputModes", self.default_output_modes.is_empty())?;
        require("skills", self.skills.is_empty())?;
        if let Some(provider) = &self.provider {
            require("provider.url", provider.url.is_empty())?;
            require("provider.organization", provider.organization.is_empty())?;
        }
        for (i, skill) in self.skills.iter().enumerate() {
            require(&format!("skills[{i}].id"), skill.id.is_empty())?;
            require(&format!("skills[{i}].name"), skill.name.is_empty())?;
            require(&format!("skills[{i}].description"), skill.description.is_empty())?;
            require(&format!("skills[{i}].tags"), skill.tags.is_empty())?;
            if self.skills[..i].iter().any(|earlier| earlier.id == skill.id) {
                return Err(Error::invalid(format!("skills[{i}].id"), "is used twice"));
            }
        }
        for (i, extension) in self.capabilities.extensions.iter().enumerate() {
            let uri = &extension.uri;
            if uri.is_empty() || !uri.bytes().all(|byte| byte.is_ascii_graphic() && byte != b',') {
                let field = format!("capabilities.extensions[{i}].uri");
                return Err(Error::invalid(field, "must be a URI that fits in a header's list"));
            }
        }
        security::validate(self)
    }
}

record! {
    /// One way to call an agent.
    pub struct AgentInterface {
        /// Where.
        pub url: String = "url" [required],
        /// `JSONRPC`, `HTTP+JSON`, `GRPC`, or the URI of a custom binding.
        pub protocol_binding: String = "protocolBinding" | "transport" [required],
        /// What each request must give as its tenant.
        pub tenant: Option<String> = "tenant",
        /// The protocol's version, such as `1.0`.
        pub protocol_version: String = "protocolVersion" [required],
    }
}

impl AgentInterface {
    /// An interface with a standard binding.
    pub fn new(url: impl Into<String>, binding: Binding, version: Version) -> Self {
        let (protocol_binding, protocol_version) = (binding.to_string(), version.to_string());
        Self { url: url.into(), protocol_binding, tenant: None, protocol_version }
    }

    /// The binding, if it is a standard one.
    pub fn binding(&self) -> Option<Binding> {
        Binding::from_name(&self.protocol_binding)
    }

    /// The version, if it is a known one.
    pub fn version(&self) -> Option<Version> {
        self.protocol_version.parse().ok()
    }
}

record! {
    /// Who runs an agent.
    pub struct AgentProvider {
        /// Their website.
        pub url: String = "url" [required],
        /// Their name.
        pub organization: String = "organization" [required],
    }
}

record! {
    /// The optional parts of the protocol that an agent has. A card's signature tells `false` from
    /// absent, so the flags do too.
    pub struct AgentCapabilities {
        /// Whether it streams.
        pub streaming: Option<bool> = "streaming",
        /// Whether it posts to webhooks.
        pub push_notifications: Option<bool> = "pushNotifications",
        /// Its extensions.
        pub extensions: Vec<AgentExtension> = "extensions",
        /// Whether authenticated callers get a fuller card.
        pub extended_agent_card: Option<bool> = "extendedAgentCard",
        /// Whether an agent older than 1.0 says that it keeps its tasks' earlier states.
        pub state_transition_history: bool = "stateTransitionHistory" [older],
    }
}

record! {
    /// Declares an extension.
    pub struct AgentExtension {
        /// Names the extension.
        pub uri: String = "uri",
        /// How this agent uses it.
        pub description: Option<String> = "description",
        /// Whether callers must request it.
        pub required: bool = "required",
        /// Its settings.
        pub params: Metadata = "params",
    }
}

impl AgentExtension {
    /// An optional extension.
    pub fn new(uri: impl Into<String>, description: impl Into<String>) -> Self {
        let description = Some(description.into()).filter(|text| !text.is_empty());
        Self { uri: uri.into(), description, ..Self::default() }
    }
}

record! {
    write
    /// Something that an agent can do.
    pub struct AgentSkill {
        /// Unique within the card.
        pub id: String = "id" [required],
        /// A name for people.
        pub name: String = "name" [required],
        /// What it does.
        pub description: String = "description" [required],
        /// Keywords to find it by.
        pub tags: Vec<String> = "tags" [required],
        /// Requests that it can handle.
        pub examples: Vec<String> = "examples",
        /// The media types that it takes, if not the card's.
        pub input_modes: Vec<String> = "inputModes",
        /// The media types that it gives, if not the card's.
        pub output_modes: Vec<String> = "outputModes",
        /// A caller must meet one of these to use it.
        pub security_requirements: Vec<SecurityRequirement> = "securityRequirements",
    }
}

impl AgentSkill {
    /// A skill whose id is also its name and its one tag.
    pub fn new(id: impl Into<String>, description: impl Into<String>) -> Self {
        let (id, description) = (id.into(), description.into());
        Self { name: id.clone(), tags: vec![id.clone()], id, description, ..Self::default() }
    }

    /// Sets the keywords.
    #[must_use]
    pub fn tags(self, tags: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { tags: strings(tags), ..self }
    }

    /// Sets the example requests.
    #[must_use]
    pub fn examples(self, examples: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { examples: strings(examples), ..self }
    }
}

record! {
    /// A JSON Web Signature over a card.
    pub struct AgentCardSignature {
        /// The protected header, in base64url.
        pub protected: String = "protected" [required],
        /// The signature, in base64url.
        pub signature: String = "signature" [required],
        /// The unprotected header.
        pub header: Metadata = "header",
    }
}
