//! Calls from bare hyper, which sends one canned request again and again and parses no JSON. It
//! prints how many bytes of text came back.

use http_body_util::{BodyExt, Full};
use hyper::body::Bytes;
use hyper::client::conn::http1;
use hyper::{Request, Uri};
use hyper_util::rt::TokioIo;
use script::Calls;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let calls = Calls::from_args().ok_or("usage: URL TEXT CALLERS EACH")?;
    let bytes = futures::future::try_join_all((0..calls.callers).map(|_| caller(&calls))).await?;
    println!("{}", bytes.iter().sum::<usize>());
    Ok(())
}

async fn caller(calls: &Calls) -> Result<usize> {
    let host = calls.url.parse::<Uri>()?.authority().ok_or("no host")?.to_string();
    let socket = tokio::net::TcpStream::connect(&host).await?;
    socket.set_nodelay(true)?;
    let (mut sender, driver) = http1::handshake(TokioIo::new(socket)).await?;
    tokio::spawn(driver);

    let method = if calls.streams() { "SendStreamingMessage" } else { "SendMessage" };
    let body = Bytes::from(format!(
        r#"{{"jsonrpc":"2.0","id":1,"method":"{method}","params":{{"message":{{"messageId":"m","role":"ROLE_USER","parts":[{{"text":"{}"}}]}}}}}}"#,
        calls.text
    ));
    let mut bytes = 0;
    for _ in 0..calls.each {
        let request = Request::post("/")
            .header("host", &host)
            .header("content-type", "application/json")
            .header("a2a-version", "1.0");
        sender.ready().await?;
        let reply = sender.send_request(request.body(Full::new(body.clone()))?).await?;
        let reply = reply.into_body().collect().await?.to_bytes();
        // Each artifact or chunk has one text.
        let artifacts = str::from_utf8(&reply)?.split(r#""artifactId":"#).skip(1);
        let texts = artifacts.filter_map(|rest| rest.split_once(r#""text":""#)?.1.find('"'));
        bytes += texts.sum::<usize>();
    }
    Ok(bytes)
}
