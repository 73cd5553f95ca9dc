//! The digests of the parts of a spec, from which its intent is made.

use serde::Serialize;
use sha2::{Digest, Sha256};

/// How much of a spec an intent covers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Coverage {
    Whole,
    /// No Definition of Done and no attachments, as in what version 0.1 recorded.
    Original,
}

/// The digest of each part, in the order of the parts' names. The last part is there only if the spec has it.
#[derive(Debug, Clone, Default)]
pub(super) struct Digests(Vec<[u8; 32]>);

impl Digests {
    pub fn with_capacity(parts: usize) -> Self {
        Self(Vec::with_capacity(parts))
    }

    /// Adds the SHA-256 of a part, written as compact JSON.
    pub fn add(&mut self, part: &impl Serialize) {
        let mut json = Vec::with_capacity(1024);
        // Writing to memory cannot fail, and no part has a map whose keys are not text.
        let _ = serde_json::to_writer(&mut json, part);
        self.0.push(Sha256::digest(json).into());
    }

    pub fn to_hex(&self) -> Vec<String> {
        self.0.iter().map(hex::encode).collect()
    }
}
