//! Shell scripts, with Bats.

use super::Language;
use super::facts::{Files, Runners};

pub struct Shell;

impl Language for Shell {
    fn files(&self) -> Files {
        Files { extensions: &["sh", "bats"], test_names: &["*.bats"], ..Files::default() }
    }

    fn runners(&self) -> Runners {
        Runners { interpreters: &["sh", "bash", "dash", "zsh", ".", "source"], ..Runners::default() }
    }
}
