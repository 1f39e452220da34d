//! A card as fields.

use a2a_types::{AgentCard, SecurityScheme};

use crate::failure::Result;
use crate::output::Output;

pub(super) fn card(card: &AgentCard, out: &Output) -> Result {
    out.field("Name", &card.name)?;
    out.field("Description", &card.description)?;
    out.field("Version", &card.version)?;
    out.fields(
        "Provider",
        card.provider.as_ref().map(|p| format!("{} {}", p.organization, p.url)),
    )?;
    out.fields("Documentation", &card.documentation_url)?;
    for interface in &card.supported_interfaces {
        let (binding, version) = (&interface.protocol_binding, &interface.protocol_version);
        out.field("Interface", format_args!("{binding} {version} {}", interface.url))?;
        out.fields("Tenant", &interface.tenant)?;
    }

    let capabilities = &card.capabilities;
    for (label, offered) in [
        ("Streaming", capabilities.streaming),
        ("Push notifications", capabilities.push_notifications),
        ("Extended card", capabilities.extended_agent_card),
    ] {
        out.field(label, if offered == Some(true) { "yes" } else { "no" })?;
    }
    for extension in &capabilities.extensions {
        let required = if extension.required { " (required)" } else { "" };
        out.field("Extension", format_args!("{}{required}", extension.uri))?;
    }

    for (name, scheme) in &card.security_schemes {
        out.field("Security scheme", format_args!("{name} ({})", describe(scheme)))?;
    }
    let ways = card.security_requirements.iter().map(|way| {
        let names: Vec<_> = way.schemes.keys().map(String::as_str).collect();
        if names.is_empty() { "nothing".into() } else { names.join(" and ") }
    });
    out.fields("Requires", ways.reduce(|one, other| format!("{one}, or {other}")))?;

    out.field("Input modes", card.default_input_modes.join(", "))?;
    out.field("Output modes", card.default_output_modes.join(", "))?;
    for skill in &card.skills {
        out.field("Skill", format_args!("{} ({}): {}", skill.name, skill.id, skill.description))?;
        out.fields("Tags", out.verbose.then(|| skill.tags.join(", ")))?;
        out.fields("Example", skill.examples.iter().filter(|_| out.verbose))?;
    }
    Ok(())
}

fn describe(scheme: &SecurityScheme) -> String {
    match scheme {
        SecurityScheme::ApiKey(key) => format!("API key in {} {}", key.location, key.name),
        SecurityScheme::Http(http) => format!("HTTP {}", http.scheme),
        SecurityScheme::OAuth2(_) => "OAuth 2.0".into(),
        SecurityScheme::OpenIdConnect(_) => "OpenID Connect".into(),
        SecurityScheme::MutualTls(_) => "client certificate".into(),
        _ => "unknown".into(),
    }
}
