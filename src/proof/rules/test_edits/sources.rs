//! Finds the reader for a source file.

use crate::proof::code::Code;
use crate::proof::file_names::extension;
use crate::proof::language;

pub fn of_file(path: &str) -> Option<&'static dyn Code> {
    let language = language::ALL.iter().find(|language| language.files().extensions.contains(&extension(path)))?;
    language.code()
}

/// The reader for a source file that may hold tests beside its code.
pub fn with_inline_tests(path: &str) -> Option<&'static dyn Code> {
    of_file(path).filter(|code| !code.syntax().inline_tests.is_empty())
}

pub fn all() -> impl Iterator<Item = &'static dyn Code> {
    language::ALL.iter().filter_map(|language| language.code())
}
