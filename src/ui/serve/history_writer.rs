//! The one thread that uses the history. Requests that arrive together share a commit, and are answered after it.

use std::sync::mpsc;

use tokio::sync::oneshot;

use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::breaker::History;
use crate::host::clock;

const LARGEST_BATCH: usize = 256;
const PRUNE_EVERY_MS: i64 = 3600 * 1000;

/// Does its work, and gives back the way to answer once that is committed.
type HistoryTask = Box<dyn FnOnce(&History) -> Result<Box<dyn FnOnce() + Send>> + Send>;

pub struct HistoryWriter(mpsc::Sender<HistoryTask>);

impl HistoryWriter {
    pub fn start(history: History) -> Self {
        let (sender, errands) = mpsc::channel::<HistoryTask>();
        std::thread::spawn(move || {
            let mut pruned_ms = 0;
            while let Ok(first) = errands.recv() {
                let batch = std::iter::once(first).chain(errands.try_iter().take(LARGEST_BATCH));
                let committed = history.together(|| {
                    if clock::now_ms() - pruned_ms > PRUNE_EVERY_MS {
                        pruned_ms = clock::now_ms();
                        history.prune(pruned_ms)?;
                    }
                    batch.map(|task| task(&history)).collect::<Result<Vec<_>>>()
                });
                match committed {
                    Ok(answers) => answers.into_iter().for_each(|answer| answer()),
                    Err(error) => eprintln!("error: {error}"),
                }
            }
        });
        Self(sender)
    }

    pub async fn ask<T: Send + 'static>(&self, work: impl FnOnce(&History) -> Result<T> + Send + 'static) -> Result<T> {
        let (sender, answer) = oneshot::channel();
        let _ = self.0.send(Box::new(move |history| {
            let value = work(history)?;
            Ok(Box::new(move || _ = sender.send(value)))
        }));
        answer.await.map_err(|_| {
            Error::failed(Code::Io, "the history could not be written")
                .hint("send it again; the server's stderr has the cause")
        })
    }
}
