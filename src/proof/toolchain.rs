//! What kind of project a folder holds, judged by its manifests and lockfiles.

use std::path::Path;

use super::language;
use super::language::{Commands, Language, ProjectFolder};

/// The languages of one project, and what they come to together.
#[derive(Clone, Default)]
pub struct Toolchain {
    /// Runs the whole suite, past its first failure.
    pub test: Option<String>,
    /// Fetches and installs what the tests need, for every language that the folder holds.
    pub setup: Option<String>,
    detected: Vec<Detected>,
}

#[derive(Clone, Copy)]
struct Detected {
    language: &'static dyn Language,
    commands: Commands,
}

impl Toolchain {
    pub fn detect(root: &Path) -> Self {
        let folder = ProjectFolder(root);
        let mut detected = Vec::new();
        for &language in language::ALL {
            if let Some(commands) = language.detect(&folder) {
                detected.push(Detected { language, commands });
            }
        }
        let setups: Vec<&str> = detected.iter().filter_map(|found| found.commands.setup).collect();
        Self {
            test: detected.iter().find_map(|found| found.commands.test).map(str::to_owned),
            setup: (!setups.is_empty()).then(|| setups.join(" && ")),
            detected,
        }
    }

    /// Has every language use the packages that the user has installed.
    pub fn skip_setup(&mut self) {
        self.setup = None;
        for found in &mut self.detected {
            found.commands.setup = None;
        }
    }

    /// Whether a change to a file of this name calls for set-up to run again.
    pub fn is_manifest(name: &str) -> bool {
        let is_lockfile = name.contains(".lock") || name.contains("-lock.");
        is_lockfile || language::ALL.iter().any(|language| language.lists_dependencies(name))
    }

    /// The languages that recognised the project.
    pub fn languages(&self) -> impl Iterator<Item = &'static dyn Language> {
        self.detected.iter().map(|found| found.language)
    }

    /// The variables that make a command test the files in this directory, and no others.
    pub fn checkout_variables(&self, directory: &str) -> Vec<(String, String)> {
        self.detected.iter().flat_map(|found| found.language.checkout_variables(found.commands, directory)).collect()
    }

    /// Whether a folder of programs in the user's own checkout must stay on `PATH`.
    pub fn borrows_programs(&self, programs: &Path) -> bool {
        self.detected.iter().any(|found| found.language.borrows_programs(found.commands, programs))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::host::fs;

    #[test]
    fn maven_gradle_ruby_and_dotnet_projects_have_a_test_command() {
        for (files, test, setup) in [
            ("pom.xml", Some("mvn --batch-mode --fail-at-end test"), None),
            ("pom.xml mvnw", Some("./mvnw --batch-mode --fail-at-end test"), None),
            ("build.gradle", Some("gradle test --continue"), None),
            ("settings.gradle.kts gradlew", Some("./gradlew test --continue"), None),
            ("Gemfile .rspec", Some("bundle exec rspec"), Some("bundle install")),
            ("Gemfile Rakefile test/a_test.rb", Some("bundle exec rake test"), Some("bundle install")),
            ("spec/a_spec.rb", Some("rspec"), None),
            ("Gemfile", None, None),
            ("Calc.sln", Some("dotnet test"), Some("dotnet restore")),
            ("A.sln B.sln", None, None),
        ] {
            let found = detect(files);
            assert_eq!((found.test.as_deref(), found.setup.as_deref()), (test, setup), "{files}");
        }
    }

    fn detect(files: &str) -> Toolchain {
        let scratch = tempfile::tempdir().unwrap();
        for name in files.split(' ') {
            fs::write(&scratch.path().join(name), "{}").unwrap();
        }
        Toolchain::detect(scratch.path())
    }

    #[test]
    fn the_set_up_follows_the_lockfile() {
        for (files, setup) in [
            ("Cargo.toml", Some("cargo fetch")),
            ("package.json", None),
            ("package.json package-lock.json", Some("npm ci")),
            ("package.json pnpm-lock.yaml pnpm-workspace.yaml", Some("pnpm install --frozen-lockfile")),
            ("package.json yarn.lock", Some("yarn install --frozen-lockfile")),
            ("package.json yarn.lock .yarnrc.yml", Some("yarn install --immutable")),
            ("package.json bun.lock", Some("bun install --frozen-lockfile")),
            ("pyproject.toml", None),
            ("pyproject.toml uv.lock", Some("uv sync --frozen")),
            ("pyproject.toml poetry.lock", Some("poetry install")),
            ("go.mod", Some("go mod download")),
            ("Cargo.toml package.json package-lock.json", Some("cargo fetch && npm ci")),
        ] {
            assert_eq!(detect(files).setup.as_deref(), setup, "{files}");
        }
    }
}
