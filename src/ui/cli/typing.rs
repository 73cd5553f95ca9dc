//! Reads what a person types at the terminal.

use std::io::{IsTerminal, stderr, stdin};

use dialoguer::Input;

use crate::base::error::{Error, Result};
use crate::host::signals;

/// Whether a person can be asked.
pub fn is_possible() -> bool {
    stdin().is_terminal() && stderr().is_terminal()
}

/// The same, for a command whose stdin was a pipe that it has read to the end.
pub fn is_possible_after_a_pipe() -> bool {
    stderr().is_terminal() && std::fs::File::open("/dev/tty").is_ok()
}

/// Reads a line, which may be empty. Ctrl-C ends the command.
pub fn read_line(label: &str) -> Result<String> {
    signals::catch();
    let typed = Input::<String>::new().with_prompt(label).allow_empty(true).interact_text();
    if typed.is_err() {
        let terminal = dialoguer::console::Term::stderr();
        let _ = terminal.show_cursor().and_then(|()| terminal.write_line(""));
    }
    signals::check()?;
    Ok(typed.map_err(|_| Error::interrupted(2))?.trim().to_owned())
}
