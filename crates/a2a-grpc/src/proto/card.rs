//! The agent card.

use a2a_types as a2a;
use prost_types::Struct;

use super::{Map, Result, Wire, within, wrong};

message! {
    AgentCard for a2a::AgentCard {
        name: String = [string, tag = "1"],
        description: String = [string, tag = "2"],
        supported_interfaces: Vec<AgentInterface> = [message, repeated, tag = "3"],
        provider: Option<AgentProvider> = [message, optional, tag = "4"],
        version: String = [string, tag = "5"],
        documentation_url: Option<String> = [string, optional, tag = "6"],
        capabilities: Option<AgentCapabilities> = [message, optional, tag = "7"],
        security_schemes: Map<SecurityScheme> = [btree_map = "string, message", tag = "8"],
        security_requirements: Vec<SecurityRequirement> = [message, repeated, tag = "9"],
        default_input_modes: Vec<String> = [string, repeated, tag = "10"],
        default_output_modes: Vec<String> = [string, repeated, tag = "11"],
        skills: Vec<AgentSkill> = [message, repeated, tag = "12"],
        signatures: Vec<AgentCardSignature> = [message, repeated, tag = "13"],
        icon_url: Option<String> = [string, optional, tag = "14"],
    }
}

message! {
    AgentInterface for a2a::AgentInterface {
        url: String = [string, tag = "1"],
        protocol_binding: String = [string, tag = "2"],
        tenant: String = [string, tag = "3"],
        protocol_version: String = [string, tag = "4"],
    }
}

message! {
    AgentProvider for a2a::AgentProvider {
        url: String = [string, tag = "1"],
        organization: String = [string, tag = "2"],
    }
}

message! {
    AgentCapabilities for a2a::AgentCapabilities {
        streaming: Option<bool> = [bool, optional, tag = "1"],
        push_notifications: Option<bool> = [bool, optional, tag = "2"],
        extensions: Vec<AgentExtension> = [message, repeated, tag = "3"],
        extended_agent_card: Option<bool> = [bool, optional, tag = "4"],
    } ..Default::default()
}

message! {
    AgentExtension for a2a::AgentExtension {
        uri: String = [string, tag = "1"],
        description: String = [string, tag = "2"],
        required: bool = [bool, tag = "3"],
        params: Option<Struct> = [message, optional, tag = "4"],
    }
}

message! {
    AgentSkill for a2a::AgentSkill {
        id: String = [string, tag = "1"],
        name: String = [string, tag = "2"],
        description: String = [string, tag = "3"],
        tags: Vec<String> = [string, repeated, tag = "4"],
        examples: Vec<String> = [string, repeated, tag = "5"],
        input_modes: Vec<String> = [string, repeated, tag = "6"],
        output_modes: Vec<String> = [string, repeated, tag = "7"],
        security_requirements: Vec<SecurityRequirement> = [message, repeated, tag = "8"],
    }
}

message! {
    AgentCardSignature for a2a::AgentCardSignature {
        protected: String = [string, tag = "1"],
        signature: String = [string, tag = "2"],
        header: Option<Struct> = [message, optional, tag = "3"],
    }
}

message! {
    SecurityRequirement for a2a::SecurityRequirement {
        schemes: Map<StringList> = [btree_map = "string, message", tag = "1"],
    }
}

message! {
    ApiKeyScheme for a2a::ApiKeyScheme {
        description: String = [string, tag = "1"],
        location: String = [string, tag = "2"],
        name: String = [string, tag = "3"],
    }
}

message! {
    HttpScheme for a2a::HttpScheme {
        description: String = [string, tag = "1"],
        scheme: String = [string, tag = "2"],
        bearer_format: String = [string, tag = "3"],
    }
}

message! {
    OAuth2Scheme for a2a::OAuth2Scheme {
        description: String = [string, tag = "1"],
        flows: Option<OAuthFlows> = [message, optional, tag = "2"],
        oauth2_metadata_url: String = [string, tag = "3"],
    }
}

message! {
    OpenIdConnectScheme for a2a::OpenIdConnectScheme {
        description: String = [string, tag = "1"],
        open_id_connect_url: String = [string, tag = "2"],
    }
}

message! {
    MutualTlsScheme for a2a::MutualTlsScheme {
        description: String = [string, tag = "1"],
    }
}

message! {
    OAuthFlows for a2a::OAuthFlows {
        authorization_code: Option<AuthorizationCodeFlow> = [message, optional, tag = "1"],
        client_credentials: Option<TokenFlow> = [message, optional, tag = "2"],
        implicit: Option<ImplicitFlow> = [message, optional, tag = "3"],
        password: Option<TokenFlow> = [message, optional, tag = "4"],
        device_code: Option<DeviceCodeFlow> = [message, optional, tag = "5"],
    }
}

message! {
    AuthorizationCodeFlow for a2a::OAuthFlow {
        authorization_url: String = [string, tag = "1"],
        token_url: String = [string, tag = "2"],
        refresh_url: String = [string, tag = "3"],
        scopes: Map<String> = [btree_map = "string, string", tag = "4"],
        pkce_required: bool = [bool, tag = "5"],
    } ..Default::default()
}

message! {
    TokenFlow for a2a::OAuthFlow {
        token_url: String = [string, tag = "1"],
        refresh_url: String = [string, tag = "2"],
        scopes: Map<String> = [btree_map = "string, string", tag = "3"],
    } ..Default::default()
}

message! {
    ImplicitFlow for a2a::OAuthFlow {
        authorization_url: String = [string, tag = "1"],
        refresh_url: String = [string, tag = "2"],
        scopes: Map<String> = [btree_map = "string, string", tag = "3"],
    } ..Default::default()
}

message! {
    DeviceCodeFlow for a2a::OAuthFlow {
        device_authorization_url: String = [string, tag = "1"],
        token_url: String = [string, tag = "2"],
        refresh_url: String = [string, tag = "3"],
        scopes: Map<String> = [btree_map = "string, string", tag = "4"],
    } ..Default::default()
}

#[derive(Clone, PartialEq, prost::Message)]
struct StringList {
    #[prost(string, repeated, tag = "1")]
    list: Vec<String>,
}

impl Wire<StringList> for Vec<String> {
    fn to_wire(&self) -> Result<StringList> {
        Ok(StringList { list: self.clone() })
    }

    fn from_wire(wire: StringList) -> Result<Self> {
        Ok(wire.list)
    }
}

#[derive(Clone, PartialEq, prost::Message)]
struct SecurityScheme {
    #[prost(oneof = "Scheme", tags = "1, 2, 3, 4, 5")]
    scheme: Option<Scheme>,
}

#[derive(Clone, PartialEq, prost::Oneof)]
enum Scheme {
    #[prost(message, tag = "1")]
    ApiKey(ApiKeyScheme),
    #[prost(message, tag = "2")]
    Http(HttpScheme),
    #[prost(message, boxed, tag = "3")]
    OAuth2(Box<OAuth2Scheme>),
    #[prost(message, tag = "4")]
    OpenIdConnect(OpenIdConnectScheme),
    #[prost(message, tag = "5")]
    MutualTls(MutualTlsScheme),
}

impl Wire<SecurityScheme> for a2a::SecurityScheme {
    fn to_wire(&self) -> Result<SecurityScheme> {
        let scheme = match self {
            Self::ApiKey(scheme) => Scheme::ApiKey(scheme.to_wire()?),
            Self::Http(scheme) => Scheme::Http(scheme.to_wire()?),
            Self::OAuth2(scheme) => Scheme::OAuth2(Box::new(scheme.to_wire()?)),
            Self::OpenIdConnect(scheme) => Scheme::OpenIdConnect(scheme.to_wire()?),
            Self::MutualTls(scheme) => Scheme::MutualTls(scheme.to_wire()?),
            _ => return Err(wrong("is a scheme that gRPC cannot carry")),
        };
        Ok(SecurityScheme { scheme: Some(scheme) })
    }

    fn from_wire(wire: SecurityScheme) -> Result<Self> {
        Ok(match wire.scheme {
            Some(Scheme::ApiKey(scheme)) => Self::ApiKey(Wire::from_wire(scheme)?),
            Some(Scheme::Http(scheme)) => Self::Http(Wire::from_wire(scheme)?),
            Some(Scheme::OAuth2(scheme)) => Self::OAuth2(Box::new(Wire::from_wire(*scheme)?)),
            Some(Scheme::OpenIdConnect(scheme)) => Self::OpenIdConnect(Wire::from_wire(scheme)?),
            Some(Scheme::MutualTls(scheme)) => Self::MutualTls(Wire::from_wire(scheme)?),
            None => Self::Unknown(serde_json::json!({}).into()),
        })
    }
}
