//! A SQLite file that several processes share.

use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::Connection;

use super::fs;
use crate::base::code::Code;
use crate::base::error::{Error, Result};

const FORMAT_VERSION: i64 = 1;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Durability {
    /// Never waits for the disk, so a power cut can damage it.
    PastAKill,
    /// A power cut can lose the latest writes, and no more.
    PastAPowerCut,
}

pub struct Database {
    connection: Connection,
    path: PathBuf,
}

impl Database {
    pub fn open(path: &Path, schema: &str, durability: Durability) -> Result<Self> {
        let folder = path.parent().unwrap_or(path);
        fs::make_dir(folder)?;
        let connection = Connection::open(path).map_err(|cause| failure(path, &cause))?;
        let database = Self { connection, path: path.to_owned() };
        let synchronous = if durability == Durability::PastAKill { "OFF" } else { "NORMAL" };
        database.with(|sql| {
            sql.busy_timeout(Duration::from_secs(60)).and_then(|()| sql.pragma_update(None, "synchronous", synchronous))
        })?;
        let version = || database.with(|sql| sql.pragma_query_value(None, "user_version", |row| row.get::<_, i64>(0)));
        let mut found = version()?;
        if found == 0 {
            // Changing the journal's mode does not wait for another process as other writes do.
            let _lock = fs::lock(folder)?;
            let create = format!(
                "PRAGMA journal_mode = WAL; BEGIN IMMEDIATE; {schema}; PRAGMA user_version = {FORMAT_VERSION}; COMMIT"
            );
            if version()? == 0 {
                database.with(|sql| sql.execute_batch(&create))?;
            }
            found = version()?;
        }
        if found > FORMAT_VERSION {
            return Err(Error::usage(Code::NewerFormat, format!("{} was written by a newer version", path.display()))
                .hint("upgrade loop-factory"));
        }
        Ok(database)
    }

    pub fn with<T>(&self, query: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        query(&self.connection).map_err(|cause| failure(&self.path, &cause))
    }

    pub fn transaction<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let say = |statement| self.with(|sql| sql.prepare_cached(statement)?.execute([]));
        say("BEGIN IMMEDIATE")?;
        let result = work().and_then(|value| say("COMMIT").map(|_| value));
        if result.is_err() {
            let _ = say("ROLLBACK");
        }
        result
    }
}

fn failure(path: &Path, cause: &rusqlite::Error) -> Error {
    Error::failed(Code::Io, format!("cannot use {}: {cause}", path.display()))
        .hint("check the free space; if the file is damaged, delete its folder while nothing is running")
}
