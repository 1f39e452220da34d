//! Extensions: declared in the card, requested in a header, and active when both are so.
//!
//! To add one that only marks requests, list it in the card and read
//! [`Turn::active_extensions`](crate::Turn::active_extensions). To do more, implement [`Extension`].

mod layer;
mod requested;

use std::sync::Arc;

use a2a_types::{AgentExtension, Error, Event, Operation};
pub use layer::{Extensions, ExtensionsLayer};
pub use requested::RequestedExtensions;

use crate::{BoxFuture, Call};

/// The server's side of an extension. Add one with
/// [`ServerBuilder::extension`](crate::ServerBuilder::extension). Its hooks run only where it is
/// active, and are told under which of its URIs.
pub trait Extension: Send + Sync + 'static {
    /// Its entries in the card: one, unless it has several versions or names.
    fn declarations(&self) -> Vec<AgentExtension>;

    /// Sees a request before it runs, and may refuse it.
    fn on_request(
        &self,
        uri: &str,
        call: &Call,
        operation: &Operation,
    ) -> impl Future<Output = Result<(), Error>> + Send {
        let _ = (uri, call, operation);
        async { Ok(()) }
    }

    /// May change each event of a turn before it is committed, so that streams, the stored task and
    /// webhooks all agree. It must leave the event's kind, ids and state as they are. A direct
    /// reply passes as the message of a status.
    fn on_event(&self, uri: &str, event: &mut Event) {
        let _ = (uri, event);
    }
}

trait DynExtension: Send + Sync {
    fn on_request<'a>(
        &'a self,
        uri: &'a str,
        call: &'a Call,
        operation: &'a Operation,
    ) -> BoxFuture<'a, Result<(), Error>>;
    fn on_event(&self, uri: &str, event: &mut Event);
}

impl<E: Extension> DynExtension for E {
    fn on_request<'a>(
        &'a self,
        uri: &'a str,
        call: &'a Call,
        operation: &'a Operation,
    ) -> BoxFuture<'a, Result<(), Error>> {
        Box::pin(Extension::on_request(self, uri, call, operation))
    }

    fn on_event(&self, uri: &str, event: &mut Event) {
        Extension::on_event(self, uri, event);
    }
}

/// A server's extensions, by URI.
#[derive(Default)]
pub(crate) struct Installed(Vec<(String, Arc<dyn DynExtension>)>);

impl Installed {
    /// Adds an extension, and its entries to `declared` unless the card's author has made them.
    pub(crate) fn add(&mut self, extension: impl Extension, declared: &mut Vec<AgentExtension>) {
        let extension = Arc::new(extension);
        for declaration in extension.declarations() {
            self.0.push((declaration.uri.clone(), extension.clone()));
            match declared.iter_mut().find(|known| known.uri == declaration.uri) {
                Some(known) => known.required |= declaration.required,
                None => declared.push(declaration),
            }
        }
    }

    pub(crate) async fn on_request(&self, call: &Call, operation: &Operation) -> Result<(), Error> {
        let Some(requested) = call.parts.extensions.get::<RequestedExtensions>() else {
            return Ok(());
        };
        for (uri, extension) in &self.0 {
            if requested.contains(uri) {
                extension.on_request(uri, call, operation).await?;
            }
        }
        Ok(())
    }

    /// Runs the hooks of the `active` extensions. False if one of them panicked.
    pub(crate) fn on_events(&self, active: &[String], events: &mut [Event]) -> bool {
        let hooks = self.0.iter().filter(|(uri, _)| active.contains(uri));
        let run = || {
            hooks.for_each(|(uri, extension)| {
                events.iter_mut().for_each(|e| extension.on_event(uri, e))
            })
        };
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(run)).is_ok()
    }
}
