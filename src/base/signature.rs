//! HMAC-SHA256, for receipts, webhooks and gates.

use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

const PREFIX: &str = "sha256=";

fn mac(secret: &str, message: &[u8]) -> Option<Hmac<Sha256>> {
    Some(Hmac::<Sha256>::new_from_slice(secret.as_bytes()).ok()?.chain_update(message))
}

/// The signature of a message, in hex.
pub fn sign(secret: &str, message: &[u8]) -> String {
    // HMAC takes a key of any length, so there is always one.
    mac(secret, message).map(|mac| hex::encode(mac.finalize().into_bytes())).unwrap_or_default()
}

/// Checks a signature in hex, in constant time.
pub fn verify(secret: &str, message: &[u8], signature: &str) -> bool {
    let Some(mac) = mac(secret, message) else { return false };
    let Ok(tag) = hex::decode(signature) else { return false };
    mac.verify_slice(&tag).is_ok()
}

/// The signature of a body as an HTTP header holds it: `sha256=` and the hex.
pub fn header(secret: &str, body: &[u8]) -> String {
    format!("{PREFIX}{}", sign(secret, body))
}

pub fn verify_header(secret: &str, body: &[u8], header: Option<&str>) -> bool {
    let Some(signature) = header.and_then(|header| header.strip_prefix(PREFIX)) else { return false };
    verify(secret, body, signature)
}
