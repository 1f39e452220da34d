//! Authentication, permissions, isolation, TLS and signed cards.

mod cards;
mod credentials;
mod isolation;
mod matrix;
mod tls;
mod tokens;

use a2a::types::jws::SigningKey;

pub(crate) fn new_key() -> SigningKey {
    SigningKey::from_pem(rcgen::KeyPair::generate().unwrap().serialize_pem()).unwrap()
}
