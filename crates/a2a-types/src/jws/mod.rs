//! JSON Web Signatures: the keys that sign cards and webhooks, and those that check them.
//!
//! Only public-key algorithms are taken, and a signature is checked only with a key of its kind.

mod card;
mod webhook;

use std::fmt;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use jsonwebtoken::jwk::{Jwk, PublicKeyUse, ThumbprintHash};
use jsonwebtoken::{Algorithm, AlgorithmFamily, DecodingKey, EncodingKey, crypto};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::Json;

/// Why a key cannot be used, or a signature does not hold.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum JwsError {
    /// A key, a key set or a signed value cannot be read.
    Malformed(String),
    /// There is no signature.
    Unsigned,
    /// No trusted key has the signature's id and algorithm.
    UnknownKey,
    /// The signature is not of this content.
    Mismatch,
}

impl fmt::Display for JwsError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Malformed(problem) => problem,
            Self::Unsigned => "it is not signed",
            Self::UnknownKey => "it is not signed by a trusted key",
            Self::Mismatch => "its signature does not match",
        })
    }
}

impl std::error::Error for JwsError {}

fn malformed(what: &str) -> JwsError {
    JwsError::Malformed(what.into())
}

/// A private key. Its id is the thumbprint of its public key, unless you give it another.
#[derive(Clone)]
pub struct SigningKey {
    key: EncodingKey,
    algorithm: Algorithm,
    public: Jwk,
}

impl SigningKey {
    /// Reads a PKCS #8 PEM file, as `openssl genpkey` writes it: P-256, P-384, Ed25519 or RSA.
    pub fn from_pem(pem: impl AsRef<[u8]>) -> Result<Self, JwsError> {
        let pem = pem.as_ref();
        let readings = [
            (EncodingKey::from_ec_pem(pem), Algorithm::ES256),
            (EncodingKey::from_ec_pem(pem), Algorithm::ES384),
            (EncodingKey::from_ed_pem(pem), Algorithm::EdDSA),
            (EncodingKey::from_rsa_pem(pem), Algorithm::RS256),
        ];
        let usable = |(key, algorithm): (jsonwebtoken::errors::Result<EncodingKey>, _)| {
            let key = key.ok().filter(|key| crypto::sign(b"", key, algorithm).is_ok())?;
            let public = Jwk::from_encoding_key(&key, algorithm).ok()?;
            let id = public.thumbprint(ThumbprintHash::SHA256).ok()?;
            Some(Self { key, algorithm, public }.with_id(id))
        };
        let problem = "expected a P-256, P-384, Ed25519 or RSA private key, as PKCS #8 PEM";
        readings.into_iter().find_map(usable).ok_or_else(|| malformed(problem))
    }

    /// Sets the id by which verifiers find the key.
    #[must_use]
    pub fn with_id(mut self, id: impl Into<String>) -> Self {
        self.public.common.key_id = Some(id.into());
        self
    }

    /// The public key, as a JSON Web Key Set.
    pub fn jwks(&self) -> Json {
        json!({"keys": [self.public]}).into()
    }

    /// A JWT with these claims.
    pub fn sign_jwt(&self, claims: &Json) -> String {
        let (protected, signature) = self.sign("JWT", claims.as_str().as_bytes());
        format!("{protected}.{}.{signature}", URL_SAFE_NO_PAD.encode(claims.as_str()))
    }

    /// The protected header and the signature.
    fn sign(&self, kind: &str, payload: &[u8]) -> (String, String) {
        let header = json!({"alg": self.algorithm, "kid": self.public.common.key_id, "typ": kind});
        let protected = URL_SAFE_NO_PAD.encode(header.to_string());
        let input = format!("{protected}.{}", URL_SAFE_NO_PAD.encode(payload));
        let signature = crypto::sign(input.as_bytes(), &self.key, self.algorithm);
        (protected, signature.expect("the key signed when it was read"))
    }
}

impl fmt::Debug for SigningKey {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("SigningKey").field("id", &self.public.common.key_id).finish_non_exhaustive()
    }
}

/// Public keys that are trusted.
#[derive(Clone)]
pub struct KeySet(Vec<(Jwk, DecodingKey)>);

#[derive(Serialize, Deserialize)]
struct Header {
    alg: Algorithm,
    kid: Option<String>,
    crit: Option<Value>,
}

impl KeySet {
    /// Reads a JSON Web Key Set. Keys that are secret, for encryption or of unknown kinds are skipped.
    pub fn from_jwks(jwks: &str) -> Result<Self, JwsError> {
        let set: Value =
            serde_json::from_str(jwks).map_err(|_| malformed("the key set is not JSON"))?;
        let usable = |key: &Value| {
            let jwk = Jwk::deserialize(key).ok()?;
            let signs =
                jwk.common.public_key_use.as_ref().is_none_or(|u| *u == PublicKeyUse::Signature);
            let key = DecodingKey::from_jwk(&jwk)
                .ok()
                .filter(|key| signs && key.family() != AlgorithmFamily::Hmac)?;
            Some((jwk, key))
        };
        let keys: Vec<_> =
            set["keys"].as_array().into_iter().flatten().filter_map(usable).collect();
        if keys.is_empty() {
            Err(malformed("the key set has no public signing key"))
        } else {
            Ok(Self(keys))
        }
    }

    /// The claims of a JWT that one of the keys signed. What they say is for the caller to check.
    pub fn verify_jwt(&self, token: &str) -> Result<Json, JwsError> {
        let unreadable = || malformed("it is not a JWT");
        let [protected, payload, signature] = *Vec::from_iter(token.splitn(4, '.')) else {
            return Err(unreadable());
        };
        self.verify(protected, payload, signature)?;
        serde_json::from_slice(&URL_SAFE_NO_PAD.decode(payload).map_err(|_| unreadable())?)
            .map_err(|_| unreadable())
    }

    /// Each argument is base64url.
    fn verify(&self, protected: &str, payload: &str, signature: &str) -> Result<(), JwsError> {
        let header = URL_SAFE_NO_PAD
            .decode(protected)
            .ok()
            .and_then(|json| serde_json::from_slice::<Header>(&json).ok());
        let header = header
            .filter(|header| header.crit.is_none() && header.alg.family() != AlgorithmFamily::Hmac);
        let header = header.ok_or_else(|| {
            malformed("its header names no public-key algorithm that is supported")
        })?;
        let fits = |(jwk, key): &&(Jwk, DecodingKey)| {
            key.family() == header.alg.family()
                && jwk
                    .common
                    .key_algorithm
                    .as_ref()
                    .is_none_or(|only| json!(only) == json!(header.alg))
                && (header.kid.is_none()
                    || jwk.common.key_id.is_none()
                    || jwk.common.key_id == header.kid)
        };
        let input = format!("{protected}.{payload}");
        let mut result = Err(JwsError::UnknownKey);
        for (_, key) in self.0.iter().filter(fits) {
            if let Ok(true) = crypto::verify(signature, input.as_bytes(), key, header.alg) {
                return Ok(());
            }
            result = Err(JwsError::Mismatch);
        }
        result
    }
}

impl From<&SigningKey> for KeySet {
    fn from(key: &SigningKey) -> Self {
        Self::from_jwks(key.jwks().as_str()).expect("a signing key has a public key")
    }
}

impl PartialEq for KeySet {
    fn eq(&self, other: &Self) -> bool {
        self.0.iter().map(|(jwk, _)| jwk).eq(other.0.iter().map(|(jwk, _)| jwk))
    }
}

impl fmt::Debug for KeySet {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_list().entries(self.0.iter().map(|(jwk, _)| &jwk.common.key_id)).finish()
    }
}
