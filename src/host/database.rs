//! A SQLite file that several processes share.

use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::Connection;

use super::fs;
use crate::base::code::Code;
use crate::base::error::{Error, Result};

const FORMAT_VERSION: i64 = 1;

/// What a database's writes survive.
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
    /// Opens the file, and creates it with the schema if it is new.
    pub fn open(path: &Path, schema: &str, durability: Durability) -> Result<Self> {
        let folder = path.parent().unwrap_or(path);
        fs::make_dir(folder)?;
        let connection = Connection::open(path).map_err(|cause| failure(path, &cause))?;
        let database = Self { connection, path: path.to_owned() };
        let synchronous = match durability {
            Durability::PastAKill => "OFF",
            Durability::PastAPowerCut => "NORMAL",
        };
        database.with(|sql| sql.busy_timeout(Duration::from_secs(60)))?;
        database.with(|sql| sql.pragma_update(None, "synchronous", synchronous))?;
        let mut version = database.version()?;
        if version == 0 {
            // Changing the journal's mode does not wait for another process as other writes do.
            let _lock = fs::lock(folder)?;
            if database.version()? == 0 {
                database.create(schema)?;
            }
            version = database.version()?;
        }
        if version > FORMAT_VERSION {
            return Err(Error::usage(Code::NewerFormat, format!("{} was written by a newer version", path.display()))
                .hint("upgrade loop-factory"));
        }
        Ok(database)
    }

    /// The file's format version, which is zero until it has its tables.
    fn version(&self) -> Result<i64> {
        self.with(|sql| sql.pragma_query_value(None, "user_version", |row| row.get(0)))
    }

    fn create(&self, schema: &str) -> Result<()> {
        let create = format!(
            "PRAGMA journal_mode = WAL; BEGIN IMMEDIATE; {schema}; PRAGMA user_version = {FORMAT_VERSION}; COMMIT"
        );
        self.with(|sql| sql.execute_batch(&create))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Runs a query, and names the file in its error.
    pub fn with<T>(&self, query: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        query(&self.connection).map_err(|cause| failure(&self.path, &cause))
    }

    /// Does the work as one write, which is undone if it fails.
    pub fn transaction<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.execute("BEGIN IMMEDIATE")?;
        let result = work().and_then(|value| {
            self.execute("COMMIT")?;
            Ok(value)
        });
        if result.is_err() {
            let _ = self.execute("ROLLBACK");
        }
        result
    }

    fn execute(&self, statement: &str) -> Result<usize> {
        self.with(|sql| sql.prepare_cached(statement)?.execute([]))
    }
}

fn failure(path: &Path, cause: &rusqlite::Error) -> Error {
    let error = Error::failed(Code::Io, format!("cannot use {}: {cause}", path.display()))
        .hint("check the free space; if the file is damaged, delete its folder while nothing is running");
    fs::or_disk_full(error, path.parent().unwrap_or(path))
}
