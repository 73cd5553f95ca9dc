//! The small process between the factory and a command, which sees to it that nothing outlives them.
//!
//! When the command ends, when the supervisor is told to stop, or when the factory dies (even by
//! `kill -9`), the supervisor ends the command's process group. On Linux it also adopts and ends every
//! descendant that left the group. Elsewhere it ends those that still have its mark among their variables.

#[cfg(unix)]
mod unix;

use std::ffi::OsStr;
use std::io::ErrorKind;
use std::path::PathBuf;
use std::time::Duration;

#[cfg(unix)]
pub use unix::main;

/// The first argument that makes the binary a supervisor.
pub const MODE: &str = "__keep";
/// The variable by which a command's descendants are known, where none can be adopted.
pub const MARK: &str = "LOOP_FACTORY_KEEPER";
/// The variable that holds a job's own while a sandbox's launchers run. The command itself never has it.
pub const PACKED: &str = "LOOP_FACTORY_INSIDE";
/// How long a command has between TERM and KILL.
pub const GRACE: Duration = Duration::from_secs(2);
const PARENT_POLL: Duration = Duration::from_millis(100);

/// This binary, even if an upgrade has replaced its file since it started.
pub fn own_binary() -> PathBuf {
    let running = PathBuf::from("/proc/self/exe");
    if running.exists() { running } else { std::env::current_exe().unwrap_or(running) }
}

/// This binary by a path that means the same to another program.
pub fn own_file() -> crate::base::error::Result<PathBuf> {
    // The kernel marks the path of a file that was replaced; its successor is there without the mark.
    let current = std::env::current_exe().unwrap_or_default();
    let replaced = current.to_str().and_then(|path| path.strip_suffix(" (deleted)"));
    super::fs::canonical(replaced.map_or(&current, |path| path.as_ref()))
}

/// Gives the supervisors of a factory that has just died the time to notice.
pub fn let_orphans_end() {
    std::thread::sleep(PARENT_POLL * 3);
}

/// Says why a program could not start, and gives the exit code that a shell would.
pub(super) fn cannot_start(program: &OsStr, cause: &std::io::Error) -> u8 {
    eprintln!("cannot start {}: {cause}", program.display());
    if cause.kind() == ErrorKind::NotFound { 127 } else { 126 }
}

/// Runs a command, and only waits for it. The factory ends its whole tree at a time limit or a signal.
#[cfg(windows)]
pub fn main(arguments: &[std::ffi::OsString]) -> u8 {
    let [_, program, arguments @ ..] = arguments else { return 2 };
    match std::process::Command::new(program).args(arguments).status() {
        Ok(status) => status.code().and_then(|code| code.try_into().ok()).unwrap_or(1),
        Err(cause) => cannot_start(program, &cause),
    }
}
