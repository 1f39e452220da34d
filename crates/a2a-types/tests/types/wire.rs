//! All that ProtoJSON allows is read, and only its canonical form is written.

use std::marker::PhantomData;

use a2a_types::*;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

fn read<T: DeserializeOwned>(given: &Value) -> Result<T, Error> {
    read_json(&given.to_string(), PhantomData)
}

#[track_caller]
fn rewrites<T: Serialize + DeserializeOwned>(given: Value, canonical: Value) {
    assert_eq!(serde_json::to_value(read::<T>(&given).unwrap()).unwrap(), canonical, "{given}");
}

#[track_caller]
fn keeps<T: Serialize + DeserializeOwned>(canonical: Value) {
    rewrites::<T>(canonical.clone(), canonical);
}

#[test]
fn every_field_of_a_task_and_its_events_has_its_protocol_name() {
    let parts = json!([
        {"text": "hi", "metadata": {"k": 1}},
        {"raw": "+/8=", "filename": "a.bin", "mediaType": "image/png"},
        {"url": "https://example.com/a"},
        {"data": [1, null]},
    ]);
    let message = json!({"messageId": "m", "contextId": "c", "taskId": "t", "role": "ROLE_AGENT",
        "parts": parts, "metadata": {"k": 1}, "extensions": ["urn:a"], "referenceTaskIds": ["r"]});
    let status = json!({"state": "TASK_STATE_AUTH_REQUIRED", "message": message,
        "timestamp": "2026-02-03T04:05:06.007Z"});
    let artifact = json!({"artifactId": "a", "name": "n", "description": "d", "parts": parts,
        "metadata": {"k": 1}, "extensions": ["urn:a"]});
    keeps::<Event>(json!({"message": message}));
    keeps::<Event>(json!({"task": {"id": "t", "contextId": "c", "status": status,
        "artifacts": [artifact], "history": [message], "metadata": {"k": 1}}}));
    keeps::<Event>(json!({"statusUpdate":
        {"taskId": "t", "contextId": "c", "status": status, "metadata": {"k": 1}}}));
    keeps::<Event>(json!({"artifactUpdate": {"taskId": "t", "contextId": "c",
        "artifact": artifact, "append": true, "lastChunk": true, "metadata": {"k": 1}}}));
}

#[test]
fn every_field_of_a_request_has_its_protocol_name() {
    let webhook = json!({"tenant": "x", "id": "w", "taskId": "t", "url": "u", "token": "s",
        "authentication": {"scheme": "Bearer", "credentials": "s"}});
    keeps::<SendMessageRequest>(json!({"tenant": "x", "metadata": {"k": 1},
        "message": {"messageId": "m", "role": "ROLE_USER", "parts": [{"text": ""}]},
        "configuration": {"acceptedOutputModes": ["a/b"], "taskPushNotificationConfig": webhook,
            "historyLength": 0, "returnImmediately": true}}));
    keeps::<ListTasksRequest>(json!({"tenant": "x", "contextId": "c", "pageSize": 1,
        "status": "TASK_STATE_WORKING", "pageToken": "p", "historyLength": 0,
        "statusTimestampAfter": "2026-02-03T04:05:06.000Z", "includeArtifacts": true}));
    keeps::<ListWebhooksRequest>(json!({"taskId": "t", "pageSize": 1, "pageToken": "p"}));
    keeps::<ListWebhooksResponse>(json!({"configs": [webhook], "nextPageToken": "p"}));
}

#[test]
fn every_field_of_a_card_has_its_protocol_name() {
    let needs = json!([{"schemes": {"key": {}, "oauth": {"list": ["read"]}}}, {}]);
    keeps::<AgentCard>(json!({
        "name": "n", "description": "", "version": "1", "documentationUrl": "u", "iconUrl": "u",
        "supportedInterfaces":
            [{"url": "u", "protocolBinding": "JSONRPC", "tenant": "x", "protocolVersion": "1.0"}],
        "provider": {"url": "u", "organization": "o"},
        "capabilities": {"streaming": false, "pushNotifications": true, "extendedAgentCard": false,
            "extensions": [{"uri": "u", "description": "d", "required": true, "params": {"k": 1}}]},
        "securitySchemes": {"tls": {"mtlsSecurityScheme": {}}}, "securityRequirements": needs,
        "defaultInputModes": ["a/b"], "defaultOutputModes": [],
        "skills": [{"id": "i", "name": "n", "description": "d", "tags": ["t"], "examples": ["e"],
            "inputModes": ["a/b"], "outputModes": ["c/d"], "securityRequirements": needs}],
        "signatures": [{"protected": "p", "signature": "s", "header": {"kid": "1"}}],
    }));
}

#[test]
fn all_five_security_schemes_and_flows_are_understood() {
    let scopes = json!({"read": "Reads"});
    let flows = [
        json!({"authorizationCode": {"authorizationUrl": "a", "tokenUrl": "t", "refreshUrl": "r",
            "scopes": scopes, "pkceRequired": true}}),
        json!({"clientCredentials": {"tokenUrl": "t", "scopes": {}}}),
        json!({"implicit": {"authorizationUrl": "a", "scopes": scopes}}),
        json!({"password": {"tokenUrl": "t", "scopes": scopes}}),
        json!({"deviceCode": {"deviceAuthorizationUrl": "d", "tokenUrl": "t", "scopes": scopes}}),
    ];
    let oauth =
        flows.map(|f| json!({"oauth2SecurityScheme": {"flows": f, "oauth2MetadataUrl": "m"}}));
    let others = [
        json!({"apiKeySecurityScheme": {"description": "d", "location": "cookie", "name": "k"}}),
        json!({"httpAuthSecurityScheme": {"scheme": "Bearer", "bearerFormat": "JWT"}}),
        json!({"openIdConnectSecurityScheme": {"openIdConnectUrl": "u"}}),
        json!({"mtlsSecurityScheme": {"description": "d"}}),
    ];
    for scheme in oauth.into_iter().chain(others) {
        assert!(!matches!(read(&scheme).unwrap(), SecurityScheme::Unknown(_)), "{scheme}");
        keeps::<SecurityScheme>(scheme);
    }
    keeps::<SecurityScheme>(json!({"futureSecurityScheme": {"level": 3}}));
}

#[test]
fn the_protobuf_names_of_fields_are_read() {
    rewrites::<SendMessageRequest>(
        json!({"message": {"message_id": "m", "role": 1, "reference_task_ids": ["r"],
                "parts": [{"url": "u", "media_type": "a/b"}]},
            "configuration": {"task_push_notification_config": {"url": "u", "task_id": "t"},
                "return_immediately": true}}),
        json!({"message": {"messageId": "m", "role": "ROLE_USER", "referenceTaskIds": ["r"],
                "parts": [{"url": "u", "mediaType": "a/b"}]},
            "configuration": {"taskPushNotificationConfig": {"url": "u", "taskId": "t"},
                "returnImmediately": true}}),
    );
    rewrites::<SecurityScheme>(
        json!({"open_id_connect_security_scheme": {"open_id_connect_url": "u"}}),
        json!({"openIdConnectSecurityScheme": {"openIdConnectUrl": "u"}}),
    );
}

#[test]
fn nulls_defaults_and_unknown_fields_are_not_written_back() {
    rewrites::<Event>(
        json!({"task": null, "kind": "x", "artifact_update": {"taskId": "t", "contextId": "c",
            "append": false, "lastChunk": null, "metadata": {}, "final": {"deep": [true]},
            "artifact": {"artifactId": "a", "name": "", "description": null, "extensions": [],
                "metadata": null, "parts": [{"text": "x", "raw": null, "data": null, "filename": ""}]}}}),
        json!({"artifactUpdate": {"taskId": "t", "contextId": "c",
            "artifact": {"artifactId": "a", "parts": [{"text": "x"}]}}}),
    );
    rewrites::<ListTasksRequest>(
        json!({"status": "TASK_STATE_UNSPECIFIED", "pageSize": null, "statusTimestampAfter": null}),
        json!({}),
    );
}

#[test]
fn an_empty_page_still_has_its_required_fields() {
    let page = json!({"tasks": [], "nextPageToken": "", "pageSize": 0, "totalSize": 0});
    rewrites::<ListTasksResponse>(json!({}), page);
}

#[test]
fn a_state_is_read_by_name_or_by_number() {
    let names = "UNSPECIFIED SUBMITTED WORKING COMPLETED FAILED CANCELED INPUT_REQUIRED REJECTED \
                 AUTH_REQUIRED";
    for (number, name) in names.split(' ').enumerate() {
        let name = json!(format!("TASK_STATE_{name}"));
        rewrites::<TaskState>(json!(number), name.clone());
        keeps::<TaskState>(name);
    }
}

#[test]
fn an_integer_is_read_in_any_whole_spelling_and_no_other() {
    let request = |length: &Value| json!({"id": "t", "historyLength": length});
    for length in [json!("100"), json!(100.0), json!("1e2")] {
        rewrites::<GetTaskRequest>(request(&length), request(&json!(100)));
    }
    for length in [json!(1.5), json!("x"), json!("NaN"), json!(true), json!(1_u64 << 31)] {
        let error = read::<GetTaskRequest>(&request(&length)).unwrap_err();
        assert_eq!(error.field(), Some("historyLength"), "{length}");
    }
}

#[test]
fn bytes_are_read_in_either_alphabet_with_or_without_padding() {
    for raw in ["+/8=", "+/8", "-_8=", "-_8", "+/\r\n8="] {
        rewrites::<Part>(json!({"raw": raw}), json!({"raw": "+/8="}));
    }
    assert_eq!(read::<Part>(&json!({"raw": "*"})).unwrap_err().field(), Some("raw"));
}

#[test]
fn a_oneof_holds_exactly_one_member_even_if_that_is_empty() {
    for part in [json!({"text": ""}), json!({"raw": ""}), json!({"data": null})] {
        keeps::<Part>(part);
    }
    for part in [json!({}), json!({"text": null}), json!({"text": "a", "url": "b"})] {
        assert!(read::<Part>(&part).is_err(), "{part}");
    }
    assert!(read::<Event>(&json!({})).is_err());
    assert!(read::<Event>(&json!({"task": {}, "message": {}})).is_err());
}

#[test]
fn a_timestamp_is_read_in_any_zone_and_written_in_utc() {
    for (given, written) in [
        ("2026-02-03T04:05:06Z", "2026-02-03T04:05:06.000Z"),
        ("2026-01-01T00:30:00.5+01:00", "2025-12-31T23:30:00.500Z"),
        ("2026-02-03T04:05:06.1234", "2026-02-03T04:05:06.123400Z"),
        ("9999-12-31T23:59:59.999999999Z", "9999-12-31T23:59:59.999999999Z"),
    ] {
        rewrites::<Timestamp>(json!(given), json!(written));
    }
    let outside = ["9999-12-31T23:59:59-01:00", "0001-01-01T00:00:00+01:00"];
    for wrong in ["", "2026-02-03", "2026-02-30T00:00:00Z"].into_iter().chain(outside) {
        assert_eq!(Timestamp::parse(wrong), None, "{wrong}");
    }
}

#[test]
fn a_webhooks_secrets_stay_out_of_debug_output() {
    let webhook = json!({"url": "u", "token": "hush", "authentication": {"credentials": "hush"}});
    assert!(!format!("{:?}", read::<Webhook>(&webhook).unwrap()).contains("hush"));
}

/// A signature covers the canonical form, in which presence counts.
#[test]
fn an_optional_url_that_a_card_sets_to_empty_is_kept() {
    let card = read::<AgentCard>(&json!({"documentationUrl": "", "iconUrl": ""})).unwrap();
    let written = json!(card);
    assert_eq!([&written["documentationUrl"], &written["iconUrl"]], ["", ""]);
}

#[test]
fn of_a_key_that_is_given_twice_only_the_last_value_counts() {
    let status = r#""status":{"state":"working","message":{"parts":[{"text":"old"}]}}"#;
    for (last, expected) in
        [(r#"{"state":"failed"}"#, TaskState::Failed), ("null", TaskState::Unspecified)]
    {
        let task: Task = serde_json::from_str(&format!(r#"{{{status},"status":{last}}}"#)).unwrap();
        assert_eq!(task.status, expected.into());
    }
}

#[test]
fn null_is_unset_inside_a_type_that_serde_buffers_too() {
    #[derive(serde::Deserialize)]
    struct Outer {
        #[serde(flatten)]
        event: Event,
    }
    let given = json!({"message": null, "task": {"id": "t", "status": null, "history": null}});
    let Outer { event } = read(&given).unwrap();
    assert_eq!(event, Event::Task(Task { id: "t".into(), ..Task::default() }));
}
