//! Checks an agent with the official Rust SDK's client, printing one line for each check.

mod checks;

use a2a_client::A2AClientFactory;
use a2a_client::agent_card::AgentCardResolver;
use anyhow::{Result, bail, ensure};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let [_, url, binding] = &*Vec::from_iter(std::env::args()) else {
        bail!("usage: official-client URL BINDING");
    };
    let card = AgentCardResolver::new(None).resolve(url).await?;
    let factory = A2AClientFactory::builder().preferred_bindings(vec![binding.clone()]).build();
    let (client, interface) = factory.create_from_card_with_interface(&card).await?;
    ensure!(interface.protocol_binding == *binding, "the client chose {interface:?}");

    let mut failed = false;
    macro_rules! run {
        ($($check:ident)*) => {$(
            let name = stringify!($check).replace('_', " ");
            match checks::$check(&client).await {
                Ok(()) => println!("ok     {name}"),
                Err(error) => {
                    failed = true;
                    println!("FAILED {name}: {error:#}");
                }
            }
        )*};
    }
    run!(a_direct_message_comes_back a_stream_is_ordered_and_whole
        a_question_is_answered_in_the_same_task file_and_data_parts_come_back
        list_pages_through_a_context cancel_ends_a_subscription errors_keep_their_codes);
    ensure!(!failed, "some checks failed");
    Ok(())
}
