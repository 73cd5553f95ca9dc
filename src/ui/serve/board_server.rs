//! What the board's routes share: the factory, the token, and the board as it changes.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use axum::Extension;
use axum::http::HeaderMap;
use tokio::sync::watch;

use super::auth;
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::signature;
use crate::config::project::Project;
use crate::factory::Factory;
use crate::features::board::{self, Board, PlanCard};
use crate::host::clock;

pub(super) type SharedBoard = Extension<Arc<BoardServer>>;

pub struct BoardServer {
    factory: Factory,
    pub token: String,
    pub(super) started_ms: i64,
    /// The board as it changes. The first visit starts it, so that a server for the breaker alone watches nothing.
    feed: OnceLock<watch::Receiver<Latest>>,
}

#[derive(Default)]
struct Latest {
    /// A number that rises with every change. It follows the clock, so that a page never has that of an earlier server.
    version: u64,
    /// The board, once it has been read.
    board: Option<Result<Board>>,
}

impl BoardServer {
    pub fn open(factory: Factory) -> Result<Self> {
        Ok(Self { factory, token: clock::random_hex(16)?, started_ms: clock::now_ms(), feed: OnceLock::new() })
    }

    fn feed(&self) -> watch::Receiver<Latest> {
        self.feed.get_or_init(|| start_feed(self.factory.project.clone())).clone()
    }

    /// The latest board. It waits for the first to be read.
    pub(super) async fn board(&self) -> Result<Board> {
        let mut feed = self.feed();
        if let Ok(latest) = feed.wait_for(|latest| latest.board.is_some()).await
            && let Some(board) = &latest.board
        {
            return board.clone();
        }
        Err(Error::failed(Code::Io, "the queue could not be read").hint("start the server again"))
    }

    /// Gives the board's version, once that is not the one that was seen or the time is up.
    pub(super) async fn next_version(&self, seen: u64, limit: Duration) -> u64 {
        let mut feed = self.feed();
        let _ = tokio::time::timeout(limit, feed.wait_for(|latest| latest.version != seen)).await;
        feed.borrow().version
    }

    /// These need no settings, so the board still shows while those are broken.
    pub(super) async fn unfinished_plans(&self) -> Result<Vec<PlanCard>> {
        let project = self.factory.project.clone();
        in_the_background(move || Ok(board::plans(&project))).await
    }

    /// Whether a request carries the token, in its headers or else in its query.
    pub(super) fn admits(&self, headers: &HeaderMap, query_token: Option<&str>) -> bool {
        let Some(sent) = auth::bearer_in(headers).or(query_token) else { return false };
        // By their signatures, so that the comparison takes the same time whatever was sent.
        signature::verify(&self.token, sent.as_bytes(), &signature::sign(&self.token, self.token.as_bytes()))
    }

    /// Does work away from the thread that answers requests, with the settings as they are now.
    pub(super) async fn work<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Factory) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let factory = self.factory.clone();
        in_the_background(move || work(&factory.reopened()?)).await
    }
}

async fn in_the_background<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(|cause| Error::failed(Code::Io, cause.to_string()))?
}

fn start_feed(project: Project) -> watch::Receiver<Latest> {
    let (sender, receiver) = watch::channel(Latest::default());
    let publish = move |board: Result<Board>| {
        sender.send_modify(|latest| {
            latest.version = (latest.version + 1).max(clock::now_ms().unsigned_abs());
            latest.board = Some(board);
        });
    };
    std::thread::spawn(move || {
        if let Err(error) = Board::follow(&project, |board| publish(Ok(board))) {
            publish(Err(error));
        }
    });
    receiver
}
