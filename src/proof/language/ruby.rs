//! Ruby, with Bundler and RSpec.

use super::Language;
use super::facts::{Files, Runners, SandboxNeeds, Syntax};

pub struct Ruby;

impl Language for Ruby {
    fn lists_dependencies(&self, file_name: &str) -> bool {
        file_name == "Gemfile"
    }

    fn files(&self) -> Files {
        Files { extensions: &["rb"], runner_settings: &[".rspec"], ..Files::default() }
    }

    fn syntax(&self) -> Syntax {
        Syntax {
            groups: &[r"^(RSpec\.)?(describe|context|suite)\b"],
            definitions: &["def", "class"],
            ..Syntax::default()
        }
    }

    fn runners(&self) -> Runners {
        Runners { interpreters: &["ruby"], ..Runners::default() }
    }

    fn sandbox(&self) -> SandboxNeeds {
        SandboxNeeds { variable_prefixes: &["RBENV_"], ..SandboxNeeds::default() }
    }
}
