//! Cards of every version, as untidy as they are found.

use a2a_types::{AgentCard, ApiKeyScheme, Binding, SecurityScheme, Version};
use serde_json::{Value, json};

fn read(card: Value) -> AgentCard {
    serde_json::from_str(&card.to_string()).unwrap()
}

fn endpoints(card: Value) -> Vec<(Binding, Version)> {
    read(card)
        .supported_interfaces
        .iter()
        .map(|i| (i.binding().unwrap(), i.version().unwrap()))
        .collect()
}

#[test]
fn the_version_comes_from_the_card_or_is_left_open() {
    use {Binding::*, Version::*};
    assert_eq!(endpoints(json!({"url": "u"})), [(JsonRpc, V0_3), (JsonRpc, V0_1)]);
    assert_eq!(
        endpoints(json!({"url": "u", "authentication": {"schemes": []}})),
        [(JsonRpc, V0_1), (JsonRpc, V0_3)]
    );
    assert_eq!(endpoints(json!({"url": "u", "protocol_version": "0.2.9"})), [(JsonRpc, V0_3)]);
    assert_eq!(
        endpoints(json!({"url": "u", "protocolVersion": "1.0.0"})),
        [(JsonRpc, V1_0), (JsonRpc, V0_3)]
    );
    let others = json!([{"url": "u", "transport": "HTTP_JSON"}, {"url": "g", "transport": "grpc"}]);
    let card = json!({"url": "u", "preferredTransport": "REST", "additionalInterfaces": others});
    assert_eq!(endpoints(card), [(Rest, V0_3), (Grpc, V0_3)]);
    let listed = json!([{"url": "u", "protocolBinding": "jsonrpc"}]);
    assert_eq!(
        endpoints(json!({"supportedInterfaces": listed, "protocolVersions": ["1.0"]})),
        [(JsonRpc, V1_0)]
    );
    assert_eq!(endpoints(json!({"name": "No endpoint", "url": null})), []);
}

#[test]
fn odd_values_are_read() {
    let card = read(json!({
        "version": 2, "provider": null, "default_input_modes": ["text"], "defaultOutputModes": null,
        "capabilities": {"streaming": "True", "pushNotifications": "False", "stateTransitionHistory": true},
        "supportsAuthenticatedExtendedCard": true,
        "skills": [{"name": "Route", "tags": null, "examples": ["plain", {"from": "A"}]}],
    }));
    let flags = &card.capabilities;
    assert_eq!(
        [flags.streaming, flags.push_notifications, flags.extended_agent_card],
        [true, false, true].map(Some)
    );
    assert!(flags.state_transition_history && card.accepts("text/plain") && card.version == "2");
    assert_eq!(card.skills[0].examples, ["plain", r#"{"from":"A"}"#]);
    assert!(!json!(card).to_string().contains("stateTransitionHistory"));
}

#[test]
fn no_way_of_asking_for_credentials_is_overlooked() {
    let key = SecurityScheme::ApiKey(ApiKeyScheme {
        description: None,
        location: "query".into(),
        name: "k".into(),
    });
    let older = json!({"ApiKey": {"type": "apiKey", "in": "query", "name": "k"}});
    let newer = json!({"ApiKey": {"apiKeySecurityScheme": {"location": "query", "name": "k"}}});
    for card in [
        json!({"securitySchemes": older, "security": [{"ApiKey": []}]}),
        json!({"securitySchemes": newer, "security": [{"ApiKey": []}]}),
        json!({"security_schemes": older, "securityRequirements": [{"schemes": {"ApiKey": []}}]}),
        json!({"authentication": {"schemes": ["ApiKey"], "credentials": r#"{"in": "query", "name": "k"}"#}}),
    ] {
        let card = read(card);
        assert_eq!(card.security_schemes["ApiKey"], key);
        assert!(card.security_requirements[0].schemes.contains_key("ApiKey"));
    }
    assert_eq!(
        read(json!({"authentication": {"schemes": ["public"], "credentials": null}}))
            .security_requirements,
        []
    );
}
