//! What the board's routes share: the factory, the token, and the board as it changes.

use std::sync::OnceLock;

use axum::http::HeaderMap;
use serde::Deserialize;
use tokio::sync::watch;

use super::auth;
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::signature;
use crate::factory::Factory;
use crate::features::board::Board;

/// A number that rises with every change, and the board, once it has been read.
type Latest = (u64, Option<Result<Board>>);

pub struct BoardServer {
    factory: Factory,
    pub token: String,
    /// Started by the first visit, so that a server for the breaker alone watches nothing.
    feed: OnceLock<watch::Receiver<Latest>>,
}

#[derive(Deserialize, Default)]
#[serde(default)]
pub struct Wanted {
    pub after: u64,
    pub find: String,
    pub limit: Option<usize>,
    pub token: Option<String>,
}

impl BoardServer {
    pub fn open(factory: Factory) -> Result<Self> {
        Ok(Self { factory, token: crate::host::clock::random_hex(16)?, feed: OnceLock::new() })
    }

    pub(super) fn feed(&self) -> watch::Receiver<Latest> {
        let start = || {
            let ((sender, receiver), project) = (watch::channel((0, None)), self.factory.project.clone());
            let publish = move |board| sender.send_modify(|latest: &mut Latest| *latest = (latest.0 + 1, Some(board)));
            std::thread::spawn(move || {
                Board::follow(&project, |board| publish(Ok(board))).map_err(|error| publish(Err(error)))
            });
            receiver
        };
        self.feed.get_or_init(start).clone()
    }

    pub(super) async fn board(&self) -> Result<Board> {
        let mut feed = self.feed();
        let latest = feed.wait_for(|(_, board)| board.is_some()).await.ok().and_then(|latest| latest.1.clone());
        latest.unwrap_or_else(|| {
            Err(Error::failed(Code::Io, "the queue could not be read").hint("start the server again"))
        })
    }

    pub(super) fn admits(&self, headers: &HeaderMap, wanted: &Wanted) -> bool {
        // By their signatures, so that the comparison takes the same time whatever was sent.
        let is_token = |sent: &str| {
            signature::verify(&self.token, sent.as_bytes(), &signature::sign(&self.token, self.token.as_bytes()))
        };
        auth::bearer_in(headers).or(wanted.token.as_deref()).is_some_and(is_token)
    }

    /// Away from the thread that answers requests, with the settings as they are now.
    pub(super) async fn work<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Factory) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let factory = self.factory.clone();
        let done = tokio::task::spawn_blocking(move || work(&factory.reopened()?)).await;
        done.map_err(|cause| Error::failed(Code::Io, cause.to_string()))?
    }
}
