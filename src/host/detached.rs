//! Starts this binary as a process of its own, which outlives its starter and that one's terminal.

use std::ffi::OsString;
use std::fs::File;
use std::io::{Read, Seek};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use super::{fs, os, supervisor, verbose};
use crate::base::error::Result;

/// The first argument that makes the binary leave its terminal, and then run the rest of its arguments.
pub const MODE: &str = "__detach";

/// A command of this binary that goes on when this is dropped.
pub struct Detached {
    /// `None` once it has ended.
    child: Option<Child>,
    /// A file with no name. A pipe would break when its reader ends.
    stdout: File,
}

impl Detached {
    pub fn start(arguments: &[String], directory: &Path) -> Result<Self> {
        tracing::debug!(target: verbose::PROCESS, "{} (in {}): detaching", verbose::words(arguments), directory.display());
        Self::spawn(arguments, directory).map_err(|cause| fs::failure("start a command in", directory, &cause))
    }

    fn spawn(arguments: &[String], directory: &Path) -> std::io::Result<Self> {
        let stdout = tempfile::tempfile()?;
        let mut command = Command::new(supervisor::own_binary());
        command.arg(MODE).args(arguments).current_dir(directory);
        command.stdin(Stdio::null()).stdout(stdout.try_clone()?).stderr(Stdio::null());
        Ok(Self { child: Some(command.spawn()?), stdout })
    }

    pub fn has_ended(&mut self) -> bool {
        self.child.take_if(|child| !matches!(child.try_wait(), Ok(None)));
        self.child.is_none()
    }

    /// What it printed on stdout. Ask only once it has ended.
    pub fn printed(&mut self) -> std::io::Result<String> {
        let mut printed = String::new();
        self.stdout.rewind()?;
        self.stdout.read_to_string(&mut printed)?;
        Ok(printed)
    }
}

impl Drop for Detached {
    /// Has it waited for, so that a starter that lives long gathers no dead children.
    fn drop(&mut self) {
        if let Some(mut child) = self.child.take() {
            std::thread::spawn(move || child.wait());
        }
    }
}

/// Leaves the terminal, and becomes the command that the arguments name.
pub(super) fn main(arguments: &[OsString]) -> u8 {
    os::leave_terminal();
    let program = supervisor::own_file().unwrap_or_else(|_| supervisor::own_binary());
    let cause = os::exec(Command::new(&program).args(arguments));
    supervisor::cannot_start(program.as_os_str(), &cause)
}
