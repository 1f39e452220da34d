//! Finding, showing and checking cards.

use std::io::{BufRead, BufReader, Write};

use a2a_server::auth::ApiKeys;
use a2a_testbed::Script;
use a2a_types::AgentCard;
use a2a_types::jws::SigningKey;
use serde_json::json;

use crate::support::{User, as_windows_saves, has};

#[test]
fn a_card_is_found_by_host_url_or_file() {
    let (agent, user) = (User::of_testbed(), User::new(&[]));
    let url = agent.url();
    for reference in [&url["http://".len()..], url, &format!("{url}{}", AgentCard::PATH)] {
        has(&user.text(&format!("card get --validate -a {reference}")), "Name: Testbed\n");
    }
    for saved in as_windows_saves(&agent.text("card get -o json")) {
        user.save("card.json", saved);
        has(&user.text("send -a card.json hi"), "COMPLETED");
    }
    let file = format!("card get -a file://{}", user.path("card.json").display());
    has(&user.text(&file), "Signature: absent");

    user.fails("card get -a missing.json", 3, "A2ACLI_ERR_CARD_NOT_FOUND");
    user.fails(&format!("card get -a {url}/missing.json"), 3, "A2ACLI_ERR_CARD_NOT_FOUND");
    user.save("card.json", "{");
    has(&user.fails(&file, 1, "A2ACLI_ERR_CARD_INVALID"), "line 1");
}

#[test]
fn a_cards_url_need_not_end_in_json() {
    let agent = User::of_testbed();
    let card = agent.text("card get -o json");
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/card", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut socket in listener.incoming().flatten() {
            let lines = BufReader::new(&socket).lines().map(Result::unwrap);
            let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            let status = if head[0].starts_with("GET /card ") { 200 } else { 404 };
            write!(socket, "HTTP/1.1 {status} -\r\nconnection: close\r\n\r\n{card}").unwrap();
        }
    });
    has(&User::new(&["-a", &url]).text("send hi"), "COMPLETED");
}

#[test]
fn validation_lists_each_deviation_with_its_path() {
    let (mut card, user) = (User::of_testbed().json("card get"), User::new(&[]));
    card["capabilities"]["streaming"] = json!("True");
    card["skills"][0]["tags"] = json!(null);
    card["icon_url"] = json!("x");
    card["supportedInterfaces"][1]["url"] = json!("/relative");
    card["securityRequirements"] = json!([{ "schemes": { "nobody": {} } }]);
    user.save("card.json", card.to_string());
    let said = user.fails("card get -a card.json --validate", 1, "A2ACLI_ERR_CARD_INVALID");
    let mut paths: Vec<_> =
        said.lines().filter_map(|line| line.strip_prefix("  $.")?.split(':').next()).collect();
    paths.sort();
    let expected = [
        "capabilities.streaming",
        "icon_url",
        "securityRequirements[0]",
        "skills[0].tags",
        "supportedInterfaces[1].url",
    ];
    assert_eq!(paths, expected);
}

#[test]
fn a_signature_is_verified_only_by_a_named_key_that_fits() {
    let key = || SigningKey::from_pem(rcgen::KeyPair::generate().unwrap().serialize_pem()).unwrap();
    let (signer, stranger) = (key(), key());
    let keys = signer.jwks();
    let user = User::of(Script, |server, url| server.public_url(url).sign_card(signer));
    user.save("signer.json", keys.as_str());
    user.save("stranger.json", stranger.jwks().as_str());
    has(&user.text("card get --jwks signer.json"), "Signature: verified");
    has(&user.text("card get --jwks stranger.json"), "Signature: unverifiable");
    has(&user.text("card get"), "Signature: unverifiable");

    user.save("forged.json", user.text("card get -o json").replace("Testbed", "Forged"));
    has(&user.text("card get -a forged.json --jwks signer.json"), "Signature: unverifiable");
}

#[test]
fn the_extended_card_needs_credentials() {
    let user = User::of(Script, |server, _| {
        let extend = |card, _: &_| AgentCard { name: "Inside".into(), ..card };
        server.auth(ApiKeys::header("X-Key").key("s3cret", "ada")).extended_card(extend)
    });
    has(&user.text("card get --extended --api-key s3cret"), "Name: Inside");
    user.fails("card get --extended", 4, "A2ACLI_ERR_CREDENTIALS_MISSING");
}
