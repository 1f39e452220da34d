//! How a card says that callers must authenticate.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::{Value, json};

use crate::{AgentCard, Error, Json};

/// A way to authenticate.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub enum SecurityScheme {
    /// A key in a header, the query or a cookie.
    #[serde(rename = "apiKeySecurityScheme")]
    ApiKey(ApiKeyScheme),
    /// An `Authorization` header, such as Basic or Bearer.
    #[serde(rename = "httpAuthSecurityScheme")]
    Http(HttpScheme),
    /// OAuth 2.0.
    #[serde(rename = "oauth2SecurityScheme")]
    OAuth2(Box<OAuth2Scheme>),
    /// OpenID Connect.
    #[serde(rename = "openIdConnectSecurityScheme")]
    OpenIdConnect(OpenIdConnectScheme),
    /// A client certificate.
    #[serde(rename = "mtlsSecurityScheme")]
    MutualTls(MutualTlsScheme),
    /// A scheme that the specification does not define, as the card gave it.
    #[serde(untagged)]
    Unknown(Json),
}

impl SecurityScheme {
    /// An `Authorization` header with this scheme, such as `Bearer`.
    pub fn http(scheme: &str) -> Self {
        Self::Http(HttpScheme { scheme: scheme.into(), ..HttpScheme::default() })
    }

    /// Its name in `WWW-Authenticate` and in a 0.1 card, if it has one.
    pub fn challenge(&self) -> Option<&str> {
        match self {
            Self::Http(http) => Some(&http.scheme),
            Self::OAuth2(_) | Self::OpenIdConnect(_) => Some("Bearer"),
            Self::ApiKey(_) => Some("ApiKey"),
            Self::MutualTls(_) | Self::Unknown(_) => None,
        }
    }
}

record! {
    /// A key in a header, the query or a cookie.
    pub struct ApiKeyScheme {
        /// A description for people.
        pub description: Option<String> = "description",
        /// `header`, `query` or `cookie`.
        pub location: String = "location" | "in" [required],
        /// The name of the header, parameter or cookie.
        pub name: String = "name" [required],
    }
}

record! {
    /// An `Authorization` header.
    pub struct HttpScheme {
        /// A description for people.
        pub description: Option<String> = "description",
        /// Such as `Bearer` or `Basic`.
        pub scheme: String = "scheme" [required],
        /// What a bearer token looks like, such as `JWT`.
        pub bearer_format: Option<String> = "bearerFormat",
    }
}

record! {
    /// OAuth 2.0.
    pub struct OAuth2Scheme {
        /// A description for people.
        pub description: Option<String> = "description",
        /// How to get a token.
        pub flows: OAuthFlows = "flows" [required],
        /// Where the authorization server's metadata is (RFC 8414).
        pub oauth2_metadata_url: Option<String> = "oauth2MetadataUrl",
    }
}

record! {
    /// The ways to get a token. A 1.0 scheme has exactly one.
    pub struct OAuthFlows {
        /// Through the user's browser.
        pub authorization_code: Option<OAuthFlow> = "authorizationCode",
        /// With the client's own id and secret.
        pub client_credentials: Option<OAuthFlow> = "clientCredentials",
        /// Deprecated by OAuth.
        pub implicit: Option<OAuthFlow> = "implicit",
        /// Deprecated by OAuth.
        pub password: Option<OAuthFlow> = "password",
        /// With a code that the user enters on another device.
        pub device_code: Option<OAuthFlow> = "deviceCode",
    }
}

record! {
    /// One way to get a token. Each flow sets only the fields that it uses.
    pub struct OAuthFlow {
        /// Where the user signs in: the authorization code and implicit flows.
        pub authorization_url: Option<String> = "authorizationUrl",
        /// Where a device asks for a code: the device code flow.
        pub device_authorization_url: Option<String> = "deviceAuthorizationUrl",
        /// Where tokens are issued: every flow but the implicit one.
        pub token_url: Option<String> = "tokenUrl",
        /// Where tokens are refreshed.
        pub refresh_url: Option<String> = "refreshUrl",
        /// Each scope, with its description.
        pub scopes: BTreeMap<String, String> = "scopes" [required],
        /// Whether PKCE is required: the authorization code flow.
        pub pkce_required: bool = "pkceRequired",
    }
}

record! {
    /// OpenID Connect.
    pub struct OpenIdConnectScheme {
        /// A description for people.
        pub description: Option<String> = "description",
        /// Where the provider's discovery document is.
        pub open_id_connect_url: String = "openIdConnectUrl" [required],
    }
}

record! {
    /// A client certificate.
    pub struct MutualTlsScheme {
        /// A description for people.
        pub description: Option<String> = "description",
    }
}

record! {
    read struct Members {
        kind: String = "type",
        api_key_security_scheme: Option<ApiKeyScheme> = "apiKeySecurityScheme",
        http_auth_security_scheme: Option<HttpScheme> = "httpAuthSecurityScheme",
        oauth2_security_scheme: Option<OAuth2Scheme> = "oauth2SecurityScheme",
        open_id_connect_security_scheme: Option<OpenIdConnectScheme> = "openIdConnectSecurityScheme",
        mtls_security_scheme: Option<MutualTlsScheme> = "mtlsSecurityScheme",
    }
}

impl<'de> Deserialize<'de> for SecurityScheme {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let json = Json::deserialize(input)?;
        let members: Members = json.parse().map_err(de::Error::custom)?;
        let scheme = (members.api_key_security_scheme.map(Self::ApiKey))
            .or(members.http_auth_security_scheme.map(Self::Http))
            .or(members.oauth2_security_scheme.map(|scheme| Self::OAuth2(scheme.into())))
            .or(members.open_id_connect_security_scheme.map(Self::OpenIdConnect))
            .or(members.mtls_security_scheme.map(Self::MutualTls));
        // Before 1.0, the fields are in the object itself, beside a `type`.
        let older = || match &*members.kind.to_ascii_lowercase() {
            "apikey" => json.parse().map(Self::ApiKey).ok(),
            "http" => json.parse().map(Self::Http).ok(),
            "oauth2" => json.parse().map(Self::OAuth2).ok(),
            "openidconnect" => json.parse().map(Self::OpenIdConnect).ok(),
            "mutualtls" => json.parse().map(Self::MutualTls).ok(),
            _ => None,
        };
        Ok(scheme.or_else(older).unwrap_or(Self::Unknown(json)))
    }
}

/// Schemes that a caller must use together, each with the scopes that it needs.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SecurityRequirement {
    /// The scopes, by the name of the scheme.
    pub schemes: BTreeMap<String, Vec<String>>,
}

impl SecurityRequirement {
    /// Requires one scheme, with no scopes.
    pub fn new(scheme: impl Into<String>) -> Self {
        Self { schemes: [(scheme.into(), Vec::new())].into() }
    }
}

impl Serialize for SecurityRequirement {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        let list = |scopes: &[String]| match scopes {
            [] => json!({}),
            scopes => json!({ "list": scopes }),
        };
        let schemes = self.schemes.iter().map(|(name, scopes)| (name, list(scopes)));
        let schemes = (!self.schemes.is_empty()).then(|| ("schemes", Value::from_iter(schemes)));
        output.collect_map(schemes)
    }
}

impl<'de> Deserialize<'de> for SecurityRequirement {
    /// Reads `{"schemes": {name: {"list": scopes}}}`. Real cards leave out either wrapper.
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let outer = serde_json::Map::deserialize(input)?;
        let entries = match outer.get("schemes") {
            Some(Value::Object(inner)) => inner,
            Some(Value::Null) => return Ok(Self::default()),
            _ => &outer,
        };
        let read = |(name, scopes): (&String, &Value)| {
            let scopes = if scopes.is_object() { &scopes["list"] } else { scopes };
            let scopes = Option::deserialize(scopes).map_err(de::Error::custom)?;
            Ok((name.clone(), scopes.unwrap_or_default()))
        };
        Ok(Self { schemes: entries.iter().map(read).collect::<Result<_, _>>()? })
    }
}

pub(super) fn validate(card: &AgentCard) -> Result<(), Error> {
    for (i, requirement) in card.security_requirements.iter().enumerate() {
        let mut names = requirement.schemes.keys();
        if let Some(name) = names.find(|name| !card.security_schemes.contains_key(*name)) {
            let problem = format_args!("names {name:?}, which is not in securitySchemes");
            return Err(Error::invalid(format!("securityRequirements[{i}]"), problem));
        }
    }
    for (name, scheme) in &card.security_schemes {
        if let SecurityScheme::OAuth2(scheme) = scheme {
            let OAuthFlows {
                authorization_code,
                client_credentials,
                implicit,
                password,
                device_code,
            } = &scheme.flows;
            let flows = [authorization_code, client_credentials, implicit, password, device_code];
            if flows.into_iter().flatten().count() != 1 {
                let field = format!("securitySchemes.{name}.flows");
                return Err(Error::invalid(field, "must have exactly one flow"));
            }
        }
    }
    Ok(())
}
