//! The small process between the factory and a command, which sees to it that nothing outlives them.
//!
//! When the command ends, when the keeper is told to stop, or when the factory dies (even by
//! `kill -9`), the keeper ends the command's process group. On Linux it also adopts and ends every
//! descendant that left the group.

use std::ffi::{OsStr, OsString};
use std::io::ErrorKind;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use rustix::io::Errno;
use rustix::process::{self, Pid, Signal, WaitOptions};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

/// The first argument that makes the binary a keeper.
pub const MODE: &str = "__keep";
/// How long a command has between TERM and KILL.
pub const GRACE: Duration = Duration::from_secs(2);
const PARENT_POLL: Duration = Duration::from_millis(100);

/// This binary, even if an upgrade has replaced its file since it started.
pub fn own_binary() -> PathBuf {
    let running = PathBuf::from("/proc/self/exe");
    if running.exists() { running } else { std::env::current_exe().unwrap_or(running) }
}

/// This binary by a path that means the same to another program.
pub fn own_file() -> crate::error::Result<PathBuf> {
    // The kernel marks the path of a file that was replaced; its successor is there without the mark.
    let current = std::env::current_exe().unwrap_or_default();
    let replaced = current.to_str().and_then(|path| path.strip_suffix(" (deleted)"));
    super::fs::canonical(replaced.map_or(&current, |path| path.as_ref()))
}

/// Gives the keepers of a factory that has just died the time to notice.
pub fn let_orphans_end() {
    std::thread::sleep(PARENT_POLL * 3);
}

/// Says why, and gives the exit code that a shell would.
pub(super) fn cannot_start(program: &OsStr, cause: &std::io::Error) -> u8 {
    eprintln!("cannot start {}: {cause}", program.display());
    if cause.kind() == ErrorKind::NotFound { 127 } else { 126 }
}

/// The arguments are the factory's pid, then the command. Returns the command's exit code.
pub fn main(arguments: &[OsString]) -> u8 {
    let [factory, program, arguments @ ..] = arguments else { return 2 };
    let factory = factory.to_str().and_then(|pid| pid.parse().ok()).and_then(Pid::from_raw);
    // A session of its own has no terminal that a command could read from or type into.
    let _ = process::setsid();
    #[cfg(target_os = "linux")]
    let _ = process::set_child_subreaper(Some(process::getpid()));
    let Ok(mut signals) = Signals::new([SIGCHLD, SIGTERM, SIGINT, SIGHUP]) else { return 126 };
    let (sender, received) = mpsc::channel();
    std::thread::spawn(move || signals.forever().try_for_each(|signal| sender.send(signal)));

    let command = match Command::new(program).args(arguments).process_group(0).spawn() {
        Ok(child) => Pid::from_child(&child),
        Err(cause) => return cannot_start(program, &cause),
    };
    let mut kill_at = None;
    let code = loop {
        let told_to_stop = received.recv_timeout(PARENT_POLL).is_ok_and(|signal| signal != SIGCHLD);
        if let Some(code) = reap(command) {
            break code;
        }
        if process::getppid() != factory || kill_at.is_some_and(|deadline| Instant::now() >= deadline) {
            break 128 + Signal::KILL.as_raw() as u8;
        }
        if told_to_stop && kill_at.is_none() {
            let _ = process::kill_process_group(command, Signal::TERM);
            kill_at = Some(Instant::now() + GRACE);
        }
    };
    end_all(command);
    code
}

/// Collects every child that has ended, and returns the command's exit code if it is among them.
fn reap(command: Pid) -> Option<u8> {
    while let Ok(Some((pid, status))) = process::wait(WaitOptions::NOHANG) {
        if pid == command {
            let code = status.exit_status().or(status.terminating_signal().map(|signal| 128 + signal));
            return Some(code.unwrap_or(1) as u8);
        }
    }
    None
}

fn end_all(command: Pid) {
    let _ = process::kill_process_group(command, Signal::KILL);
    let give_up = Instant::now() + GRACE;
    loop {
        match process::wait(WaitOptions::NOHANG) {
            Ok(Some(_)) | Err(Errno::INTR) => {}
            Ok(None) if Instant::now() < give_up => {
                for child in children() {
                    let _ = process::kill_process(child, Signal::KILL);
                }
                std::thread::sleep(Duration::from_millis(1));
            }
            Ok(None) | Err(_) => return,
        }
    }
}

/// Read from each process's `stat`, since not every kernel has `children` files.
fn children() -> Vec<Pid> {
    let own = std::process::id().to_string();
    let if_child = |name: String| {
        let pid = Pid::from_raw(name.parse().ok()?)?;
        let stat = std::fs::read(format!("/proc/{name}/stat")).ok()?;
        let stat = String::from_utf8_lossy(&stat);
        (stat.rsplit_once(") ")?.1.split(' ').nth(1)? == own).then_some(pid)
    };
    super::fs::names_in("/proc".as_ref()).into_iter().filter_map(if_child).collect()
}
