//! The short digest that stands for a call, an edit or a tree wherever one is stored.

use sha2::{Digest, Sha256};

/// The first 48 bits of the SHA-256 of the parts, each ended by a NUL. Stored state holds these, so it cannot change.
pub(super) fn digest(parts: &[&str]) -> u64 {
    let mut hash = Sha256::new();
    for part in parts {
        hash.update(part);
        hash.update([0]);
    }
    let mut number = [0; 8];
    number[2..].copy_from_slice(&hash.finalize()[..6]);
    u64::from_be_bytes(number)
}
