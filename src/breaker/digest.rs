//! The short digest that stands for a call, an edit or a tree wherever one is stored.

use sha2::{Digest, Sha256};

pub(super) fn digest(parts: &[&str]) -> u64 {
    let hash = parts.iter().fold(Sha256::new(), |hash, part| hash.chain_update(part).chain_update([0])).finalize();
    hash.iter().take(6).fold(0, |number, byte| number << 8 | u64::from(*byte))
}
