//! The async runtime, which only the servers start.

use super::signals;
use crate::base::code::Code;
use crate::base::error::{Error, Result};

/// Runs a server until it ends, or a signal comes.
pub fn block_on(server: impl Future<Output = Result<()>>) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(|cause| Error::failed(Code::Io, format!("cannot start a server: {cause}")))?;
    let (wake, mut woken) = tokio::sync::mpsc::unbounded_channel();
    signals::on_arrival(move || {
        let _ = wake.send(());
    });
    let signalled = async {
        woken.recv().await;
        signals::check()
    };
    let ended = runtime.block_on(async {
        tokio::select! {
            ended = server => ended,
            ended = signalled => ended,
        }
    });
    // A check that is still running is ended by its supervisor.
    runtime.shutdown_background();
    ended
}
