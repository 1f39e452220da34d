//! Compiles the code in the docs, so that it cannot go out of date.

macro_rules! pages {
    ($($page:ident)*) => {$(
        #[cfg(doctest)]
        #[doc = include_str!(concat!("../../docs/", stringify!($page), ".md"))]
        mod $page {}
    )*};
}

pages!(architecture calling compatibility extensions limits security serving stores tutorial webhooks);

#[cfg(doctest)]
#[doc = include_str!("../../docs/llm-agents.md")]
mod llm_agents {}

/// The README's programs never end or need a server, so they are examples, which are only built.
#[test]
fn the_readme_shows_the_programs_that_are_built() {
    let blocks = include_str!("../../README.md").split("```rust\n").skip(1);
    let shown: Vec<_> = blocks.map(|block| block.split("```").next()).collect();
    let built = [
        include_str!("../../examples/readme/serve.rs"),
        include_str!("../../examples/readme/call.rs"),
    ];
    assert_eq!(shown, built.map(|program| Some(program.split_once("\n\n").unwrap().1)));
}
