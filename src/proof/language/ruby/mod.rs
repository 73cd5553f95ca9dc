//! Ruby, with Bundler, Rake, RSpec and minitest.

mod code;
mod probes;
mod results;
mod settings;

use std::path::PathBuf;

use super::facts::{Commands, Files, Interpreter, Runners, SandboxNeeds, TaskRunner, Tasks, Workplace};
use super::manifest::Manifest;
use super::{Language, ProjectFolder};
use crate::base::shell;
use crate::base::text::is_among;
use crate::host::{env, fs};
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
            Commands::new(bundled, "bundle check || bundle install")
        } else {
            Commands::without_setup(bare)
        })
    }

    fn manifests(&self) -> &'static [Manifest] {
        settings::MANIFESTS
    }

    fn lists_dependencies(&self, file_name: &str) -> bool {
        file_name == "Gemfile" || file_name.ends_with(".gemspec")
    }

    fn only_installs(&self, command: &shell::Command) -> bool {
        let verb = command.operands().first().copied();
        command.program() == "bundle" && verb.is_none_or(|verb| is_among("check install config", verb))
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
        SandboxNeeds {
            variable_prefixes: &["RBENV_", "BUNDLE_MIRROR__", "BUNDLE_WITH", "BUNDLE_BUILD__"],
            variables_in_image: &[("BUNDLE_APP_CONFIG", ".bundle")],
            tool_homes: &[("RBENV_ROOT", ".rbenv")],
            writable_homes: &[("GEM_HOME", ".gem/own")],
            programs: &["ruby"],
            pins: &[".ruby-version"],
            home_settings: &[".gemrc"],
            login_files: &[".bundle/config"],
            login_variables: &["BUNDLE_"],
            ..SandboxNeeds::default()
        }
    }

    /// The gems that the user has installed beside Ruby's own.
    fn package_caches(&self) -> Vec<PathBuf> {
        let named = ["GEM_HOME", "GEM_PATH"].into_iter().filter_map(env::var);
        let mut folders: Vec<PathBuf> = named.flat_map(|list| Vec::from_iter(std::env::split_paths(&list))).collect();
        for versions in env::home().iter().flat_map(|home| [home.join(".gem/ruby"), home.join(".local/share/gem/ruby")])
        {
            folders.extend(fs::names_in(&versions).iter().rev().map(|version| versions.join(version)));
        }
        folders.retain(|folder| folder.is_absolute() && folder.join("specifications").is_dir());
        folders
    }

    fn checkout_variables(&self, place: &Workplace<'_>) -> Vec<(String, String)> {
        let theirs: String = self.package_caches().iter().map(|folder| format!("{}:", folder.display())).collect();
        // The closing colon keeps Ruby's own folders.
        Vec::from_iter((place.sees_caches && !theirs.is_empty()).then(|| ("GEM_PATH".into(), theirs)))
    }
}
