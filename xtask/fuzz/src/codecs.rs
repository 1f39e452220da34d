//! The parsers without I/O. Whatever one takes must be written in a form that is read again.

use a2a_jsonrpc::{Request, decode_response, encode_request};
use a2a_types::dialect::Dialect;
use a2a_types::jws::KeySet;
use a2a_types::rest::{self, Route};
use a2a_types::{AgentCard, Op, Response, Version, read_json};

const VERSIONS: [Version; 3] = [Version::V0_1, Version::V0_3, Version::V1_0];
const DIALECTS: [Dialect; 5] = [
    Dialect::V0_1,
    Dialect::V0_3,
    Dialect::Rest0_3 { twice: false },
    Dialect::Rest0_3 { twice: true },
    Dialect::V1_0,
];

/// As one line of JSON, since a line break would end a server-sent event.
fn line(value: &impl serde::Serialize) -> String {
    let json = serde_json::to_string(value).expect("it encodes");
    assert!(!json.contains(['\n', '\r']), "{json}");
    json
}

pub(crate) fn envelope(input: &[u8]) {
    for declared in VERSIONS.map(Some).into_iter().chain([None]) {
        match Request::decode(input, declared) {
            Ok(request) if request.version == Version::V1_0 => {
                let body = encode_request(&request.id, request.version, &request.operation)
                    .expect("1.0 says everything");
                assert_eq!(Request::decode(&body, declared), Ok(request));
            }
            Ok(_) => {}
            Err(refusal) => {
                let mut body = Vec::new();
                a2a_jsonrpc::encode_error(&mut body, &refusal.id, Version::V1_0, &refusal.error);
                let read =
                    decode_response(str::from_utf8(&body).expect("UTF-8"), Op::Get, Version::V1_0);
                assert_eq!(
                    read.expect("a response").expect_err("an error").kind(),
                    refusal.error.kind()
                );
            }
        }
    }
    let Ok(text) = str::from_utf8(input) else { return };
    for (version, op) in
        VERSIONS.into_iter().flat_map(|version| [Op::Send, Op::Get].map(|op| (version, op)))
    {
        drop(decode_response(text, op, version));
    }
}

pub(crate) fn dialects(input: &[u8]) {
    let Ok(text) = str::from_utf8(input) else { return };
    if serde_json::from_str::<serde::de::IgnoredAny>(text).is_err() {
        return;
    }
    for (dialect, &op) in
        DIALECTS.into_iter().flat_map(|dialect| Op::ALL.iter().map(move |op| (dialect, op)))
    {
        if let Ok(operation) = read_json(text, dialect.request_reader(op)) {
            for other in DIALECTS.into_iter().filter(|other| other.check(&operation).is_ok()) {
                let json = line(&other.request(&operation));
                if other == Dialect::V1_0 {
                    read_json(&json, other.request_reader(op)).expect(&json);
                }
            }
        }
        if let Ok(response) = read_json(text, dialect.response_reader(op)) {
            DIALECTS.iter().for_each(|other| drop(line(&other.response(&response))));
            let json = line(&response);
            let again = read_json(&json, Dialect::V1_0.response_reader(op)).expect(&json);
            if dialect == Dialect::V1_0 && !matches!(response, Response::Card(_)) {
                assert_eq!(again, response);
            }
        }
    }
}

pub(crate) fn cards(input: &[u8]) {
    const KEYS: &str = r#"{"keys":[{"kty":"OKP","crv":"Ed25519","x":"AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"}]}"#;
    let Ok(text) = str::from_utf8(input) else { return };
    let keys =
        KeySet::from_jwks(text).or_else(|_| KeySet::from_jwks(KEYS)).expect("these keys are valid");
    drop((keys.verify_card(text), keys.verify_jwt(text)));
    let Ok(card) = serde_json::from_str::<AgentCard>(text) else { return };
    drop((card.validate(), card.accepts(&card.name)));
    for json in [line(&card), card.for_every_version().to_string()] {
        let again: AgentCard = serde_json::from_str(&json).expect(&json);
        assert_eq!((&again.name, &again.skills.len()), (&card.name, &card.skills.len()));
    }
    let credentials =
        a2a_client::Credentials::new().api_key("key").bearer("token").basic("name", "password");
    drop(a2a_client::Client::builder().credentials(credentials).from_card(card));
}

/// `METHOD path?query`, and then the body.
pub(crate) fn rest(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    drop(rest::decode_error(400, &text));
    let (head, body) = text.split_once('\n').unwrap_or((&text, ""));
    let (method, target) = head.split_once(' ').unwrap_or(("GET", head));
    let decode = |method: &str, target: &str, body: &[u8], declared| {
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        Route::find(method, path, declared)?.decode(query, body).ok()
    };
    drop(decode(method, target, body.as_bytes(), None));
    let Some(operation) = decode(method, target, body.as_bytes(), Some(Version::V1_0)) else {
        return;
    };
    if let Ok(request) = rest::encode_request(Dialect::V1_0, &operation) {
        request.target.parse::<http::Uri>().expect("a URI");
        assert_eq!(
            decode(request.method, &request.target, &request.body, Some(Version::V1_0)),
            Some(operation)
        );
    }
}
