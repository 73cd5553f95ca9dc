//! A loan that is in place: its files are in the private home, and are kept current until it is dropped.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use super::helper::KeyHelper;
use super::loan::{LentFile, Loan, Terms};
use super::renewal::Renewal;
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::host::fs::{self, SharedFile};
use crate::host::process::Abort;
use crate::host::ticker::Ticker;

/// How often a lent login is compared with the user's.
const RENEWAL_POLL: Duration = Duration::from_millis(50);
const SHORTEST_KEY_LIFE: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct BorrowedLogin {
    renewals: Renewals,
    tickers: Vec<Ticker>,
    is_returned: Arc<AtomicBool>,
    home: PathBuf,
    /// What is removed at the end, from the private home.
    places: Vec<String>,
    keys: Option<PathBuf>,
}

#[derive(Clone, Default)]
struct Renewals(Arc<Mutex<Vec<Renewal>>>);

impl Renewals {
    fn carry_over(&self) {
        for renewal in self.0.lock().unwrap_or_else(PoisonError::into_inner).iter_mut() {
            renewal.carry_over();
        }
    }
}

impl Loan {
    /// Runs each key helper, to see that it works.
    pub fn try_helpers(&self) -> Result<()> {
        self.helpers.iter().try_for_each(|helper| helper.run(&Abort::default()).map(drop))
    }
}

impl BorrowedLogin {
    /// Takes the loan's files and helpers. Its variables and paths are for the caller to give to the agent.
    pub fn of(loan: &mut Loan, terms: &Terms<'_>, abort: &Abort) -> Result<Self> {
        let mut borrowed = Self::default();
        borrowed.home = terms.home.to_owned();
        for folder in &loan.folders {
            borrowed.places.push(folder.clone());
            fs::make_private_dir(&fs::clear_path(terms.home, folder)?)?;
        }
        for (library, place) in &loan.links {
            fs::link(library, &fs::clear_path(terms.home, place)?)?;
        }
        let mut renewals = Vec::new();
        for LentFile { place, text, original } in std::mem::take(&mut loan.files) {
            let path = fs::clear_path(terms.home, &place)?;
            borrowed.places.push(place);
            fs::create_unsynced(&path, &text, 0o600)?;
            if let Some(original) = original {
                renewals.extend(Renewal::of(original, SharedFile::hold(&path)?, text));
            }
        }
        if !renewals.is_empty() {
            borrowed.renewals = Renewals(Arc::new(Mutex::new(renewals)));
            let renewals = borrowed.renewals.clone();
            borrowed.tickers.push(Ticker::every(RENEWAL_POLL, move || renewals.carry_over()));
        }
        if !loan.helpers.is_empty() {
            borrowed.keys = Some(terms.keys.to_owned());
            fs::remove(terms.keys)?;
            fs::make_private_dir(terms.keys)?;
            loan.readable.push(terms.keys.to_owned());
        }
        for helper in std::mem::take(&mut loan.helpers) {
            helper.renew(abort)?;
            borrowed.keep_renewing(helper, loan.key_life);
        }
        Ok(borrowed)
    }

    /// If the helper fails later, the agent keeps the last key, and says so itself once that is refused.
    fn keep_renewing(&mut self, helper: KeyHelper, key_life: Duration) {
        let is_returned = Arc::clone(&self.is_returned);
        let abort = Abort::default().or_when(move || {
            is_returned.load(Ordering::Relaxed).then(|| Error::failed(Code::Login, "the login was returned"))
        });
        self.tickers.push(Ticker::every(key_life.max(SHORTEST_KEY_LIFE), move || drop(helper.renew(&abort))));
    }
}

impl Drop for BorrowedLogin {
    fn drop(&mut self) {
        self.is_returned.store(true, Ordering::Relaxed);
        self.tickers.clear();
        self.renewals.carry_over();
        // Files go before the folders that hold them.
        for place in self.places.iter().rev() {
            let _ = fs::clear_path(&self.home, place);
        }
        if let Some(keys) = &self.keys {
            let _ = fs::remove(keys);
        }
    }
}
