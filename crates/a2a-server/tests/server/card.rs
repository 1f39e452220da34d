//! The public card: its content, caching and URLs.

use a2a_server::Server;
use a2a_server::types::{AgentCard, AgentSkill, SecurityRequirement};
use axum::Router;

use crate::support::*;

fn url(card: &Answer) -> &str {
    card.json["supportedInterfaces"][0]["url"].as_str().unwrap()
}

fn public(url: &str) -> Server {
    builder(card()).public_url(url).build().unwrap()
}

#[tokio::test]
async fn a_name_and_a_description_make_a_valid_card() {
    let answer = call(&server(), get_card("")).await;
    assert_eq!(answer.header("content-type"), "application/json");
    serde_json::from_str::<AgentCard>(&answer.text).unwrap().validate().unwrap();
    let preferred = &answer.json["supportedInterfaces"][0];
    assert_eq!(preferred["protocolBinding"], "JSONRPC");
    assert_eq!(preferred["protocolVersion"], "1.0");
    assert_eq!(answer.json["capabilities"]["streaming"], true);
}

#[test]
fn an_unusable_card_or_public_url_is_refused_by_its_field() {
    let skill = || AgentSkill::new("a", "A");
    let security_requirements = vec![SecurityRequirement::new("undeclared")];
    for (card, field) in [
        (AgentCard::new(" ", "Nameless"), "name"),
        (AgentCard::new("Terse", ""), "description"),
        (card().input_modes([""; 0]), "defaultInputModes"),
        (card().skill(skill().tags([""; 0])), "skills[0].tags"),
        (card().skill(skill()).skill(skill()), "skills[1].id"),
        (AgentCard { security_requirements, ..card() }, "securityRequirements[0]"),
    ] {
        assert_eq!(builder(card).build().unwrap_err().field(), Some(field));
    }
    for url in ["agent.test", "/a", "http://0.0.0.0:80", "http://[::]", "https://u:p@agent.test"] {
        let built = builder(card()).public_url(url).build();
        assert_eq!(built.unwrap_err().field(), Some("public_url"), "{url}");
    }
}

#[tokio::test]
async fn only_a_card_with_a_public_url_may_be_in_shared_caches() {
    for (server, caching) in [
        (public("https://agent.test"), "public, max-age=300"),
        (server(), "private, max-age=300"),
        (builder(card()).behind_proxy().build().unwrap(), "private, max-age=300"),
    ] {
        assert_eq!(call(&server, get_card("")).await.header("cache-control"), caching);
    }
}

#[tokio::test]
async fn an_unchanged_card_is_not_sent_again() {
    let server = server();
    let first = call(&server, get_card("")).await;
    let (tag, date) = (first.header("etag"), first.header("last-modified"));
    let list = format!("\"other\", W/{tag}");
    for (name, value) in
        [("if-none-match", tag), ("if-none-match", &list), ("if-modified-since", date)]
    {
        let again = call(&server, get_card("").with(name, value)).await;
        assert_eq!((again.status, &*again.text, again.header("etag")), (304, "", tag));
        assert_eq!(again.header("cache-control"), first.header("cache-control"));
    }
    let moved = get_card("").with("host", "moved.test").with("if-none-match", tag);
    assert_eq!(call(&server, moved.with("if-modified-since", date)).await.status, 200);
}

#[tokio::test]
async fn a_nested_servers_card_names_a_url_that_works() {
    let inner = Router::new().nest_service("/echo", server());
    let app = Router::new().nest("/agents", inner);
    let card = call(&app, get_card("/agents/echo")).await;
    assert_eq!(url(&card), "http://agent.test:8080/agents/echo/");
    for url in [url(&card), "/agents/echo"] {
        assert_eq!(call(&app, send("hi").at(url)).await.reply(), "hi");
    }
}

#[tokio::test]
async fn a_public_url_works_whether_or_not_the_proxy_cuts_its_prefix() {
    let server = public("https://outside.test/a/b/");
    for prefix in ["", "/a/b"] {
        assert_eq!(url(&call(&server, get_card(prefix)).await), "https://outside.test/a/b/");
        assert_eq!(call(&server, send("hi").at(&format!("{prefix}/"))).await.reply(), "hi");
    }
}

#[tokio::test]
async fn forwarded_headers_count_only_behind_a_declared_proxy() {
    let proxied = builder(card()).behind_proxy().build().unwrap();
    let standard = [("forwarded", "for=_a;Host=\"outside.test\";proto=https, host=hop.test")];
    let older = [("x-forwarded-host", "outside.test, hop.test"), ("x-forwarded-proto", "https")];
    for headers in [&standard[..], &older] {
        let request = || {
            let request = get_card("").with("x-forwarded-prefix", "/team/");
            headers.iter().fold(request, |request, (name, value)| request.with(name, value))
        };
        assert_eq!(url(&call(&proxied, request()).await), "https://outside.test/team/");
        assert_eq!(url(&call(&server(), request()).await), "http://agent.test:8080/");
    }
}

#[tokio::test]
async fn a_card_never_names_the_unspecified_address() {
    for (host, expected) in [("0.0.0.0:81", "http://127.0.0.1:81/"), ("[::]", "http://[::1]/")] {
        assert_eq!(url(&call(&server(), get_card("").with("host", host)).await), expected);
    }
}

#[tokio::test]
async fn a_host_that_is_more_than_a_host_gets_no_card() {
    for host in ["a.test/path", "user@a.test", "a b"] {
        assert_eq!(call(&server(), get_card("").with("host", host)).await.status, 400, "{host}");
    }
}
