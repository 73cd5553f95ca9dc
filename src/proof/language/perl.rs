//! Perl, of which only the interpreter is known.

use super::Language;
use super::facts::{Interpreter, Runners};

pub struct Perl;

impl Language for Perl {
    fn runners(&self) -> Runners {
        Runners {
            interpreters: &[Interpreter { programs: "perl", valued: "-I", preloads: "", inline: "-e -E -ne -pe" }],
            ..Runners::default()
        }
    }
}
