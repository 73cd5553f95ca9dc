//! The system calls of Windows, with Git for Windows.

use std::fs::{File, Metadata, Permissions};
use std::io;
use std::os::windows::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use crate::base::text;
use crate::host::{programs, verbose};

const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;

/// The shell that comes with git, so that a check means the same on every system.
pub fn shell() -> String {
    let beside_git =
        |git: PathBuf| git.ancestors().map(|folder| folder.join("bin/sh.exe")).find(|shell| shell.is_file());
    programs::find_program("git").and_then(beside_git).map_or("sh".into(), |shell| shell.display().to_string())
}

pub fn open(path: &Path) -> io::Result<File> {
    File::open(path)
}

/// What to lock for a folder: a file in the temp folder, since a folder cannot be locked.
pub fn lock_handle(folder: &Path) -> io::Result<File> {
    let name = text::sha256(folder.canonicalize()?.to_string_lossy().to_lowercase());
    File::options()
        .read(true)
        .append(true)
        .create(true)
        .open(std::env::temp_dir().join(format!("loop-factory-{name:.16}.lock")))
}

/// Always false, since it cannot be told whether a path still names an open file.
pub fn is_file_at(_: &File, _: &Path) -> bool {
    false
}

pub fn permissions(_: u32) -> Option<Permissions> {
    None
}

pub fn is_read_only(_: &Path) -> bool {
    false
}

pub fn free_bytes(_: &Path) -> Option<u64> {
    None
}

pub fn link(target: &Path, link: &Path) -> io::Result<()> {
    std::os::windows::fs::symlink_file(target, link)
}

pub fn path_from(bytes: &[u8]) -> PathBuf {
    String::from_utf8_lossy(bytes).into_owned().into()
}

pub fn own_process_group(command: &mut Command) {
    command.creation_flags(CREATE_NEW_PROCESS_GROUP);
}

/// Only runs leave their terminal, and Windows has none.
pub fn leave_terminal() {}

pub fn ask_to_end(id: u32) {
    kill_with_children(id);
}

/// Nothing can be interrupted here, so the command goes on until it is ended.
pub fn ask_to_interrupt(_: u32) {}

pub fn kill_with_children(id: u32) {
    let started = Instant::now();
    let ended = Command::new("taskkill")
        .args(["/F", "/T", "/PID", &id.to_string()])
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .status();
    tracing::debug!(
        target: verbose::PROCESS,
        "{}",
        verbose::finished(&format!("taskkill /F /T /PID {id}"), Path::new("."), &verbose::exit(ended.as_ref()), started)
    );
}

pub fn exec(_: &mut Command) -> io::Error {
    io::ErrorKind::Unsupported.into()
}

pub fn user_and_group() -> (u32, u32) {
    (0, 0)
}

pub fn remote_file_system(_: &Path) -> Option<String> {
    None
}

pub fn file_number(_: &Path) -> Option<u64> {
    None
}

pub fn let_owner_read(_: &Path, _: &Metadata) -> io::Result<()> {
    Ok(())
}

pub fn change_stamp(_: &Metadata) -> Option<[i64; 4]> {
    None
}

pub fn open_to_owner(folder: Permissions) -> Permissions {
    folder
}
