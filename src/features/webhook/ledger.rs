//! The deliveries that have been seen. Each keeps its payload until work on it begins.

use std::sync::{Mutex, PoisonError};

use rusqlite::Connection;
use serde_json::Value;

use crate::base::error::Result;
use crate::host::database::{Database, Durability};
use crate::host::git::Repository;

const SCHEMA: &str =
    "CREATE TABLE deliveries (key TEXT PRIMARY KEY, id TEXT UNIQUE, event TEXT NOT NULL, payload TEXT)";

/// One call of the webhook.
pub struct Delivery {
    /// The digest of its body, by which a redelivery is known.
    pub key: String,
    /// The forge's name for what happened, such as `push`.
    pub event: String,
    pub payload: Value,
}

pub struct Ledger(Mutex<Database>);

impl Ledger {
    pub fn open(repository: &Repository) -> Result<Self> {
        let path = repository.state_dir().join("webhook/deliveries.db");
        Ok(Self(Mutex::new(Database::open(&path, SCHEMA, Durability::PastAPowerCut)?)))
    }

    fn with<T>(&self, query: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).with(query)
    }

    /// Stores a delivery, with the forge's id for it, and says whether it is new.
    pub fn add(&self, delivery: &Delivery, id: Option<&str>) -> Result<bool> {
        let row = (&delivery.key, id, &delivery.event, delivery.payload.to_string());
        let added = self.with(|sql| sql.execute("INSERT OR IGNORE INTO deliveries VALUES (?, ?, ?, ?)", row))?;
        Ok(added > 0)
    }

    /// Marks a delivery as begun, and says whether nobody had begun it.
    pub fn begin(&self, key: &str) -> Result<bool> {
        let statement = "UPDATE deliveries SET payload = NULL WHERE key = ? AND payload NOT NULL";
        let marked = self.with(|sql| sql.execute(statement, [key]))?;
        Ok(marked > 0)
    }

    /// Drops a delivery, unless it was begun.
    pub fn forget(&self, key: &str) -> Result<()> {
        self.with(|sql| sql.execute("DELETE FROM deliveries WHERE key = ? AND payload NOT NULL", [key]))?;
        Ok(())
    }

    /// The deliveries that nobody has begun.
    pub fn waiting(&self) -> Result<Vec<Delivery>> {
        self.with(|sql| {
            let mut query = sql.prepare("SELECT key, event, payload FROM deliveries WHERE payload NOT NULL")?;
            query.query_map([], delivery_of)?.collect()
        })
    }
}

/// Reads a row. A damaged payload asks for nothing, so that it cannot keep the server from starting.
fn delivery_of(row: &rusqlite::Row<'_>) -> rusqlite::Result<Delivery> {
    let payload: String = row.get(2)?;
    Ok(Delivery { key: row.get(0)?, event: row.get(1)?, payload: serde_json::from_str(&payload).unwrap_or_default() })
}
