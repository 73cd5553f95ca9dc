//! HMAC-SHA256, for receipts, webhooks and gates.

use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

const PREFIX: &str = "sha256=";

fn mac(secret: &str, message: &[u8]) -> Option<Hmac<Sha256>> {
    Some(Hmac::<Sha256>::new_from_slice(secret.as_bytes()).ok()?.chain_update(message))
}

/// In hex.
pub fn sign(secret: &str, message: &[u8]) -> String {
    mac(secret, message).map(|mac| hex::encode(mac.finalize().into_bytes())).unwrap_or_default()
}

/// In constant time.
pub fn verify(secret: &str, message: &[u8], signature: &str) -> bool {
    mac(secret, message).zip(hex::decode(signature).ok()).is_some_and(|(mac, tag)| mac.verify_slice(&tag).is_ok())
}

pub fn header(secret: &str, body: &[u8]) -> String {
    format!("{PREFIX}{}", sign(secret, body))
}

pub fn verify_header(secret: &str, body: &[u8], header: Option<&str>) -> bool {
    header.and_then(|header| header.strip_prefix(PREFIX)).is_some_and(|signature| verify(secret, body, signature))
}
