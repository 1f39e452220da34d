//! The JSON-RPC envelope, through the public API.

#[path = "../../../a2a-types/tests/types/arbitrary.rs"]
mod arbitrary;
mod dialects;
mod properties;
mod requests;
mod responses;
