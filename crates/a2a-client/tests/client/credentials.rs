//! Credentials go only to the origin that the user named, and never show.

use a2a_client::{Bearer, Call, Client, ClientBuilder, Error, Next, interceptor_fn};

use crate::mock::*;

const SECRET: &str = "hush-hush";

/// A builder for each way to give a credential that the client can see.
fn builders() -> [ClientBuilder; 3] {
    let in_query = interceptor_fn(async |mut call: Call, next: Next| {
        call.query.push(("key".into(), SECRET.into()));
        next.run(call).await
    });
    [
        Client::builder().header("x-key", SECRET),
        Client::builder().interceptor(Bearer::new(SECRET)),
        Client::builder().interceptor(in_query),
    ]
}

/// A builder whose HTTP stack adds the credential.
fn with_default_header() -> ClientBuilder {
    let header = (http::header::AUTHORIZATION, http::HeaderValue::from_static(SECRET));
    Client::builder()
        .configure_http(move |http| http.default_headers([header.clone()].into_iter().collect()))
}

fn heard_the_secret(mock: &Mock) -> bool {
    mock.seen().iter().any(|seen| {
        seen.url.contains(SECRET)
            || seen.headers.values().any(|value| value.to_str().unwrap().contains(SECRET))
    })
}

#[tokio::test]
async fn a_card_that_names_another_origin_gets_it_no_credential_until_that_is_trusted() {
    for builder in builders().into_iter().chain([with_default_header()]) {
        let second = Mock::new([sent(message("hi"))]);
        let elsewhere = second.listen().await;
        let home = Mock::new([serve_card(&elsewhere), serve_card(&elsewhere)]).listen().await;

        let error = builder.connect(&home).await.unwrap().send("go").await.unwrap_err();
        assert!(matches!(&error, Error::Config(text) if text.contains("trust_origin")), "{error}");
        assert!(second.seen().is_empty());

        builder.trust_origin(elsewhere).connect(&home).await.unwrap().send("go").await.unwrap();
        assert!(heard_the_secret(&second));
    }
}

#[tokio::test]
async fn a_call_without_credentials_may_go_to_another_origin() {
    let elsewhere = Mock::new([sent(message("hi"))]).listen().await;
    let home = Mock::new([serve_card(&elsewhere)]).listen().await;
    assert_eq!(Client::connect(home).await.unwrap().send("go").await.unwrap().text(), "hi");
}

#[tokio::test]
async fn a_call_that_is_redirected_to_another_origin_loses_its_credentials() {
    for builder in builders() {
        let second = Mock::new([sent(message("hi"))]);
        let first = Mock::new([status(307).with("location", &second.listen().await)]);
        let client = builder.from_card(card(&first.listen().await)).unwrap();
        assert_eq!(client.send("go").await.unwrap().text(), "hi");
        assert!(heard_the_secret(&first) && !heard_the_secret(&second));
    }
}

#[tokio::test]
async fn a_redirected_card_does_not_make_its_new_origin_trusted() {
    let second = Mock::new([serve_card("/rpc"), sent(message("hi"))]);
    let home = Mock::new([status(302).with("location", &second.listen().await)]).listen().await;
    let client = Client::builder().header("x-key", SECRET).connect(home).await.unwrap();
    assert!(matches!(client.send("go").await, Err(Error::Config(_))));
    assert!(!heard_the_secret(&second));
}

#[tokio::test]
async fn a_redirect_keeps_credentials_only_on_the_same_scheme_host_and_port() {
    for (location, kept) in [
        ("/moved", true),
        ("http://agent.test/", false),
        ("https://agent.test:8443/", false),
        ("https://sub.agent.test/", false),
    ] {
        let mock = Mock::new([status(308).with("location", location), sent(message("hi"))]);
        let client = mock.builder().interceptor(Bearer::new(SECRET)).from_card(card(HOME));
        assert_eq!(client.unwrap().send("go").await.is_ok(), kept, "{location}");
        let forwarded =
            mock.seen().get(1).is_some_and(|seen| seen.headers.contains_key("authorization"));
        assert_eq!(forwarded, kept, "{location}");
    }
}

#[tokio::test]
async fn secrets_show_in_no_debug_output_and_no_error() {
    let shown = interceptor_fn(async |call: Call, next: Next| {
        assert!(!format!("{call:?} {next:?}").contains(SECRET));
        next.run(call).await
    });
    // A peer that hangs up, so that the error comes from the HTTP stack, which knows the URL.
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let rude = format!("http://{}/?key={SECRET}", listener.local_addr().unwrap());
    tokio::spawn(async move { while listener.accept().await.is_ok() {} });

    let builder = Client::builder().header("x-key", SECRET).interceptor(Bearer::new(SECRET));
    let builder = builder.interceptor(shown);
    let client = builder.from_card(card(&rude)).unwrap();
    let empty = Mock::default().builder();
    let errors = [
        client.send("go").await.unwrap_err(),
        builder.discover(&rude).await.unwrap_err(),
        empty.discover(format!("{HOME}/?key={SECRET}")).await.unwrap_err(),
        empty.discover(format!("https://ada:{SECRET}@agent.test")).await.unwrap_err(),
        empty.header("x-key", format!("{SECRET}\nx")).discover(HOME).await.unwrap_err(),
    ];
    let texts = errors.each_ref().map(Error::to_string);
    let all = format!("{builder:?} {client:?} {:?} {errors:?} {texts:?}", Bearer::new(SECRET));
    assert!(!all.contains(SECRET), "{all}");
}

#[tokio::test]
async fn a_redirect_takes_no_credential_of_the_http_stack_to_another_origin() {
    let second = Mock::new([sent(message("hi")), serve_card("/")]);
    let elsewhere = second.listen().await;
    let first = Mock::new((0..2).map(|_| status(307).with("location", &elsewhere)));
    let (home, builder) = (first.listen().await, with_default_header());
    // To refuse the redirect is as good as to follow it without the header.
    let _ = builder.from_card(card(&home)).unwrap().send("go").await;
    let _ = builder.discover(&home).await;
    assert!(heard_the_secret(&first));
    assert!(!heard_the_secret(&second));
}

#[tokio::test]
async fn a_reqwest_client_that_would_follow_redirects_itself_is_refused() {
    let mock = Mock::new([sent(message("hi"))]);
    let card = card(&mock.listen().await);
    let send = async |http: reqwest::ClientBuilder| {
        let builder =
            Client::builder().header("x-key", SECRET).http_client(http.no_proxy().build().unwrap());
        builder.from_card(card.clone()).unwrap().send("hi").await
    };
    assert!(matches!(send(reqwest::Client::builder()).await, Err(Error::Config(_))));
    assert!(!heard_the_secret(&mock));
    let careful = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none());
    assert_eq!(send(careful).await.unwrap().text(), "hi");
}
