//! Whether this host can keep a lease honest: its platform, its file system and its clock.

use std::path::Path;
use std::time::Duration;

use super::clock::Stopwatch;
use crate::error::{Error, Result};

pub fn platform() -> Result<String> {
    use std::env::consts::{ARCH, OS};
    match (OS, ARCH) {
        ("linux" | "macos", "x86_64" | "aarch64") => Ok(format!("{OS} {ARCH}")),
        _ => Err(unfit(format!("runs are not supported on {OS} {ARCH}"), "use Linux or macOS, on x86-64 or arm64")),
    }
}

/// Locks and SQLite cannot be trusted on a network or user-space file system.
pub fn local_file_system(path: &Path) -> Result<()> {
    let statistics = path.ancestors().find_map(|existing| rustix::fs::statfs(existing).ok());
    match statistics.and_then(|statistics| remote_kind(&statistics)) {
        Some(kind) => Err(unfit(
            format!("{} is on {kind}, where locks cannot be trusted", path.display()),
            "keep the clone and XDG_STATE_HOME on a local disk",
        )),
        None => Ok(()),
    }
}

#[cfg(target_os = "linux")]
fn remote_kind(statistics: &rustix::fs::StatFs) -> Option<String> {
    let kind = match statistics.f_type as u32 {
        0x6969 => "nfs",
        0x517B | 0xFF53_4D42 | 0xFE53_4D42 => "smb",
        0x6573_5546 => "fuse",
        0x0102_1997 => "9p",
        _ => return None,
    };
    Some(kind.to_owned())
}

#[cfg(not(target_os = "linux"))]
fn remote_kind(statistics: &rustix::fs::StatFs) -> Option<String> {
    let letters = statistics.f_fstypename.iter().take_while(|&&letter| letter != 0);
    let name: String = letters.map(|&letter| letter as u8 as char).collect();
    ["nfs", "smb", "fuse", "webdav"].iter().any(|kind| name.contains(kind)).then_some(name)
}

/// Over the time that the stopwatch has run.
pub fn steady_clock(stopwatch: &Stopwatch) -> Result<()> {
    let drift = stopwatch.drift();
    if drift > Duration::from_secs(1) {
        let message = format!("the clock jumped by {:.1} s just now", drift.as_secs_f64());
        return Err(unfit(message, "let it settle, then run the command again"));
    }
    Ok(())
}

fn unfit(message: String, hint: &str) -> Error {
    Error::refused("unfit-host", message).hint(hint)
}
