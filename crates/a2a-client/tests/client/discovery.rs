//! Finding a card, and caching it.

use a2a_client::Error;

use crate::mock::*;

#[tokio::test]
async fn the_card_is_looked_for_below_the_address_with_its_query() {
    for (address, expected) in [
        ("https://agent.test/a/b", "https://agent.test/a/b/.well-known/agent-card.json"),
        ("https://agent.test/a/b/?x=1", "https://agent.test/a/b/.well-known/agent-card.json?x=1"),
        ("https://agent.test/card.json?x=1", "https://agent.test/card.json?x=1"),
        ("agent.test", "https://agent.test/.well-known/agent-card.json"),
        ("localhost:3000", "http://localhost:3000/.well-known/agent-card.json"),
    ] {
        let mock = Mock::new([serve_card(HOME)]);
        mock.builder().discover(address).await.unwrap();
        assert_eq!(mock.seen()[0].url, expected);
    }
}

#[tokio::test]
async fn the_older_name_is_tried_next() {
    let mock = Mock::new([status(404), serve_card(HOME)]);
    mock.builder().connect("https://agent.test/a").await.unwrap();
    assert_eq!(mock.seen()[1].url, "https://agent.test/a/.well-known/agent.json");
}

#[tokio::test]
async fn the_card_at_the_root_counts_only_if_it_lists_the_address() {
    for (listed, found) in [("/a", true), ("/other", false)] {
        let mock = Mock::new([status(404), status(404), serve_card(listed)]);
        assert_eq!(mock.builder().connect("https://agent.test/a").await.is_ok(), found);
    }
}

#[tokio::test]
async fn a_relative_or_unspecified_endpoint_is_resolved_against_the_agent() {
    for (listed, expected) in [
        ("rpc?x=1", "https://agent.test/a/b/rpc?x=1"),
        ("/rpc", "https://agent.test/rpc"),
        ("https://0.0.0.0:8443/rpc", "https://agent.test:8443/rpc"),
    ] {
        let builder = Mock::new([serve_card(listed)]).builder();
        assert_eq!(
            builder.connect("https://agent.test/a/b").await.unwrap().interface().url,
            expected
        );
    }
}

#[tokio::test]
async fn an_unusable_card_is_an_error_that_names_the_field() {
    for (card, field) in [
        ("{}", "name"),
        (r#"{"name": "Nowhere"}"#, "supportedInterfaces"),
        (r#"{"name": "Odd", "skills": [{"name": []}]}"#, "skills[0].name"),
    ] {
        let error = Mock::new([plain(card)]).builder().connect(HOME).await.unwrap_err();
        assert!(
            matches!(&error, Error::Discovery { reason, .. } if reason.starts_with(field)),
            "{error}"
        );
    }
}

#[tokio::test]
async fn a_card_may_be_one_mebibyte() {
    let card = r#"{"name": "Big"}"#;
    let discover = async |bytes: usize| {
        let padded = card.to_owned() + &" ".repeat(bytes - card.len());
        Mock::new([plain(padded)]).builder().discover(HOME).await
    };
    assert!(discover(1 << 20).await.is_ok());
    assert!(matches!(discover((1 << 20) + 1).await, Err(Error::TooLarge(_))));
}

#[tokio::test]
async fn a_card_is_fetched_again_only_if_its_headers_say_so() {
    for (caching, fetches) in [("private, max-age=300", 1), ("max-age=0", 2), ("no-store", 2)] {
        let mock = Mock::new((0..2).map(|_| serve_card(HOME).with("cache-control", caching)));
        let builder = mock.builder();
        builder.connect(HOME).await.unwrap();
        builder.clone().connect(HOME).await.unwrap();
        assert_eq!(mock.seen().len(), fetches, "{caching}");
    }
}

#[tokio::test]
async fn a_stale_card_is_revalidated_and_replaced_when_it_changes() {
    let stale = |url, tag| serve_card(url).with("cache-control", "max-age=0").with("etag", tag);
    let fresh = status(304).with("etag", "\"2\"").with("cache-control", "max-age=300");
    let mock = Mock::new([stale("/old", "\"1\""), stale("/new", "\"2\""), fresh]);
    let builder = mock.builder();
    for path in ["/old", "/new", "/new", "/new"] {
        assert_eq!(builder.connect(HOME).await.unwrap().interface().url, format!("{HOME}{path}"));
    }
    let [_, second, third] = &mock.seen()[..] else { panic!("{:?}", mock.seen()) };
    assert_eq!(second.headers["if-none-match"], "\"1\"");
    assert_eq!(third.headers["if-none-match"], "\"2\"");
}

#[tokio::test]
async fn a_card_is_not_shared_between_credentials() {
    let mock = Mock::new((0..2).map(|_| serve_card(HOME).with("cache-control", "max-age=300")));
    let builder = mock.builder();
    for key in ["ada", "grace"] {
        builder.clone().header("x-key", key).discover(HOME).await.unwrap();
    }
    assert_eq!(mock.seen().len(), 2);
}

#[tokio::test]
async fn a_loop_of_redirects_ends() {
    let mock = Mock::new((0..100).map(|_| status(302).with("location", "/again")));
    assert!(mock.builder().discover(HOME).await.is_err());
    assert!(mock.seen().len() <= 20);
}
