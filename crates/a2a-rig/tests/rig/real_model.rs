//! A conversation with a real model, which `cargo xtask model` serves.

use std::env::var;

use a2a::prelude::*;

use crate::support::{builder, serve};

#[tokio::test]
#[ignore = "needs a model: run `cargo xtask model`"]
async fn the_second_turn_streams_what_only_the_first_one_said() {
    let agent = builder(&var("MODEL_URL").unwrap(), &var("MODEL").unwrap());
    let agent = serve(agent.temperature(0.0).max_tokens(40).build());
    let (mut context_id, mut answer) = (None, String::new());
    for text in ["My dog is called Biscuit. Say hello to him.", "What is my dog called?"] {
        let mut run = agent.stream(Message { context_id, ..text.into() }).await.unwrap();
        let mut chunks = Vec::new();
        while let Some(chunk) = run.next_text().await.unwrap() {
            chunks.push(chunk);
        }
        answer = chunks.concat();
        println!("> {text}\n{answer}\n({} chunks)", chunks.len());
        assert!(chunks.len() > 1, "the answer was not streamed");
        context_id = run.finish().await.unwrap().context_id().cloned();
    }
    assert!(answer.contains("Biscuit"));
}
