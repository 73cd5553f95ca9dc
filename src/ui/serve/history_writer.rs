//! The one thread that uses the history. Requests that arrive together share a commit, and are answered after it.

use std::sync::mpsc;

use tokio::sync::oneshot;

use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::breaker::History;
use crate::host::{clock, mask};

const LARGEST_BATCH: usize = 256;
const PRUNE_EVERY_MS: i64 = 3600 * 1000;

/// Sends a task's result to whoever waits for it.
type Reply = Box<dyn FnOnce() + Send>;
/// Does its work, and gives back the reply to send once that is committed.
type Task = Box<dyn FnOnce(&History) -> Result<Reply> + Send>;

pub struct HistoryWriter(mpsc::Sender<Task>);

impl HistoryWriter {
    pub fn start(history: History) -> Self {
        let (sender, tasks) = mpsc::channel();
        std::thread::spawn(move || work_through(&tasks, &history));
        Self(sender)
    }

    /// Has the thread do some work, and gives its result once that is committed.
    pub async fn ask<T: Send + 'static>(&self, work: impl FnOnce(&History) -> Result<T> + Send + 'static) -> Result<T> {
        let (sender, answer) = oneshot::channel();
        let task: Task = Box::new(move |history| {
            let value = work(history)?;
            Ok(Box::new(move || {
                // Whoever asked may have hung up.
                let _ = sender.send(value);
            }))
        });
        // A task that is not taken is dropped, which ends the wait below.
        let _ = self.0.send(task);
        answer.await.map_err(|_| {
            Error::failed(Code::Io, "the history could not be written")
                .hint("send it again; the server's stderr has the cause")
        })
    }
}

fn work_through(tasks: &mpsc::Receiver<Task>, history: &History) {
    let mut pruned_ms = 0;
    while let Ok(first) = tasks.recv() {
        let batch = std::iter::once(first).chain(tasks.try_iter().take(LARGEST_BATCH));
        let committed = history.together(|| {
            if clock::now_ms() - pruned_ms > PRUNE_EVERY_MS {
                pruned_ms = clock::now_ms();
                history.prune(pruned_ms)?;
            }
            batch.map(|task| task(history)).collect::<Result<Vec<Reply>>>()
        });
        match committed {
            Ok(replies) => {
                for reply in replies {
                    reply();
                }
            }
            Err(error) => eprintln!("error: {}", mask::words(&error.message)),
        }
    }
}
