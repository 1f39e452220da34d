//! What an agent's author implements and uses.

mod artifact;
mod conversation;
mod outcome;
mod turn;

pub use artifact::ArtifactWriter;
pub use conversation::{Conversation, Exchange};
pub use outcome::{AgentError, Outcome};
pub use turn::{Turn, TurnError};

/// Handles messages. Each message is one [`Turn`], and what `run` returns ends that turn.
///
/// ```
/// use a2a_server::{Agent, AgentError, Outcome, Turn};
///
/// struct Speller;
///
/// impl Agent for Speller {
///     async fn run(&self, turn: Turn) -> Result<Outcome, AgentError> {
///         let mut letters = turn.artifact("letters");
///         for letter in turn.text().chars() {
///             letters.append(format!("{letter} ")).await?;
///         }
///         Ok(Outcome::done())
///     }
/// }
/// ```
#[diagnostic::on_unimplemented(note = "wrap an async closure in `agent_fn`, or implement `Agent`")]
pub trait Agent: Send + Sync + 'static {
    /// Runs one turn. It goes on if the caller leaves. If the task is canceled,
    /// [`Turn::cancelled`] fires, and the future is dropped after a short grace period.
    fn run(&self, turn: Turn) -> impl Future<Output = Result<Outcome, AgentError>> + Send;

    /// Sets up what this agent needs of any server that serves it, such as an extension. It runs
    /// before the application's own settings.
    fn configure(&self, server: crate::ServerBuilder) -> crate::ServerBuilder {
        server
    }
}

/// Makes an agent of an async function or closure. A closure is cloned for each turn, so put
/// large state in an `Arc`.
pub fn agent_fn<F, Fut>(run: F) -> impl Agent + Clone
where
    F: FnOnce(Turn) -> Fut + Clone + Send + Sync + 'static,
    Fut: Future<Output = Result<Outcome, AgentError>> + Send,
{
    AgentFn(run)
}

#[derive(Clone)]
struct AgentFn<F>(F);

impl<F, Fut> Agent for AgentFn<F>
where
    F: FnOnce(Turn) -> Fut + Clone + Send + Sync + 'static,
    Fut: Future<Output = Result<Outcome, AgentError>> + Send,
{
    fn run(&self, turn: Turn) -> impl Future<Output = Result<Outcome, AgentError>> + Send {
        self.0.clone()(turn)
    }
}

impl<A: Agent> Agent for std::sync::Arc<A> {
    fn run(&self, turn: Turn) -> impl Future<Output = Result<Outcome, AgentError>> + Send {
        A::run(self, turn)
    }

    fn configure(&self, server: crate::ServerBuilder) -> crate::ServerBuilder {
        A::configure(self, server)
    }
}
