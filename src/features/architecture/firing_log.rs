//! Remembers which occasions each loop has fired for, and up to when it has been looked at.

use jiff::Timestamp;
use rusqlite::OptionalExtension;

use crate::base::error::Result;
use crate::host::database::{Database, Durability};
use crate::host::git::Repository;

const SCHEMA: &str = "CREATE TABLE firings (loop TEXT, occasion TEXT, PRIMARY KEY (loop, occasion));
    CREATE TABLE seen (loop TEXT PRIMARY KEY, until INTEGER)";

/// The log that all schedulers of one clone share. A `key` names one loop of one map of one project.
pub struct FiringLog(Database);

impl FiringLog {
    pub fn open(repository: &Repository) -> Result<Self> {
        let path = repository.state_dir().join("schedule/firings.db");
        Ok(Self(Database::open(&path, SCHEMA, Durability::PastAPowerCut)?))
    }

    /// The latest time at which a scheduler looked at the loop, if one has.
    pub fn seen_until(&self, key: &str) -> Result<Option<Timestamp>> {
        let query = "SELECT until FROM seen WHERE loop = ?";
        let second = self.0.with(|sql| sql.query_row(query, [key], |row| row.get(0)).optional())?;
        Ok(second.and_then(|second| Timestamp::from_second(second).ok()))
    }

    pub fn has_fired(&self, key: &str, occasion: &str) -> Result<bool> {
        let query = "SELECT 1 FROM firings WHERE loop = ? AND occasion = ?";
        self.0.with(|sql| sql.prepare_cached(query)?.exists((key, occasion)))
    }

    /// Records the occasions as fired, and the time of the look. Says whether any was still unclaimed.
    pub fn claim(&self, key: &str, occasions: &[String], seen_until: Option<Timestamp>) -> Result<bool> {
        self.0.transaction(|| {
            if let Some(time) = seen_until {
                let see = "INSERT INTO seen VALUES (?1, ?2) ON CONFLICT DO UPDATE SET until = MAX(until, ?2)";
                self.0.with(|sql| sql.execute(see, (key, time.as_second())))?;
            }
            let mut inserted = 0;
            for occasion in occasions {
                let insert = "INSERT OR IGNORE INTO firings VALUES (?, ?)";
                inserted += self.0.with(|sql| sql.execute(insert, (key, occasion)))?;
            }
            Ok(inserted > 0)
        })
    }
}
