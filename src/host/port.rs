//! A free loopback port for each job.

use std::collections::BTreeSet;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::{Mutex, PoisonError};

static TAKEN: Mutex<BTreeSet<u16>> = Mutex::new(BTreeSet::new());

/// No other job of this process gets its number until it is dropped.
pub struct Port(pub u16);

impl Port {
    /// `None` on a machine with no loopback.
    pub fn free() -> Option<Self> {
        let offered = || Some(TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).ok()?.local_addr().ok()?.port());
        let mut taken = TAKEN.lock().unwrap_or_else(PoisonError::into_inner);
        std::iter::from_fn(offered).take(100).find(|&port| taken.insert(port)).map(Self)
    }
}

impl Drop for Port {
    fn drop(&mut self) {
        TAKEN.lock().unwrap_or_else(PoisonError::into_inner).remove(&self.0);
    }
}
