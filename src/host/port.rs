//! A free loopback port for each job.

use std::collections::BTreeSet;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::{Mutex, PoisonError};

static TAKEN: Mutex<BTreeSet<u16>> = Mutex::new(BTreeSet::new());

/// A reserved port. No other job of this process gets its number until it is dropped.
pub struct Port(pub u16);

impl Port {
    /// Reserves a port that nothing listens on. `None` on a machine with no loopback.
    pub fn free() -> Option<Self> {
        let mut taken = TAKEN.lock().unwrap_or_else(PoisonError::into_inner);
        for _ in 0..100 {
            let offered = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).ok()?.local_addr().ok()?.port();
            if taken.insert(offered) {
                return Some(Self(offered));
            }
        }
        None
    }
}

impl Drop for Port {
    fn drop(&mut self) {
        TAKEN.lock().unwrap_or_else(PoisonError::into_inner).remove(&self.0);
    }
}
