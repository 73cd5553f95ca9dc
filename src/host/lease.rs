//! Leases in SQLite: one holder for each key, and a fence that only rises.
//!
//! A lease is free when its holder has died, or has not renewed it in time. A holder that was only
//! paused finds a higher fence when it wakes, and can write nothing more.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, OnceLock, PoisonError, mpsc};
use std::time::{Duration, Instant};

use rusqlite::{Connection, OptionalExtension};

use super::database::{Database, Durability};
use super::process::Abort;
use super::{clock, fs, supervisor, verbose};
use crate::base::code::Code;
use crate::base::error::{Error, Exit, Result};

const POLL: Duration = Duration::from_millis(200);
const SCHEMA: &str = "CREATE TABLE IF NOT EXISTS leases (
    key TEXT PRIMARY KEY, fence INTEGER NOT NULL UNIQUE, expires_ms INTEGER NOT NULL, cancelled INTEGER NOT NULL
)";

/// The leases of one repository.
#[derive(Clone)]
pub struct Leases {
    folder: PathBuf,
    database: Arc<Mutex<Database>>,
}

struct Row {
    fence: i64,
    /// When it runs out, or zero once it is released.
    expires_ms: i64,
    cancelled: bool,
}

impl Leases {
    pub fn open(folder: &Path) -> Result<Self> {
        let database = Database::open(&folder.join("leases.db"), SCHEMA, Durability::PastAPowerCut)?;
        Ok(Self { folder: folder.to_owned(), database: Arc::new(Mutex::new(database)) })
    }

    fn with<T>(&self, query: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        self.database.lock().unwrap_or_else(PoisonError::into_inner).with(query)
    }

    fn row(&self, key: &str) -> Result<Option<Row>> {
        let read =
            |row: &rusqlite::Row<'_>| Ok(Row { fence: row.get(0)?, expires_ms: row.get(1)?, cancelled: row.get(2)? });
        self.with(|database| {
            database.query_row("SELECT fence, expires_ms, cancelled FROM leases WHERE key = ?", [key], read).optional()
        })
    }

    /// The folder that the holder of a fence keeps locked for as long as it lives.
    fn holder_folder(&self, fence: i64) -> PathBuf {
        self.folder.join(format!("holders/{fence}"))
    }

    /// Whether a holder is alive, even a paused one.
    pub fn is_held(&self, key: &str) -> Result<bool> {
        Ok(self.row(key)?.is_some_and(|row| row.expires_ms > 0 && fs::is_locked(&self.holder_folder(row.fence))))
    }

    /// Takes the lease on a key, and keeps it renewed. `None` while another holds it.
    pub fn acquire(&self, key: &str, term: Duration) -> Result<Option<Lease>> {
        let lock = fs::lock(&self.folder)?;
        let unreleased = self.row(key)?.filter(|row| row.expires_ms > 0);
        let taken_from_live_holder = self.is_held(key)?;
        if let Some(holder) = &unreleased
            && taken_from_live_holder
            && holder.expires_ms > clock::now_ms()
        {
            drop(lock);
            tracing::debug!(target: verbose::LEASE, "{key}: refused, since a live runner holds fence {}", holder.fence);
            return Ok(None);
        }
        // Not by `RETURNING`, whose row arrives before a commit that may still fail.
        let take = "INSERT OR REPLACE INTO leases SELECT ?, COALESCE(MAX(fence), 0) + 1, ?, 0 FROM leases";
        self.with(|database| database.execute(take, (key, expiry(term))))?;
        let fence = self.row(key)?.ok_or_else(lost_error)?.fence;
        fs::make_dir(&self.holder_folder(fence))?;
        let holder_lock = fs::lock(&self.holder_folder(fence))?;
        drop(lock);
        if let Some(previous) = unreleased {
            let why = if taken_from_live_holder { "did not renew it in time" } else { "has died" };
            tracing::debug!(target: verbose::LEASE, "{key}: taken over from fence {}, whose holder {why}", previous.fence);
            if !taken_from_live_holder {
                fs::remove(&self.holder_folder(previous.fence))?;
                supervisor::let_orphans_end();
            }
        }
        tracing::debug!(target: verbose::LEASE, "{key}: acquired with fence {fence}");
        let ended = Arc::new(OnceLock::new());
        let renewing = self.start_renewing(key.to_owned(), fence, term, Arc::clone(&ended));
        Ok(Some(Lease {
            leases: self.clone(),
            key: key.to_owned(),
            fence,
            taken_from_live_holder,
            ended,
            _holder_lock: holder_lock,
            _renewing: renewing,
        }))
    }

    /// Renews a lease on another thread until the sender is dropped. Sets `ended` once it is lost or cancelled.
    fn start_renewing(&self, key: String, fence: i64, term: Duration, ended: Arc<OnceLock<Error>>) -> Sender<()> {
        let (sender, dropped) = mpsc::channel();
        let leases = self.clone();
        std::thread::spawn(move || {
            let mut renewed = Instant::now();
            while dropped.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
                let Ok(Some(row)) = leases.row(&key) else { continue };
                if row.fence != fence {
                    tracing::debug!(target: verbose::LEASE, "{key}: fence {fence} lost to fence {}", row.fence);
                    let _ = ended.set(lost_error());
                    return;
                }
                if row.cancelled && ended.get().is_none() {
                    tracing::debug!(target: verbose::LEASE, "{key}: fence {fence} cancelled");
                    let _ = ended.set(cancelled_error());
                }
                // After the machine has slept, only the wall clock shows that the term is nearly over.
                if renewed.elapsed() > term / 4 || row.expires_ms < expiry(term / 2) {
                    let renew = "UPDATE leases SET expires_ms = ? WHERE fence = ? AND expires_ms > 0";
                    let _ = leases.with(|database| database.execute(renew, (expiry(term), fence)));
                    renewed = Instant::now();
                }
            }
        });
        sender
    }

    /// Asks the holder to stop.
    pub fn cancel(&self, key: &str) -> Result<()> {
        self.with(|database| database.execute("UPDATE leases SET cancelled = 1 WHERE key = ?", [key]))?;
        tracing::debug!(target: verbose::LEASE, "{key}: asked its holder to cancel");
        Ok(())
    }
}

/// A lease that this process holds, until it is dropped.
pub struct Lease {
    leases: Leases,
    key: String,
    pub fence: i64,
    /// Whether it was taken from a holder that is still alive, and whose commands may still be running.
    pub taken_from_live_holder: bool,
    ended: Arc<OnceLock<Error>>,
    _holder_lock: fs::Lock,
    _renewing: Sender<()>,
}

impl Lease {
    /// The right to write: the lease cannot change hands until this is dropped.
    pub fn guard(&self) -> Result<fs::Lock> {
        let lock = fs::lock(&self.leases.folder)?;
        if self.leases.row(&self.key)?.is_some_and(|row| row.fence == self.fence) {
            return Ok(lock);
        }
        drop(lock);
        tracing::debug!(target: verbose::LEASE, "{}: fence {} lost, so a write is refused", self.key, self.fence);
        Err(lost_error())
    }

    /// An abort that ends commands once the lease is lost or cancelled.
    pub fn abort(&self) -> Abort {
        let ended = Arc::clone(&self.ended);
        Abort::default().or_when(move || ended.get().cloned())
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        // If either fails, the lease is free all the same once its holder's folder is unlocked.
        let _ = self
            .leases
            .with(|database| database.execute("UPDATE leases SET expires_ms = 0 WHERE fence = ?", [self.fence]));
        let _ = fs::remove(&self.leases.holder_folder(self.fence));
        tracing::debug!(target: verbose::LEASE, "{}: fence {} released", self.key, self.fence);
    }
}

fn expiry(term: Duration) -> i64 {
    clock::now_ms() + term.as_millis() as i64
}

fn cancelled_error() -> Error {
    Error { code: Code::Cancelled, message: "cancelled".into(), ..Error::interrupted(15) }
}

fn lost_error() -> Error {
    Error::new(Exit::Refused, Code::LeaseLost, "it was paused for too long, and another runner took over")
        .hint("see `loop-factory runs list`")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_has_one_holder_and_a_late_holder_is_fenced_out() {
        let scratch = tempfile::tempdir().unwrap();
        let leases = Leases::open(scratch.path()).unwrap();
        let acquire = |key| leases.acquire(key, Duration::from_secs(3600)).unwrap();
        let mut first = acquire("a").unwrap();
        assert!(acquire("a").is_none());
        first._renewing = mpsc::channel().0;
        leases.with(|database| database.execute("UPDATE leases SET expires_ms = 1", [])).unwrap();

        let second = acquire("a").unwrap();
        assert!(second.taken_from_live_holder && second.fence > first.fence);
        assert_eq!(first.guard().err().unwrap().code, "lease-lost");
        drop(first);
        assert!(second.guard().is_ok() && acquire("a").is_none());
        let fence = second.fence;
        drop(second);
        assert!(acquire("a").is_some_and(|third| third.fence > fence && !third.taken_from_live_holder));
    }
}
