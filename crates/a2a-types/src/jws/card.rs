//! Signed cards: a detached signature over the card's RFC 8785 form.
//!
//! The specification keeps required fields that are empty, and the official Python and JS SDKs drop
//! everything that is empty. A card for which that matters gets one signature of each kind.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde_json::{Value, json};

use super::{JwsError, KeySet, SigningKey, malformed};
use crate::{AgentCard, AgentCardSignature};

/// More signatures than this are not looked at, since each costs a check of the whole card.
const SIGNATURES: usize = 16;

impl SigningKey {
    /// Adds this key's signature to a card.
    pub fn sign_card(&self, card: &mut AgentCard) {
        for payload in payloads(json!(card)) {
            let (protected, signature) = self.sign("JOSE", &payload);
            card.signatures.push(AgentCardSignature { protected, signature, ..Default::default() });
        }
    }
}

impl KeySet {
    /// Reads a card that one of the keys signed. The result has only what that signature covers.
    pub fn verify_card(&self, json: &str) -> Result<AgentCard, JwsError> {
        let unreadable =
            |error: serde_json::Error| malformed(&format!("it is not a card: {error}"));
        let card: AgentCard = serde_json::from_str(json).map_err(unreadable)?;
        let mut failure = JwsError::Unsigned;
        // A card from before 1.0 is signed in the form that it is served in.
        let forms = [serde_json::to_value(&card), serde_json::from_str(json)];
        for payload in forms.into_iter().flatten().flat_map(payloads) {
            let encoded = URL_SAFE_NO_PAD.encode(&payload);
            for AgentCardSignature { protected, signature, .. } in
                card.signatures.iter().take(SIGNATURES)
            {
                match self.verify(protected, &encoded, signature) {
                    Ok(()) => {
                        let covered = serde_json::from_slice(&payload).map_err(unreadable)?;
                        return Ok(AgentCard { signatures: card.signatures, ..covered });
                    }
                    Err(error) if failure != JwsError::Mismatch => failure = error,
                    Err(_) => {}
                }
            }
        }
        Err(failure)
    }
}

/// What a signature may be over: the card as it is and, if that is different, with nothing empty.
fn payloads(mut card: Value) -> Vec<Vec<u8>> {
    card.as_object_mut().map(|fields| fields.remove("signatures"));
    let whole = serde_json_canonicalizer::to_vec(&card);
    keep_filled(&mut card);
    let mut payloads: Vec<_> =
        [whole, serde_json_canonicalizer::to_vec(&card)].into_iter().flatten().collect();
    payloads.dedup();
    payloads
}

/// Drops all that is empty within a value, and says whether anything is left.
fn keep_filled(value: &mut Value) -> bool {
    match value {
        Value::Null => false,
        Value::String(text) => !text.is_empty(),
        Value::Array(items) => {
            items.retain_mut(keep_filled);
            !items.is_empty()
        }
        Value::Object(fields) => {
            fields.retain(|_, field| keep_filled(field));
            !fields.is_empty()
        }
        Value::Bool(_) | Value::Number(_) => true,
    }
}
