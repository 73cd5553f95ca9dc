//! This machine's signing key, kept outside every repository.

use std::path::PathBuf;
use std::sync::OnceLock;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::code::Code;
use crate::base::error::Result;
use crate::base::{signature, text};
use crate::host::{clock, env, fs};

const ALGORITHM: &str = "hmac-sha256";
const SECRET_BYTES: usize = 32;

/// The key of a process that could store none.
static UNSTORED: OnceLock<SigningKey> = OnceLock::new();

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Signature {
    algorithm: String,
    key_id: String,
    value: String,
}

#[derive(Clone)]
pub struct SigningKey {
    secret: String,
}

impl SigningKey {
    pub fn path() -> Option<PathBuf> {
        Some(env::data_dir()?.join("signing.key"))
    }

    /// Reads the stored key. One that is unreadable or too short counts as none.
    pub fn load() -> Option<Self> {
        UNSTORED.get().cloned().or_else(Self::read)
    }

    fn read() -> Option<Self> {
        let secret = fs::read_text(&Self::path()?, fs::MIB).ok()??.content.trim().to_owned();
        (secret.len() >= SECRET_BYTES * 2).then_some(Self { secret })
    }

    /// Reads the key, or makes one. Where none can be stored, as in CI, it lasts as long as the process.
    pub fn load_or_create() -> Result<Self> {
        if let Some(key) = Self::load() {
            return Ok(key);
        }
        let secret = clock::random_hex(SECRET_BYTES)?;
        let stored = match Self::path().map(|path| fs::create_with_mode(&path, secret.as_bytes(), 0o600)) {
            // Room can be made, while what a passing key signs is never trusted again.
            Some(Err(error)) if error.code == Code::DiskFull => return Err(error),
            attempt => attempt.is_some_and(|written| written.is_ok()),
        };
        if stored && let Some(key) = Self::load() {
            return Ok(key);
        }
        Ok(UNSTORED.get_or_init(|| Self { secret }).clone())
    }

    #[cfg(test)]
    pub(super) fn from_secret(secret: &str) -> Self {
        Self { secret: secret.to_owned() }
    }

    pub fn id(&self) -> String {
        text::sha256(format!("key id {}", self.secret))[..16].to_owned()
    }

    pub fn sign(&self, message: &[u8]) -> Signature {
        Signature { algorithm: ALGORITHM.into(), key_id: self.id(), value: signature::sign(&self.secret, message) }
    }

    pub fn signed(&self, message: &[u8], signature: &Signature) -> bool {
        signature.algorithm == ALGORITHM && signature::verify(&self.secret, message, &signature.value)
    }
}
