//! Writes the one card that clients of every version accept.

use serde::Serialize;
use serde_json::json;

use super::*;
use crate::Json;

/// A value that is an object, to add entries to. Its users' numbers stay exact.
fn object(value: &impl Serialize) -> Metadata {
    Json::new(value).ok().and_then(|json| json.try_into().ok()).unwrap_or_default()
}

fn encoded(value: &impl Serialize) -> Json {
    Json::new(value).unwrap_or_default()
}

impl AgentCard {
    /// The 1.0 card with the fields of 0.1 to 0.3 added, which 1.0 clients skip.
    pub fn for_every_version(&self) -> Json {
        let mut card = object(self);
        let older = |version| {
            self.supported_interfaces.iter().filter(move |i| i.version() == Some(version))
        };
        let Some(main) = older(Version::V0_3).chain(older(Version::V0_1)).next() else {
            return encoded(&card);
        };
        card.insert("url", &*main.url);
        if main.version() == Some(Version::V0_3) {
            let others = older(Version::V0_3)
                .map(|i| json!({"url": i.url, "transport": i.protocol_binding}));
            card.insert("protocolVersion", "0.3.0");
            card.insert("preferredTransport", &*main.protocol_binding);
            card.insert("additionalInterfaces", encoded(&Vec::from_iter(others)));
        }
        let mut capabilities = object(&self.capabilities);
        capabilities.insert("stateTransitionHistory", self.capabilities.state_transition_history);
        card.insert("capabilities", encoded(&capabilities));
        if let Some(extended) = self.capabilities.extended_agent_card {
            card.insert("supportsAuthenticatedExtendedCard", extended);
        }

        let skills = self
            .skills
            .iter()
            .map(|skill| with_security(object(skill), &skill.security_requirements));
        card.insert("skills", encoded(&Vec::from_iter(skills)));
        if !self.security_schemes.is_empty() {
            let schemes =
                self.security_schemes.iter().map(|(name, scheme)| (name, both_forms(scheme)));
            card.insert("securitySchemes", encoded(&BTreeMap::from_iter(schemes)));
            card.insert("authentication", self.authentication());
        }
        encoded(&with_security(card, &self.security_requirements))
    }

    /// The schemes as 0.1 gives them.
    fn authentication(&self) -> serde_json::Value {
        let names = self.security_schemes.values().filter_map(SecurityScheme::challenge);
        let mut authentication = json!({"schemes": std::collections::BTreeSet::from_iter(names)});
        for scheme in self.security_schemes.values() {
            if let SecurityScheme::ApiKey(key) = scheme {
                authentication["credentials"] =
                    json!({"in": key.location, "name": key.name}).to_string().into();
            }
        }
        authentication
    }
}

fn with_security(mut holder: Metadata, requirements: &[SecurityRequirement]) -> Metadata {
    if !requirements.is_empty() {
        holder
            .insert("security", encoded(&Vec::from_iter(requirements.iter().map(|r| &r.schemes))));
    }
    holder
}

/// With only the 1.0 form, older clients fail, or silently send no credentials.
fn both_forms(scheme: &SecurityScheme) -> Metadata {
    let (kind, mut flat) = match scheme {
        SecurityScheme::ApiKey(key) => {
            let mut flat = object(key);
            flat.remove("location");
            flat.insert("in", &*key.location);
            ("apiKey", flat)
        }
        SecurityScheme::Http(http) => ("http", object(http)),
        SecurityScheme::OAuth2(oauth) => ("oauth2", object(oauth)),
        SecurityScheme::OpenIdConnect(oidc) => ("openIdConnect", object(oidc)),
        SecurityScheme::MutualTls(tls) => ("mutualTLS", object(tls)),
        SecurityScheme::Unknown(_) => return object(scheme),
    };
    flat.insert("type", kind);
    flat.merge(&object(scheme));
    flat
}
