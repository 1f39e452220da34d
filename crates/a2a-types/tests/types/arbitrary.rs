//! Strategies for the whole model. They make only values that the wire can tell apart, so an
//! optional text is never empty and an optional state is never unspecified.

use a2a_types::*;
use proptest::collection::{btree_map, vec};
use proptest::option::of;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::Value;

/// The same cases on every run.
pub(crate) fn seeded(cases: u32) -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(0xA2A);
    ProptestConfig { cases, rng_seed, failure_persistence: None, ..ProptestConfig::default() }
}

/// Builds a struct from a strategy for each field. It is boxed to keep values off the stack.
macro_rules! fields {
    ($name:ident { $($field:ident: $strategy:expr),* $(,)? }) => {
        ($($strategy,)*).prop_map(|($($field,)*)| $name { $($field),* }).boxed()
    };
}

fn chars(least: usize) -> BoxedStrategy<String> {
    let awkward = prop::sample::select(&['"', '\\', '\n', '\0', ' ', 'é', '\u{2028}', '🦊'][..]);
    let one = prop_oneof![3 => prop::char::range('a', 'z'), 1 => awkward];
    vec(one, least..6).prop_map(String::from_iter).boxed()
}

pub(crate) fn text() -> BoxedStrategy<String> {
    chars(0)
}

/// A text that is not empty, as an id, a secret or a string.
pub(crate) fn word<T: From<String> + std::fmt::Debug + 'static>() -> BoxedStrategy<T> {
    chars(1).prop_map(T::from).boxed()
}

fn few<S: Strategy>(item: S) -> impl Strategy<Value = Vec<S::Value>> {
    vec(item, 0..3)
}

/// Its numbers are all exact as doubles, so it also suits codecs that have no others.
fn value() -> BoxedStrategy<Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i32>().prop_map(Value::from),
        any::<i16>().prop_map(|n| Value::from(f64::from(n) + 0.5)),
        text().prop_map(Value::from),
    ];
    let nest = |inner: BoxedStrategy<Value>| {
        let object = btree_map(text(), inner.clone(), 0..3).prop_map(Value::from_iter);
        prop_oneof![few(inner).prop_map(Value::from), object]
    };
    leaf.prop_recursive(2, 6, 3, nest).boxed()
}

pub(crate) fn json() -> BoxedStrategy<Json> {
    value().prop_map(Json::from).boxed()
}

pub(crate) fn metadata() -> BoxedStrategy<Metadata> {
    let object = btree_map(text(), value(), 0..3).prop_map(Value::from_iter);
    object.prop_map(|object| Json::from(object).try_into().unwrap()).boxed()
}

pub(crate) fn timestamp() -> BoxedStrategy<Timestamp> {
    let unit = prop::sample::select(&[1, 1_000, 1_000_000, 1_000_000_000][..]);
    let time = |(seconds, nanos, unit): (i64, i128, i128)| {
        Timestamp::from_nanos(i128::from(seconds) * 1_000_000_000 + nanos / unit * unit).unwrap()
    };
    (-62_135_596_800..=253_402_300_799_i64, 0..1_000_000_000_i128, unit).prop_map(time).boxed()
}

pub(crate) fn state() -> BoxedStrategy<TaskState> {
    (1..=8).prop_map(|number| TaskState::from_number(number).unwrap()).boxed()
}

pub(crate) fn part() -> BoxedStrategy<Part> {
    let content = prop_oneof![
        text().prop_map(Content::Text),
        vec(any::<u8>(), 0..8).prop_map(|bytes| Content::Raw(bytes.into())),
        text().prop_map(Content::Url),
        json().prop_map(Content::Data),
    ];
    let part = |(content, name, kind, metadata)| Part::new(content, name, kind, metadata);
    (content, text(), text(), metadata()).prop_map(part).boxed()
}

pub(crate) fn message() -> BoxedStrategy<Message> {
    fields!(Message {
        message_id: word(),
        context_id: of(word()),
        task_id: of(word()),
        role: prop_oneof![Just(Role::User), Just(Role::Agent)],
        parts: vec(part(), 1..3),
        metadata: metadata(),
        extensions: few(word()),
        reference_task_ids: few(word()),
    })
}

pub(crate) fn artifact() -> BoxedStrategy<Artifact> {
    fields!(Artifact {
        artifact_id: word(),
        name: of(word()),
        description: of(word()),
        parts: vec(part(), 1..3),
        metadata: metadata(),
        extensions: few(word()),
    })
}

pub(crate) fn status() -> BoxedStrategy<TaskStatus> {
    fields!(TaskStatus { state: state(), message: of(message()), timestamp: of(timestamp()) })
}

pub(crate) fn task() -> BoxedStrategy<Task> {
    fields!(Task {
        id: word(),
        context_id: word(),
        status: status(),
        artifacts: few(artifact()),
        history: few(message()),
        metadata: metadata(),
    })
}

pub(crate) fn event() -> BoxedStrategy<Event> {
    let status = fields!(StatusUpdate {
        task_id: word(),
        context_id: word(),
        status: status(),
        metadata: metadata(),
    });
    let artifact = fields!(ArtifactUpdate {
        task_id: word(),
        context_id: word(),
        artifact: artifact(),
        append: any::<bool>(),
        last_chunk: any::<bool>(),
        metadata: metadata(),
    });
    prop_oneof![
        task().prop_map(Event::Task),
        message().prop_map(Event::Message),
        status.prop_map(Event::Status),
        artifact.prop_map(Event::Artifact),
    ]
    .boxed()
}

pub(crate) fn webhook() -> BoxedStrategy<Webhook> {
    fields!(Webhook {
        tenant: of(word()),
        id: of(word()),
        task_id: of(word()),
        url: word(),
        token: of(word()),
        authentication: of(fields!(WebhookAuthentication {
            scheme: word(),
            credentials: of(word())
        })),
    })
}

/// Exactly one flow, with only the fields that it has.
fn flows() -> BoxedStrategy<OAuthFlows> {
    let flow = fields!(OAuthFlow {
        authorization_url: word().prop_map(Some),
        device_authorization_url: word().prop_map(Some),
        token_url: word().prop_map(Some),
        refresh_url: of(word()),
        scopes: btree_map(word(), text(), 0..3),
        pkce_required: any::<bool>(),
    });
    let place = |(kind, mut flow): (usize, OAuthFlow)| {
        flow.authorization_url.take_if(|_| !matches!(kind, 0 | 2));
        flow.device_authorization_url.take_if(|_| kind != 4);
        flow.token_url.take_if(|_| kind == 2);
        flow.pkce_required &= kind == 0;
        let [authorization_code, client_credentials, implicit, password, device_code] =
            std::array::from_fn(|at| (at == kind).then(|| flow.clone()));
        OAuthFlows { authorization_code, client_credentials, implicit, password, device_code }
    };
    (0..5_usize, flow).prop_map(place).boxed()
}

pub(crate) fn scheme() -> BoxedStrategy<SecurityScheme> {
    let note = || of(word());
    prop_oneof![
        fields!(ApiKeyScheme { description: note(), location: word(), name: word() })
            .prop_map(SecurityScheme::ApiKey),
        fields!(HttpScheme { description: note(), scheme: word(), bearer_format: note() })
            .prop_map(SecurityScheme::Http),
        fields!(OAuth2Scheme { description: note(), flows: flows(), oauth2_metadata_url: note() })
            .prop_map(|scheme| SecurityScheme::OAuth2(scheme.into())),
        fields!(OpenIdConnectScheme { description: note(), open_id_connect_url: word() })
            .prop_map(SecurityScheme::OpenIdConnect),
        fields!(MutualTlsScheme { description: note() }).prop_map(SecurityScheme::MutualTls),
    ]
    .boxed()
}

fn requirement() -> BoxedStrategy<SecurityRequirement> {
    fields!(SecurityRequirement { schemes: btree_map(word(), few(word()), 0..3) })
}

fn skill() -> BoxedStrategy<AgentSkill> {
    fields!(AgentSkill {
        id: word(),
        name: word(),
        description: text(),
        tags: few(word()),
        examples: few(word()),
        input_modes: few(word()),
        output_modes: few(word()),
        security_requirements: few(requirement()),
    })
}

pub(crate) fn card() -> BoxedStrategy<AgentCard> {
    let interface = fields!(AgentInterface {
        url: word(),
        protocol_binding: word(),
        tenant: of(word()),
        protocol_version: word(),
    });
    let extension = fields!(AgentExtension {
        uri: word(),
        description: of(word()),
        required: any::<bool>(),
        params: metadata(),
    });
    let capabilities = fields!(AgentCapabilities {
        streaming: any::<Option<bool>>(),
        push_notifications: any::<Option<bool>>(),
        extensions: few(extension),
        extended_agent_card: any::<Option<bool>>(),
        state_transition_history: Just(false),
    });
    let provider = fields!(AgentProvider { url: word(), organization: word() });
    let signature =
        fields!(AgentCardSignature { protected: word(), signature: word(), header: metadata() });
    let about = (word(), text(), word(), of(provider), of(word()), of(word()));
    let abilities = (few(interface), capabilities, few(word()), few(word()), few(skill()));
    let security = (btree_map(word(), scheme(), 0..3), few(requirement()), few(signature));
    (about, abilities, security)
        .prop_map(|(about, abilities, security)| AgentCard {
            name: about.0,
            description: about.1,
            version: about.2,
            provider: about.3,
            documentation_url: about.4,
            icon_url: about.5,
            supported_interfaces: abilities.0,
            capabilities: abilities.1,
            default_input_modes: abilities.2,
            default_output_modes: abilities.3,
            skills: abilities.4,
            security_schemes: security.0,
            security_requirements: security.1,
            signatures: security.2,
        })
        .boxed()
}

pub(crate) fn operation() -> BoxedStrategy<Operation> {
    let (tenant, number) = (|| of(word()), any::<Option<i32>>);
    let configuration = fields!(SendConfiguration {
        accepted_output_modes: few(word()),
        webhook: of(webhook()),
        history_length: number(),
        return_immediately: any::<bool>(),
    });
    let send = fields!(SendMessageRequest {
        tenant: tenant(),
        message: message(),
        configuration: of(configuration),
        metadata: metadata(),
    });
    let list = fields!(ListTasksRequest {
        tenant: tenant(),
        context_id: of(word()),
        status: of(state()),
        page_size: number(),
        page_token: text(),
        history_length: number(),
        status_timestamp_after: of(timestamp()),
        include_artifacts: any::<bool>(),
    });
    let one_webhook = fields!(WebhookRequest { tenant: tenant(), task_id: word(), id: word() });
    let webhooks = fields!(ListWebhooksRequest {
        tenant: tenant(),
        task_id: word(),
        page_size: any::<i32>(),
        page_token: text(),
    });
    prop_oneof![
        send.clone().prop_map(Operation::Send),
        send.prop_map(Operation::Stream),
        fields!(GetTaskRequest { tenant: tenant(), id: word(), history_length: number() })
            .prop_map(Operation::Get),
        list.prop_map(Operation::List),
        fields!(CancelTaskRequest { tenant: tenant(), id: word(), metadata: metadata() })
            .prop_map(Operation::Cancel),
        fields!(SubscribeRequest { tenant: tenant(), id: word() }).prop_map(Operation::Subscribe),
        webhook().prop_map(Operation::CreateWebhook),
        one_webhook.clone().prop_map(Operation::GetWebhook),
        webhooks.prop_map(Operation::ListWebhooks),
        one_webhook.prop_map(Operation::DeleteWebhook),
        fields!(ExtendedCardRequest { tenant: tenant() }).prop_map(Operation::ExtendedCard),
    ]
    .boxed()
}

/// A result, with an operation that gives it.
pub(crate) fn response() -> BoxedStrategy<(Op, Response)> {
    let tasks = fields!(ListTasksResponse {
        tasks: few(task()),
        next_page_token: text(),
        page_size: any::<i32>(),
        total_size: any::<i32>(),
    });
    let webhooks =
        fields!(ListWebhooksResponse { configs: few(webhook()), next_page_token: text() });
    prop_oneof![
        3 => event().prop_map(|event| (Op::Stream, Response::Event(event))),
        1 => task().prop_map(|task| (Op::Get, Response::Task(task))),
        1 => tasks.prop_map(|page| (Op::List, Response::Tasks(page))),
        1 => webhook().prop_map(|webhook| (Op::GetWebhook, Response::Webhook(webhook))),
        1 => webhooks.prop_map(|page| (Op::ListWebhooks, Response::Webhooks(page))),
        3 => card().prop_map(|card| (Op::ExtendedCard, Response::Card(card.into()))),
        1 => Just((Op::DeleteWebhook, Response::Empty {})),
    ]
    .boxed()
}
