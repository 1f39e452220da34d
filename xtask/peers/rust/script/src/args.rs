//! The peers' command lines. A parser's crates would count against a peer's build.

/// The value after `name`.
pub fn option(name: &str) -> Option<String> {
    std::env::args().skip_while(|arg| arg != name).nth(1)
}

/// The port to serve on.
pub fn port() -> u16 {
    option("--port").and_then(|port| port.parse().ok()).expect("--port N is required")
}

/// What a measured client is to do: each caller sends `text` so many times.
pub struct Calls {
    pub url: String,
    pub text: String,
    pub callers: usize,
    pub each: usize,
}

impl Calls {
    /// From `URL TEXT CALLERS EACH`.
    pub fn from_args() -> Option<Self> {
        let [_, url, text, callers, each] = Vec::from_iter(std::env::args()).try_into().ok()?;
        Some(Self { url, text, callers: callers.parse().ok()?, each: each.parse().ok()? })
    }

    /// Whether to stream.
    pub fn streams(&self) -> bool {
        self.text.starts_with("stream:")
    }
}
