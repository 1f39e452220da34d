//! Finds every way in which a card's JSON deviates from the specification.

use std::collections::HashSet;

use serde_json::{Map, Value};

use super::schema::{CARD_0_1, CARD_0_3, CARD_1_0, Shape};

/// Each deviation, after its path. The card is held to the version that its fields suggest.
pub(super) fn deviations(card: &Value) -> Vec<String> {
    let has = |keys: &[&str]| keys.iter().any(|key| card.get(key).is_some());
    let since_0_2 = ["protocolVersion", "preferredTransport", "securitySchemes", "iconUrl"];
    let schema = match () {
        () if has(&["supportedInterfaces"]) || !has(&["url"]) => &CARD_1_0,
        () if has(&since_0_2) || has(&["supportsAuthenticatedExtendedCard"]) => &CARD_0_3,
        () => &CARD_0_1,
    };
    let mut found = Found::default();
    found.check(card, schema, "$");
    found.check_references(card, "$", card);
    let mut ids = HashSet::new();
    for (i, skill) in items(&card["skills"]) {
        if skill["id"].as_str().is_some_and(|id| !ids.insert(id)) {
            found.add(&format!("$.skills[{i}].id"), "is used twice");
        }
        found.check_references(skill, &format!("$.skills[{i}]"), card);
    }
    found.0
}

fn items(list: &Value) -> impl Iterator<Item = (usize, &Value)> {
    list.as_array().into_iter().flatten().enumerate()
}

#[derive(Default)]
struct Found(Vec<String>);

impl Found {
    fn add(&mut self, path: &str, problem: &str) {
        self.0.push(format!("{path}: {problem}"));
    }

    fn check(&mut self, value: &Value, shape: &Shape, path: &str) {
        match (shape, value) {
            (Shape::Filled(_), Value::Array(list)) if list.is_empty() => {
                self.add(path, "must not be empty")
            }
            (Shape::List(item) | Shape::Filled(item), Value::Array(_)) => {
                items(value).for_each(|(i, value)| self.check(value, item, &format!("{path}[{i}]")))
            }
            (Shape::Map(item), Value::Object(map)) => map
                .iter()
                .for_each(|(key, value)| self.check(value, item, &format!("{path}.{key}"))),
            (Shape::Record(groups), Value::Object(map)) => self.check_fields(map, groups, path),
            // Other keys are the older form, in a card that serves both.
            (Shape::Union(fields), Value::Object(map)) => {
                let present: Vec<_> = fields.iter().filter(|f| map.contains_key(f.0)).collect();
                match present[..] {
                    [(key, shape)] => self.check(&map[*key], shape, &format!("{path}.{key}")),
                    _ => self.add(path, &format!("must have exactly one of {}", names(fields))),
                }
            }
            (Shape::Tagged(kinds), Value::Object(map)) => {
                match kinds.iter().find(|(kind, _)| value["type"] == *kind) {
                    Some((_, fields)) => {
                        self.check_fields(map, &[fields, &[("type", Shape::Any)]], path)
                    }
                    None => self.add(path, &format!("must have a type among {}", names(kinds))),
                }
            }
            _ => {
                if let Some(expected) = mismatch(value, shape) {
                    let found = value.to_string();
                    let found = &found[..found.floor_char_boundary(60)];
                    self.add(path, &format!("must be {expected}, not {found}"));
                }
            }
        }
    }

    fn check_fields(&mut self, map: &Map<String, Value>, groups: &[&[(&str, Shape)]], path: &str) {
        let mut known = HashSet::new();
        for (name, shape) in groups.iter().copied().flatten() {
            let (key, required) = (name.trim_end_matches('!'), name.ends_with('!'));
            let path = format!("{path}.{key}");
            match map.get(key) {
                // An earlier group has overridden it.
                _ if !known.insert(key) => {}
                None | Some(Value::Null) if required => self.add(&path, "is required"),
                None | Some(Value::Null) => {}
                Some(value) if required && value == "" => self.add(&path, "must not be empty"),
                Some(value) => self.check(value, shape, &path),
            }
        }
        for key in map.keys().filter(|key| !known.contains(key.as_str())) {
            self.add(&format!("{path}.{key}"), "is not a field in this version of the protocol");
        }
    }

    /// Each requirement of a card or a skill must name schemes that the card describes.
    fn check_references(&mut self, owner: &Value, path: &str, card: &Value) {
        for (field, inner) in [("security", ""), ("securityRequirements", "/schemes")] {
            for (i, requirement) in items(&owner[field]) {
                let schemes = requirement.pointer(inner).and_then(Value::as_object);
                for name in schemes.into_iter().flat_map(Map::keys) {
                    if card["securitySchemes"].get(name).is_none() {
                        let problem = format!("names {name:?}, which is not in securitySchemes");
                        self.add(&format!("{path}.{field}[{i}]"), &problem);
                    }
                }
            }
        }
    }
}

fn names<T>(fields: &[(&str, T)]) -> String {
    fields.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", ")
}

/// What was expected, if a value that holds no others does not fit.
fn mismatch(value: &Value, shape: &Shape) -> Option<String> {
    let text = value.as_str().unwrap_or_default();
    let is_url = |text: &str| {
        url::Url::parse(text).is_ok_and(|url| !matches!(url.host_str(), Some("0.0.0.0" | "[::]")))
    };
    let has_port = || text.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok());
    let (fits, expected) = match shape {
        Shape::Any => return None,
        Shape::Text => (value.is_string(), "a string"),
        Shape::Flag => (value.is_boolean(), "true or false"),
        Shape::Url => (is_url(text), "an absolute URL"),
        Shape::Endpoint => (
            is_url(text) || has_port() && is_url(&format!("grpc://{text}")) && !text.contains('/'),
            "an absolute URL that a caller can reach",
        ),
        Shape::MediaType => (text.contains('/'), "a media type such as text/plain"),
        Shape::Binding => (
            ["JSONRPC", "HTTP+JSON", "GRPC"].contains(&text) || is_url(text),
            "JSONRPC, HTTP+JSON, GRPC or a URI",
        ),
        Shape::Version => (text.parse::<a2a_types::Version>().is_ok(), "a version such as \"1.0\""),
        Shape::OneOf(words) => {
            return (!words.contains(&text)).then(|| format!("one of {}", words.join(", ")));
        }
        Shape::List(_) | Shape::Filled(_) => (false, "an array"),
        Shape::Map(_) | Shape::Record(_) | Shape::Union(_) | Shape::Tagged(_) => {
            (false, "an object")
        }
    };
    (!fits).then(|| expected.into())
}
