//! Perl, of which only the interpreter is known.

use super::Language;
use super::facts::Runners;

pub struct Perl;

impl Language for Perl {
    fn runners(&self) -> Runners {
        Runners { interpreters: &["perl"], ..Runners::default() }
    }
}
