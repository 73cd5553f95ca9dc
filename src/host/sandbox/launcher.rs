//! Finds the program that starts a sandbox.

use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::host::env;

/// Looks a program up on the user's PATH, never on the one that the job gets.
pub fn find(program: &str) -> Result<std::ffi::OsString> {
    let found = env::find_program(program).filter(|path| path.is_absolute());
    found.map(Into::into).ok_or_else(|| Error::refused(Code::NoSandbox, format!("`{program}` is not on PATH")))
}
