//! The model, its JSON and the fold, through the public API.

mod arbitrary;
mod errors;
mod fold;
mod json;
mod real_cards;
mod round_trip;
mod wire;
