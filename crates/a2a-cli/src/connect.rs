//! Finds the agent that the options name, and makes a client for it.

use std::marker::PhantomData;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use a2a_client::{Client, ClientBuilder, Credentials, Error};
use a2a_types::{AgentCard, AgentInterface, SecurityScheme};

use crate::args::{Options, Versions};
use crate::failure::{Code, Failure, Result};
use crate::input;
use crate::output::note;
use crate::wire::Wire;

/// What `--agent-card` names.
pub(crate) enum Reference<'a> {
    File(PathBuf),
    Address(&'a str),
}

impl<'a> Reference<'a> {
    pub(crate) fn of(options: &'a Options) -> Result<Self> {
        let text = options.agent_card.as_deref().ok_or_else(|| {
            Failure::usage("no agent is named").hint("give -a URL, or set A2ACLI_AGENT_CARD")
        })?;
        // A file that is missing must not be looked up as a host.
        let first = text.split('/').next().unwrap_or_default();
        let names_host = first.contains(['.', ':']) || first == "localhost";
        let is_path = text.starts_with(['.', '/', '~'])
            || text.contains('\\')
            || text.ends_with(".json") && (first == text || !names_host)
            || Path::new(text).is_file();
        let is_file = text.starts_with("file://") || is_path && !text.contains("://");
        Ok(if is_file { Self::File(input::path(text)) } else { Self::Address(text) })
    }
}

pub(crate) fn card_text(file: &Path) -> Result<String> {
    input::text(file).map_err(|failure| {
        let code = if file.is_file() { Code::CardInvalid } else { Code::CardNotFound };
        failure.coded(code)
    })
}

pub(crate) fn parse_card(text: &str, file: &Path) -> Result<AgentCard> {
    let card = a2a_types::read_json(text, PhantomData::<AgentCard>);
    let problem = match card {
        Ok(card) if !card.name.is_empty() => return Ok(card),
        Ok(_) => "it has no name".into(),
        Err(error) => error.to_string().replace("the body", "it"),
    };
    Err(Failure::new(Code::CardInvalid, format!("{} is not a card: {problem}", file.display())))
}

fn builder(options: &Options, wire: &Wire) -> Result<ClientBuilder> {
    let mut builder = Client::builder()
        .transport(a2a_grpc::Grpc::new())
        .limits(|limits| limits.poll_interval = options.poll_interval);
    for param in &options.svc_param {
        let (name, value) =
            param.split_once(':').ok_or_else(|| Failure::usage("--svc-param takes NAME:VALUE"))?;
        builder = builder.header(name.trim(), value);
    }
    let mut credentials = Credentials::new();
    if let Some(token) = &options.bearer {
        // Also for the card, and for an agent whose card does not say that it needs one.
        builder = builder.header("authorization", format!("Bearer {token}"));
        credentials = credentials.bearer(token);
    }
    if let Some(key) = &options.api_key {
        builder = builder.credentials(credentials.api_key(key));
    }
    if let Versions::Only(version) = options.a2a_version {
        builder = builder.version(version);
    }
    builder = options.extension.iter().fold(builder, ClientBuilder::extension);
    Ok(wire.install(options.trust_origin.iter().fold(builder, ClientBuilder::trust_origin)))
}

/// Fetches a card from below the address or, failing that, from the address itself.
pub(crate) async fn discover(
    address: &str,
    options: &Options,
    wire: &mut Wire,
) -> Result<(Arc<AgentCard>, ClientBuilder)> {
    let below = builder(options, wire)?;
    let failure = match below.discover(address).await {
        Ok(card) => return Ok((card, below)),
        Err(error @ Error::Http { .. }) => Failure::new(Code::CardNotFound, error.to_string()),
        Err(error) => error.into(),
    };
    if !matches!(failure.code, Code::CardNotFound | Code::CardInvalid) {
        return Err(failure);
    }
    let kept = wire.take_kept();
    wire.card_as_is = true;
    let as_is = builder(options, wire)?;
    let found = as_is.discover(address).await;
    found.map(|card| (card, as_is)).map_err(|_| {
        wire.keep(kept);
        failure
    })
}

pub(crate) async fn connect(options: &Options, mut wire: Wire) -> Result<Client> {
    let client = match Reference::of(options)? {
        Reference::File(file) => {
            let card = parse_card(&card_text(&file)?, &file)?;
            prefer(builder(options, &wire)?, &card, options).from_card(card)?
        }
        Reference::Address(address) => {
            let (card, mut builder) = discover(address, options, &mut wire).await?;
            // The client cannot see that our stack adds no credentials, and would refuse to leave
            // the card's origin.
            if wire.is_needed() && !options.has_credentials() {
                let urls = card.supported_interfaces.iter().map(|interface| &interface.url);
                let urls = urls.filter(|url| url::Url::parse(url).is_ok());
                builder = urls.fold(builder, ClientBuilder::trust_origin);
            }
            prefer(builder, &card, options).connect(address).await?
        }
    };
    let mut schemes = client.card().security_schemes.values();
    if options.api_key.is_some() && !schemes.any(|s| matches!(s, SecurityScheme::ApiKey(_))) {
        note("warning: the card has no place for an API key, so none is sent; see --svc-param");
    }
    let AgentInterface { protocol_binding, protocol_version, .. } = client.interface();
    wire.log.line(format_args!("* speaking {protocol_version} over {protocol_binding}"));
    Ok(client)
}

/// Picks the first of the user's bindings that the card offers in a version that may be spoken.
fn prefer(builder: ClientBuilder, card: &AgentCard, options: &Options) -> ClientBuilder {
    let allowed = |interface: &&AgentInterface| match options.a2a_version {
        Versions::Any => true,
        Versions::Only(version) => interface.version() == Some(version),
    };
    let interfaces = || card.supported_interfaces.iter().filter(allowed);
    let mut wanted = options.transport.iter().copied();
    match wanted.find(|binding| interfaces().any(|offered| offered.binding() == Some(*binding))) {
        Some(binding) => builder.binding(binding),
        None => builder,
    }
}
