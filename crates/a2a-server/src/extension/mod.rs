//! Extensions: declared in the card, requested in a header, and active when both are so.

mod layer;
mod requested;

pub use layer::{Extensions, ExtensionsLayer};
pub use requested::RequestedExtensions;
