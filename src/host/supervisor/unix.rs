//! The supervisor where there are process groups.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use rustix::io::Errno;
use rustix::process;
use rustix::process::{Pid, Signal, WaitOptions};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGTERM, SIGUSR1};
use signal_hook::iterator::Signals;

use super::{GRACE, MARK, PACKED, PARENT_POLL, cannot_start};

// The places of two fields of a process's `stat`, after its name.
const PARENT: usize = 1;
const GROUP: usize = 2;

/// Runs a command and gives its exit code. The arguments are the factory's pid, then the command.
pub fn main(arguments: &[OsString]) -> u8 {
    let [factory, program, arguments @ ..] = arguments else { return 2 };
    let factory = factory.to_str().and_then(|pid| pid.parse().ok()).and_then(Pid::from_raw);
    // A session of its own has no terminal that a command could read from or type into.
    let _ = process::setsid();
    #[cfg(target_os = "linux")]
    let _ = process::set_child_subreaper(Some(process::getpid()));
    let Ok(mut signals) = Signals::new([SIGCHLD, SIGTERM, SIGINT, SIGHUP, SIGUSR1]) else { return 126 };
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
        let signal = received.recv_timeout(PARENT_POLL).ok();
        let told_to_stop = matches!(signal, Some(SIGTERM | SIGINT | SIGHUP));
        if let Some(code) = reap(command) {
            break code;
        }
        if process::getppid() != factory || kill_at.is_some_and(|deadline| Instant::now() >= deadline) {
            break 128 + Signal::KILL.as_raw() as u8;
        }
        if signal == Some(SIGUSR1) {
            interrupt(command);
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

/// Sends the command what Ctrl-C would. Its sandbox's launchers get nothing, since they would die and take it along.
fn interrupt(command: Pid) {
    if !cfg!(target_os = "linux") {
        let _ = process::kill_process_group(command, Signal::INT);
        return;
    }
    for pid in all_processes() {
        if stat_field(pid, GROUP) == Some(command.as_raw_nonzero().to_string()) && !is_launcher(pid) {
            let _ = process::kill_process(pid, Signal::INT);
        }
    }
}

/// A launcher still has the job's variables packed into one.
fn is_launcher(pid: Pid) -> bool {
    let Ok(variables) = std::fs::read(format!("/proc/{}/environ", pid.as_raw_nonzero())) else { return true };
    let packed = format!("{PACKED}=");
    variables.split(|&byte| byte == 0).any(|variable| variable.starts_with(packed.as_bytes()))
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
    all_processes().filter(|&pid| stat_field(pid, PARENT).is_some_and(|parent| parent == own)).collect()
}

fn all_processes() -> impl Iterator<Item = Pid> {
    crate::host::fs::names_in("/proc".as_ref()).into_iter().filter_map(|name| Pid::from_raw(name.parse().ok()?))
}

fn stat_field(pid: Pid, place: usize) -> Option<String> {
    let stat = std::fs::read(format!("/proc/{}/stat", pid.as_raw_nonzero())).ok()?;
    let stat = String::from_utf8_lossy(&stat);
    let (_, after_name) = stat.rsplit_once(") ")?;
    after_name.split(' ').nth(place).map(str::to_owned)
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
