//! Ruby, with Bundler and RSpec.

mod code;
mod results;

use super::Language;
use super::facts::{Files, Runners, SandboxNeeds};
use crate::proof::code::Code;
use crate::proof::results::TestRunner;

pub struct Ruby;

impl Language for Ruby {
    fn lists_dependencies(&self, file_name: &str) -> bool {
        file_name == "Gemfile"
    }

    fn code(&self) -> Option<&'static dyn Code> {
        Some(&code::Source)
    }

    fn test_runners(&self) -> &'static [&'static dyn TestRunner] {
        results::RUNNERS
    }

    fn files(&self) -> Files {
        Files { extensions: &["rb"], runner_settings: &[".rspec"], ..Files::default() }
    }

    fn runners(&self) -> Runners {
        Runners { interpreters: &["ruby"], ..Runners::default() }
    }

    fn sandbox(&self) -> SandboxNeeds {
        SandboxNeeds { variable_prefixes: &["RBENV_"], ..SandboxNeeds::default() }
    }
}
