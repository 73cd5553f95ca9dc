//! Shell scripts, with Bats.

mod code;
mod probes;
mod results;

use super::Language;
use super::facts::{Files, Interpreter, Runners};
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
        Files {
            extensions: &["sh", "bash", "bats"],
            test_names: &["*.bats"],
            tool_settings: &[("shellcheck", "{shellcheckrc,.shellcheckrc}")],
            ..Files::default()
        }
    }

    fn runners(&self) -> Runners {
        // The shells themselves are known to `base::shell`.
        Runners {
            interpreters: &[Interpreter { programs: ". source", valued: "", preloads: "", inline: "" }],
            ..Runners::default()
        }
    }
}
