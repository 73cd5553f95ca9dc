//! Shell scripts, with Bats.

mod code;
mod results;

use super::Language;
use super::facts::{Files, Runners};
use crate::proof::code::Code;
use crate::proof::results::TestRunner;

pub struct Shell;

impl Language for Shell {
    fn code(&self) -> Option<&'static dyn Code> {
        Some(&code::Source)
    }

    fn test_runners(&self) -> &'static [&'static dyn TestRunner] {
        results::RUNNERS
    }

    fn files(&self) -> Files {
        Files { extensions: &["sh", "bats"], test_names: &["*.bats"], ..Files::default() }
    }

    fn runners(&self) -> Runners {
        Runners { interpreters: &["sh", "bash", "dash", "zsh", ".", "source"], ..Runners::default() }
    }
}
