//! Reads the card of any version, as untidy as real ones are, into the 1.0 model.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer};

use super::*;
use crate::Json;
use crate::part::Given;
use crate::protojson::Field;

record! {
    read struct AnyCard {
        name: String = "name",
        description: String = "description",
        supported_interfaces: Vec<AgentInterface> = "supportedInterfaces",
        provider: Option<AgentProvider> = "provider",
        version: Text = "version",
        documentation_url: Given<String> = "documentationUrl",
        capabilities: AgentCapabilities = "capabilities",
        security_schemes: BTreeMap<String, SecurityScheme> = "securitySchemes",
        security_requirements: Vec<SecurityRequirement> = "securityRequirements",
        default_input_modes: Vec<String> = "defaultInputModes",
        default_output_modes: Vec<String> = "defaultOutputModes",
        skills: Vec<AgentSkill> = "skills",
        signatures: Vec<AgentCardSignature> = "signatures",
        icon_url: Given<String> = "iconUrl",

        url: Option<String> = "url",
        preferred_transport: Option<String> = "preferredTransport",
        additional_interfaces: Vec<AgentInterface> = "additionalInterfaces",
        protocol_version: Text = "protocolVersion",
        protocol_versions: Vec<Text> = "protocolVersions",
        security: Vec<SecurityRequirement> = "security",
        supports_authenticated_extended_card: Option<bool> = "supportsAuthenticatedExtendedCard" | "supportsExtendedAgentCard",
        authentication: Option<Authentication> = "authentication",
    }
}

record! {
    read
    /// How a 0.1 card asks for credentials.
    struct Authentication {
        schemes: Vec<String> = "schemes",
        credentials: Text = "credentials",
    }
}

record! {
    read struct AnySkill {
        id: Text = "id",
        name: String = "name",
        description: String = "description",
        tags: Vec<String> = "tags",
        examples: Vec<Text> = "examples",
        input_modes: Vec<String> = "inputModes",
        output_modes: Vec<String> = "outputModes",
        security_requirements: Vec<SecurityRequirement> = "securityRequirements",
        security: Vec<SecurityRequirement> = "security",
    }
}

/// Text, or the JSON of whatever a card has in its place.
#[derive(Default)]
struct Text(String);

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let json = Json::deserialize(input)?;
        Ok(Self(json.parse().unwrap_or_else(|_| json.to_string())))
    }
}

impl Field for Text {}

fn either<T>(new: Vec<T>, old: Vec<T>) -> Vec<T> {
    if new.is_empty() { old } else { new }
}

impl<'de> Deserialize<'de> for AgentSkill {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let skill = AnySkill::deserialize(input)?;
        let AnySkill { id: Text(id), name, description, tags, input_modes, output_modes, .. } =
            skill;
        let examples = skill.examples.into_iter().map(|Text(example)| example).collect();
        let security_requirements = either(skill.security_requirements, skill.security);
        Ok(Self {
            id,
            name,
            description,
            tags,
            examples,
            input_modes,
            output_modes,
            security_requirements,
        })
    }
}

impl<'de> Deserialize<'de> for AgentCard {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let mut any = AnyCard::deserialize(input)?;
        let supported_interfaces = any.interfaces();
        let extended = &mut any.capabilities.extended_agent_card;
        *extended = extended.or(any.supports_authenticated_extended_card);
        let mut card = Self {
            name: any.name,
            description: any.description,
            supported_interfaces,
            provider: any.provider,
            version: any.version.0,
            documentation_url: any.documentation_url.0,
            capabilities: any.capabilities,
            security_schemes: any.security_schemes,
            security_requirements: either(any.security_requirements, any.security),
            default_input_modes: any.default_input_modes,
            default_output_modes: any.default_output_modes,
            skills: any.skills,
            signatures: any.signatures,
            icon_url: any.icon_url.0,
        };
        if let Some(authentication) =
            any.authentication.filter(|_| card.security_schemes.is_empty())
        {
            authentication.add_to(&mut card);
        }
        Ok(card)
    }
}

impl AnyCard {
    /// The interfaces, each with a binding and a version. Where a card leaves its version in doubt,
    /// the same endpoint is listed in each that it may mean, the likeliest first.
    fn interfaces(&mut self) -> Vec<AgentInterface> {
        let mut declared: Vec<_> =
            self.protocol_versions.iter().chain([&self.protocol_version]).map(|v| &*v.0).collect();
        declared.retain(|version| !version.is_empty());
        let mut listed = std::mem::take(&mut self.supported_interfaces);
        if listed.is_empty() {
            let binding = self.preferred_transport.clone().unwrap_or_default();
            let main = self.url.clone().map(|url| AgentInterface {
                url,
                protocol_binding: binding,
                ..Default::default()
            });
            listed =
                main.into_iter().chain(std::mem::take(&mut self.additional_interfaces)).collect();
            let newer = self.preferred_transport.is_some() || !self.security_schemes.is_empty();
            declared.extend(
                match (declared.first().map(|version| version.parse()), &self.authentication) {
                    (Some(Ok(Version::V0_1 | Version::V0_3)), _) => &[][..],
                    // This is no 1.0 card, whatever it says. Authors confuse the field with their own version.
                    (Some(_), _) => &["0.3"],
                    (None, _) if newer => &["0.3"],
                    (None, Some(_)) => &["0.1", "0.3"],
                    (None, None) => &["0.3", "0.1"],
                },
            );
        } else if declared.is_empty() {
            declared.push("1.0");
        }

        let (mut interfaces, mut seen) = (Vec::new(), std::collections::HashSet::new());
        for mut interface in listed {
            if interface.protocol_binding.is_empty() {
                interface.protocol_binding = Binding::JsonRpc.to_string();
            }
            if !interface.protocol_version.is_empty() {
                interfaces.push(interface);
            } else if seen.insert((interface.url.clone(), interface.binding())) {
                let with = |version: &&str| AgentInterface {
                    protocol_version: (*version).into(),
                    ..interface.clone()
                };
                interfaces.extend(declared.iter().take(8).map(with));
            }
        }
        interfaces
    }
}

impl Authentication {
    fn add_to(self, card: &mut AgentCard) {
        for name in &self.schemes {
            let letters: String = name.chars().filter(char::is_ascii_alphanumeric).collect();
            let scheme = match &*letters.to_ascii_lowercase() {
                "" | "public" | "none" | "anonymous" => {
                    card.security_requirements
                        .extend((self.schemes.len() > 1).then(SecurityRequirement::default));
                    continue;
                }
                // `credentials` may say, as JSON text, where the key goes.
                "apikey" => {
                    let key: ApiKeyScheme =
                        serde_json::from_str(&self.credentials.0).unwrap_or_default();
                    let or = |given: String, default: &str| {
                        if given.is_empty() { default.into() } else { given }
                    };
                    SecurityScheme::ApiKey(ApiKeyScheme {
                        location: or(key.location, "header"),
                        name: or(key.name, "X-API-Key"),
                        ..key
                    })
                }
                "oauth2" | "oauth" | "openidconnect" | "jwt" => SecurityScheme::http("Bearer"),
                _ => SecurityScheme::http(name),
            };
            card.security_schemes.insert(name.clone(), scheme);
            card.security_requirements.push(SecurityRequirement::new(name));
        }
    }
}
