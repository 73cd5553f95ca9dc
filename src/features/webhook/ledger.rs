//! The deliveries that have been seen. Each keeps its payload until work on it begins.

use std::sync::{Mutex, PoisonError};

use rusqlite::Connection;
use serde_json::Value;

use crate::base::error::Result;
use crate::host::database::{Database, Durability};
use crate::host::git::Repository;

const SCHEMA: &str =
    "CREATE TABLE deliveries (key TEXT PRIMARY KEY, id TEXT UNIQUE, event TEXT NOT NULL, payload TEXT)";

pub struct Ledger(Mutex<Database>);

impl Ledger {
    pub fn open(repository: &Repository) -> Result<Self> {
        let path = repository.state_dir().join("webhook/deliveries.db");
        Ok(Self(Mutex::new(Database::open(&path, SCHEMA, Durability::PastAPowerCut)?)))
    }

    fn with<T>(&self, query: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).with(query)
    }

    /// Whether it is new.
    pub fn add(&self, key: &str, id: Option<&str>, event: &str, payload: &Value) -> Result<bool> {
        self.with(|sql| {
            Ok(sql.execute(
                "INSERT OR IGNORE INTO deliveries VALUES (?, ?, ?, ?)",
                (key, id, event, payload.to_string()),
            )? > 0)
        })
    }

    /// Whether nobody had begun it.
    pub fn begin(&self, key: &str) -> Result<bool> {
        self.with(|sql| {
            Ok(sql.execute("UPDATE deliveries SET payload = NULL WHERE key = ? AND payload NOT NULL", [key])? > 0)
        })
    }

    /// Unless it was begun.
    pub fn forget(&self, key: &str) -> Result<()> {
        self.with(|sql| sql.execute("DELETE FROM deliveries WHERE key = ? AND payload NOT NULL", [key]).map(drop))
    }

    pub fn waiting(&self) -> Result<Vec<(String, String, Value)>> {
        let read = |row: &rusqlite::Row<'_>| {
            Ok((row.get(0)?, row.get(1)?, serde_json::from_str(&row.get::<_, String>(2)?).unwrap_or_default()))
        };
        self.with(|sql| {
            sql.prepare("SELECT key, event, payload FROM deliveries WHERE payload NOT NULL")?
                .query_map([], read)?
                .collect()
        })
    }
}
