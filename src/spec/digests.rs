//! The digests of the parts of a spec, from which its intent is made.

use serde::Serialize;
use sha2::{Digest, Sha256};

/// Of each part, as compact JSON. The last is there only if the spec has it.
#[derive(Debug, Clone, Default)]
pub(super) struct Digests(pub(super) Vec<[u8; 32]>);

pub(super) fn digest(part: &impl Serialize) -> [u8; 32] {
    let mut json = Vec::with_capacity(1024);
    let _ = serde_json::to_writer(&mut json, part);
    Sha256::digest(json).into()
}
