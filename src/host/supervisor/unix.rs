//! The supervisor where there are process groups.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use rustix::io::Errno;
use rustix::process;
use rustix::process::{Pid, Signal, WaitOptions};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use super::{GRACE, MARK, PARENT_POLL, cannot_start};

/// Runs a command and gives its exit code. The arguments are the factory's pid, then the command.
pub fn main(arguments: &[OsString]) -> u8 {
    let [factory, program, arguments @ ..] = arguments else { return 2 };
    let factory = factory.to_str().and_then(|pid| pid.parse().ok()).and_then(Pid::from_raw);
    // A session of its own has no terminal that a command could read from or type into.
    let _ = process::setsid();
    #[cfg(target_os = "linux")]
    let _ = process::set_child_subreaper(Some(process::getpid()));
    let Ok(mut signals) = Signals::new([SIGCHLD, SIGTERM, SIGINT, SIGHUP]) else { return 126 };
    let (sender, received) = mpsc::channel();
    std::thread::spawn(move || {
        for signal in signals.forever() {
            if sender.send(signal).is_err() {
                return;
            }
        }
    });

    let mark = (!cfg!(target_os = "linux")).then(|| format!("{}-{}", std::process::id(), crate::host::clock::now_ms()));
    let mut command = Command::new(program);
    command.args(arguments).envs(mark.iter().map(|mark| (MARK, mark))).process_group(0);
    let command = match command.spawn() {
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
    if let Some(mark) = mark {
        end_marked(&mark);
    }
    code
}

fn end_marked(mark: &str) {
    let Ok(listed) = Command::new("/bin/ps").args(["-axwwE", "-o", "pid=,command="]).output() else { return };
    for pid in marked(&String::from_utf8_lossy(&listed.stdout), mark) {
        let _ = process::kill_process(pid, Signal::KILL);
    }
}

/// Each row is a pid, a command and its variables.
fn marked(processes: &str, mark: &str) -> Vec<Pid> {
    let wanted = format!("{MARK}={mark}");
    let rows = processes.lines().filter(|row| row.split(' ').any(|word| word == wanted));
    rows.filter_map(|row| Pid::from_raw(row.split_whitespace().next()?.parse().ok().filter(|pid| *pid > 1)?)).collect()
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

/// This process's children. They are read from each process's `stat`, since not every kernel has `children` files.
fn children() -> Vec<Pid> {
    let own = std::process::id().to_string();
    let processes = crate::host::fs::names_in("/proc".as_ref());
    let pids = processes.iter().filter_map(|name| Pid::from_raw(name.parse().ok()?));
    pids.filter(|&pid| parent_of(pid).is_some_and(|parent| parent == own)).collect()
}

fn parent_of(pid: Pid) -> Option<String> {
    let stat = std::fs::read(format!("/proc/{}/stat", pid.as_raw_nonzero())).ok()?;
    let stat = String::from_utf8_lossy(&stat);
    let (_, after_name) = stat.rsplit_once(") ")?;
    after_name.split(' ').nth(1).map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_process_with_this_very_mark_is_a_descendant() {
        let rows =
            format!("  71 node a.js {MARK}=7-1 HOME=/h\n  72 node a.js {MARK}=7-12\n  73 grep 7-1\n-1 {MARK}=7-1\n");
        assert_eq!(marked(&rows, "7-1"), [Pid::from_raw(71).unwrap()]);
    }
}
