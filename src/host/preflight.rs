//! Whether this host can keep a lease honest: its platform, its file system and its clock.

use std::path::Path;
use std::time::Duration;

use super::clock::Stopwatch;
use crate::base::code::Code;
use crate::base::error::{Error, Result};

/// The name of this platform, if runs are supported on it.
pub fn platform() -> Result<String> {
    use std::env::consts::{ARCH, OS};
    match (OS, ARCH) {
        ("linux" | "macos", "x86_64" | "aarch64") => Ok(format!("{OS} {ARCH}")),
        _ => Err(unfit(format!("runs are not supported on {OS} {ARCH}"), "use Linux or macOS, on x86-64 or arm64")),
    }
}

/// Refuses a network or user-space file system, where locks and SQLite cannot be trusted.
pub fn local_file_system(path: &Path) -> Result<()> {
    match path.ancestors().find(|folder| folder.exists()).and_then(super::os::remote_file_system) {
        Some(kind) => Err(unfit(
            format!("{} is on {kind}, where locks cannot be trusted", path.display()),
            "keep the clone and XDG_STATE_HOME on a local disk",
        )),
        None => Ok(()),
    }
}

/// Refuses a clock that has jumped while the stopwatch ran.
pub fn steady_clock(stopwatch: &Stopwatch) -> Result<()> {
    let drift = stopwatch.drift();
    if drift > Duration::from_secs(1) {
        let message = format!("the clock jumped by {:.1} s just now", drift.as_secs_f64());
        return Err(unfit(message, "let it settle, then run the command again"));
    }
    Ok(())
}

fn unfit(message: String, hint: &str) -> Error {
    Error::refused(Code::UnfitHost, message).hint(hint)
}
