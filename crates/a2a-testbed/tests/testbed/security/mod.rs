//! Authentication, permissions, isolation, TLS and signed cards.

mod cards;
mod credentials;
mod isolation;
mod matrix;
mod tls;
pub(crate) mod tokens;

use a2a::types::jws::SigningKey;

pub(crate) fn new_pem() -> String {
    rcgen::KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256).unwrap().serialize_pem()
}

pub(crate) fn new_key() -> SigningKey {
    SigningKey::from_pem(new_pem()).unwrap()
}
