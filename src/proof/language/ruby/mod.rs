//! Ruby, with Bundler, Rake, RSpec and minitest.

mod code;
mod probes;
mod results;
mod settings;

use super::facts::{Commands, Files, Interpreter, Runners, SandboxNeeds, TaskRunner, Tasks};
use super::manifest::Manifest;
use super::{Language, ProjectFolder};
use crate::proof::code::Code;
use crate::proof::results::TestRunner;

pub struct Ruby;

impl Language for Ruby {
    fn detect(&self, folder: &ProjectFolder<'_>) -> Option<Commands> {
        let holds_ruby = |below: &str| folder.names_in(below).iter().any(|name| name.ends_with(".rb"));
        let (bundled, bare) = if folder.has(".rspec") || holds_ruby("spec") {
            ("bundle exec rspec", "rspec")
        } else if folder.has("Rakefile") && (holds_ruby("test") || folder.has("test") && holds_ruby("lib")) {
            ("bundle exec rake test", "rake test")
        } else {
            // A Gemfile alone may be for the docs of a project in another language.
            return None;
        };
        Some(if folder.has("Gemfile") {
            Commands::new(bundled, "bundle install")
        } else {
            Commands { test: Some(bare), setup: None }
        })
    }

    fn manifests(&self) -> &'static [Manifest] {
        settings::MANIFESTS
    }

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
        Files {
            extensions: &["rb"],
            test_folders: &["step_definitions"],
            never_tests: &["lib/**/*.rb", "app/{models,controllers,services,helpers,jobs}/**/*.rb"],
            tool_settings: &[("rubocop", ".rubocop*.yml .standard*.yml")],
            ..Files::default()
        }
    }

    fn runners(&self) -> Runners {
        Runners {
            interpreters: &[Interpreter { programs: "ruby", valued: "-I -C -E", preloads: "-r", inline: "-e -S" }],
            task_runners: &[TaskRunner { program: "rake", files: &["Rakefile"], tasks: Tasks::InSettings }],
            wrappers: &[("standardrb", "rubocop")],
            ..Runners::default()
        }
    }

    fn sandbox(&self) -> SandboxNeeds {
        SandboxNeeds { variable_prefixes: &["RBENV_"], ..SandboxNeeds::default() }
    }
}
