//! The server as a tower service, called with raw HTTP.

mod card;
mod layers;
mod limits;
mod machine;
mod requests;
mod runtime;
mod sse;
mod support;
