//! The keys by which the API knows its callers.

use rusqlite::OptionalExtension;

use super::{Caller, History};
use crate::base::error::Result;
use crate::base::text;
use crate::host::clock;

impl History {
    /// Makes a key for a new caller. The key itself is returned once, and only its digest is kept.
    pub fn issue_key(&self) -> Result<String> {
        let key = format!("lf_{}", clock::random_hex(24)?);
        self.database.with(|sql| sql.execute("INSERT INTO callers (key_digest) VALUES (?)", [text::sha256(&key)]))?;
        Ok(key)
    }

    /// Ends a key, and says whether there was one. Its row stays, so that no later key is given its id and its runs.
    pub fn revoke_key(&self, key: &str) -> Result<bool> {
        let update = "UPDATE callers SET key_digest = NULL WHERE key_digest = ?";
        let changed = self.database.with(|sql| sql.execute(update, [text::sha256(key)]))?;
        Ok(changed > 0)
    }

    /// The caller that this key was issued to.
    pub fn caller_with(&self, key: &str) -> Result<Option<Caller>> {
        let select = "SELECT id FROM callers WHERE key_digest = ?";
        let digest = text::sha256(key);
        let id =
            self.database.with(|sql| sql.prepare_cached(select)?.query_row([digest], |row| row.get(0)).optional())?;
        Ok(id.map(Caller))
    }
}
