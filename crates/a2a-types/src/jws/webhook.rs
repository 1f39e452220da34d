//! Signed webhooks: a JWT over the request's id, its time and its body's hash.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{JwsError, KeySet, SigningKey};

fn hash(body: &[u8]) -> String {
    Sha256::digest(body).iter().map(|byte| format!("{byte:02x}")).collect()
}

impl SigningKey {
    /// The signature of a webhook request that is sent at `time`, in seconds since the Unix epoch.
    pub fn sign_webhook(&self, id: &str, time: i64, body: &[u8]) -> String {
        self.sign_jwt(&json!({"jti": id, "iat": time, "request_body_sha256": hash(body)}).into())
    }
}

impl KeySet {
    /// The id and the time of a webhook request, if one of the keys signed them with this body.
    pub fn verify_webhook(
        &self,
        signature: &str,
        body: &[u8],
    ) -> Result<(Option<String>, i64), JwsError> {
        let claims: Value = self.verify_jwt(signature)?.parse().unwrap_or_default();
        let time = claims["iat"].as_i64().filter(|_| claims["request_body_sha256"] == hash(body));
        Ok((claims["jti"].as_str().map(Into::into), time.ok_or(JwsError::Mismatch)?))
    }
}
