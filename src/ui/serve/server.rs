//! What every route shares.

use std::net::SocketAddr;

use super::history_writer::HistoryWriter;
use super::rates::Rates;
use crate::breaker::{Limits, Mode};

pub struct Options {
    pub address: SocketAddr,
    pub mode: Mode,
    pub limits: Limits,
    pub requests_per_second: u32,
}

pub struct Server {
    pub options: Options,
    pub writer: HistoryWriter,
    pub rates: Rates,
}

impl Options {
    /// Whether the server listens on loopback. Anywhere else, every caller needs a key.
    pub fn is_local(&self) -> bool {
        self.address.ip().is_loopback()
    }
}
