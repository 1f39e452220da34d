//! The command against another SDK's server. `cargo xtask interop` starts each one and runs this.

use crate::support::{User, has};

#[test]
#[ignore = "needs a peer: cargo xtask interop"]
fn the_command_works_against_a_peer() {
    let [url, version, binding] = ["URL", "VERSION", "BINDING"]
        .map(|name| std::env::var(format!("A2A_PEER_{name}")).unwrap());
    let user = User::new(&["-a", &url, "--a2a-version", &version, "--transport", &binding]);
    has(&user.text("card get"), &format!("Interface: {binding} "));
    crate::tasks::everyday_use(&user);
}
