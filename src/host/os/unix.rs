//! The system calls of Linux and macOS.

use std::ffi::OsStr;
use std::fs::{File, Metadata, Permissions};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use rustix::fs::{Access, Mode, OFlags};
use rustix::process;
use rustix::process::{Pid, Signal};

pub fn shell() -> String {
    "/bin/sh".into()
}

/// Opens a file to read. Even a named pipe opens at once.
pub fn open(path: &Path) -> io::Result<File> {
    Ok(rustix::fs::open(path, OFlags::RDONLY | OFlags::CLOEXEC | OFlags::NONBLOCK, Mode::empty())?.into())
}

/// What to lock for a folder: the folder itself, which leaves no file behind.
pub fn lock_handle(folder: &Path) -> io::Result<File> {
    File::open(folder)
}

/// Whether the path still names this open file.
pub fn is_file_at(file: &File, path: &Path) -> bool {
    match (file.metadata(), path.symlink_metadata()) {
        (Ok(open), Ok(named)) => open.dev() == named.dev() && open.ino() == named.ino(),
        _ => false,
    }
}

pub fn permissions(mode: u32) -> Option<Permissions> {
    Some(Permissions::from_mode(mode))
}

pub fn is_read_only(folder: &Path) -> bool {
    rustix::fs::access(folder, Access::WRITE_OK).is_err()
}

/// The room that is left on a folder's disk, which is none once it can take no more files. `None` if it does not say.
pub fn free_bytes(folder: &Path) -> Option<u64> {
    let disk = rustix::fs::statvfs(folder).ok()?;
    if disk.f_files > 0 && disk.f_ffree == 0 {
        return Some(0);
    }
    (disk.f_blocks > 0).then(|| disk.f_bavail.saturating_mul(disk.f_frsize))
}

pub fn link(target: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}

pub fn path_from(bytes: &[u8]) -> PathBuf {
    OsStr::from_bytes(bytes).into()
}

/// Puts a command out of the reach of Ctrl-C.
pub fn own_process_group(command: &mut Command) {
    command.process_group(0);
}

/// Gives this process a session of its own, so that no signal of a terminal reaches it.
pub fn leave_terminal() {
    let _ = process::setsid();
}

pub fn ask_to_end(id: u32) {
    if let Some(pid) = Pid::from_raw(id as i32) {
        let _ = process::kill_process(pid, Signal::TERM);
    }
}

/// Has a supervisor interrupt its command.
pub fn ask_to_interrupt(supervisor: u32) {
    if let Some(pid) = Pid::from_raw(supervisor as i32) {
        let _ = process::kill_process(pid, Signal::USR1);
    }
}

/// Kills a process that has its own process group, and the rest of that group.
pub fn kill_with_children(id: u32) {
    if let Some(pid) = Pid::from_raw(id as i32) {
        let _ = process::kill_process_group(pid, Signal::KILL);
    }
}

/// Replaces this process with the command. Returns only if it could not start.
pub fn exec(command: &mut Command) -> io::Error {
    command.exec()
}

pub fn user_and_group() -> (u32, u32) {
    (process::getuid().as_raw(), process::getgid().as_raw())
}

/// The kind of a network or user-space file system.
#[cfg(target_os = "linux")]
pub fn remote_file_system(path: &Path) -> Option<String> {
    let kind = match rustix::fs::statfs(path).ok()?.f_type as u32 {
        0x6969 => "nfs",
        0x517B | 0xFF53_4D42 | 0xFE53_4D42 => "smb",
        0x6573_5546 => "fuse",
        0x0102_1997 => "9p",
        _ => return None,
    };
    Some(kind.to_owned())
}

#[cfg(not(target_os = "linux"))]
pub fn remote_file_system(path: &Path) -> Option<String> {
    let letters = rustix::fs::statfs(path).ok()?.f_fstypename.into_iter().take_while(|&letter| letter != 0);
    let name: String = letters.map(|letter| letter as u8 as char).collect();
    ["nfs", "smb", "fuse", "webdav"].iter().any(|kind| name.contains(kind)).then_some(name)
}

/// The number by which the file system knows a file. A rename keeps it, and a copy gets another.
pub fn file_number(path: &Path) -> Option<u64> {
    path.metadata().ok().map(|metadata| metadata.ino())
}

/// Lets the owner read a file, or list and enter a folder.
pub fn let_owner_read(path: &Path, metadata: &Metadata) -> io::Result<()> {
    let mode = metadata.permissions().mode();
    let needed = if metadata.is_dir() { 0o500 } else { 0o400 };
    if metadata.is_symlink() || mode & needed == needed {
        return Ok(());
    }
    std::fs::set_permissions(path, PermissionsExt::from_mode(mode | needed))
}

/// A file's number, its times of change and of writing, and its size. `None` where times are whole seconds.
pub fn change_stamp(file: &Metadata) -> Option<[i64; 4]> {
    let nanoseconds = |seconds: i64, part: i64| seconds.wrapping_mul(1_000_000_000).wrapping_add(part);
    let changed = nanoseconds(file.ctime(), file.ctime_nsec());
    let written = nanoseconds(file.mtime(), file.mtime_nsec());
    (file.ctime_nsec() != 0).then_some([file.ino() as i64, changed, written, file.size() as i64])
}

pub fn open_to_owner(folder: Permissions) -> Permissions {
    Permissions::from_mode(folder.mode() | 0o700)
}
