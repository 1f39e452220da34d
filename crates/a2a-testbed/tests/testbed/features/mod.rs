//! Sign-in, timestamps, signed cards and webhooks with other SDKs. `cargo xtask interop` installs
//! those and runs these.

mod sign_in;
mod signatures;
mod webhooks;

use xtask::process::succeed;
use xtask::scripts::Scripts;

/// Runs a script to its end, while this test's servers go on.
async fn passes(scripts: Scripts, script: &str, args: [&str; 2]) {
    let mut command = scripts.command(script);
    command.args(args);
    tokio::task::spawn_blocking(move || succeed(&mut command)).await.unwrap().unwrap();
}

/// Makes a test of one check for each peer.
macro_rules! with_peers {
    ($check:ident: $($name:ident = $scripts:expr),*) => {$(
        #[tokio::test]
        #[ignore = "needs a peer: cargo xtask interop"]
        async fn $name() {
            $check($scripts).await;
        }
    )*};
}
use with_peers;
