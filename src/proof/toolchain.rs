//! What kind of project a folder holds, judged by its manifests and lockfiles.

use std::path::Path;

use super::language;
use super::language::{Language, ProjectFolder, Workplace};
use crate::base::shell;
use crate::base::text::{file_name, is_among};

/// The languages of one project, and what they come to together.
#[derive(Clone, Default)]
pub struct Toolchain {
    /// Runs the whole suite, past its first failure.
    pub test: Option<String>,
    /// Fetches and installs what the tests need, for every language that the folder holds.
    pub setup: Option<String>,
    detected: Vec<&'static dyn Language>,
}

impl Toolchain {
    pub fn detect(root: &Path) -> Self {
        let folder = ProjectFolder(root);
        let mut toolchain = Self::default();
        let mut setups = Vec::new();
        for &language in language::ALL {
            let Some(commands) = language.detect(&folder) else { continue };
            toolchain.detected.push(language);
            toolchain.test = toolchain.test.or(commands.test);
            setups.extend(commands.setup);
        }
        if setups.len() > 1 {
            for line in setups.iter_mut().filter(|line| line.contains("||")) {
                *line = format!("({line})");
            }
        }
        toolchain.setup = (!setups.is_empty()).then(|| setups.join(" && "));
        toolchain
    }

    /// Whether a change to this file calls for set-up to run again.
    pub fn is_manifest(path: &str) -> bool {
        let name = file_name(path);
        let is_lockfile = name.contains(".lock") || name.contains("-lock.");
        let is_listed = path.contains("requirements/") && name.ends_with(".txt");
        is_lockfile || is_listed || language::ALL.iter().any(|language| language.lists_dependencies(name))
    }

    /// Whether a set-up line does no more than install what the manifests list.
    pub fn only_installs(line: &str) -> bool {
        shell::commands(line).iter().all(|command| {
            let installs = language::ALL.iter().any(|language| language.only_installs(command));
            (installs || is_among("true cd", command.program())) && !command.is_unknown && command.writes.is_empty()
        })
    }

    /// The languages that recognised the project.
    pub fn languages(&self) -> impl Iterator<Item = &'static dyn Language> {
        self.detected.iter().copied()
    }

    /// The variables that make a command test the files in its checkout and no others, and write only there.
    pub fn checkout_variables(&self, place: &Workplace<'_>) -> Vec<(String, String)> {
        self.languages().flat_map(|language| language.checkout_variables(place)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::host::fs;

    #[test]
    fn maven_gradle_ruby_and_dotnet_projects_have_a_test_command() {
        for (files, test, setup) in [
            ("pom.xml", Some("mvn --batch-mode --fail-at-end test"), Some("mvn")),
            ("pom.xml mvnw", Some("./mvnw --batch-mode --fail-at-end test"), Some("./mvnw")),
            ("build.gradle", Some("gradle test --continue"), Some("gradle")),
            ("settings.gradle.kts gradlew", Some("./gradlew test --continue"), Some("./gradlew")),
            ("Gemfile .rspec", Some("bundle exec rspec"), Some("bundle")),
            ("Gemfile Rakefile test/a_test.rb", Some("bundle exec rake test"), Some("bundle")),
            ("spec/a_spec.rb", Some("rspec"), None),
            ("Gemfile", None, None),
            ("Calc.sln", Some("dotnet test"), Some("dotnet")),
            ("A.sln B.sln", None, None),
        ] {
            let found = detect(files);
            let sets_up_with = found.setup.as_deref().and_then(|line| line.split(' ').next());
            assert_eq!((found.test.as_deref(), sets_up_with), (test, setup), "{files}");
            assert!(found.setup.as_deref().is_none_or(Toolchain::only_installs), "{files}");
        }
    }

    #[test]
    fn a_python_project_gets_its_own_runner_and_what_its_tests_need() {
        let case = "import unittest\nclass A(unittest.TestCase): ...\n";
        let extras = "[project]\nname = 'a'\n[project.optional-dependencies]\ndocs = ['sphinx']\ntest = ['pytest']\n";
        let groups = "[project]\nname = 'a'\n[dependency-groups]\nci = ['pytest>=8']\n'x; rm' = ['pytest']\n";
        let pip = "python3 -m pip install --quiet";
        for (files, test, setup) in [
            (vec![("pyproject.toml", extras)], "python3 -m pytest", format!("{pip} -e '.[test]'")),
            (
                vec![("pyproject.toml", extras), ("uv.lock", "")],
                "uv run pytest",
                "uv sync --frozen --extra test".into(),
            ),
            (vec![("pyproject.toml", groups), ("uv.lock", "")], "uv run pytest", "uv sync --frozen --group ci".into()),
            (
                vec![("pyproject.toml", extras), ("poetry.lock", "")],
                "poetry run pytest",
                "poetry install --extras test".into(),
            ),
            (
                vec![("setup.py", "setup(extras_require={'tests': ['mock']})")],
                "python3 -m pytest",
                format!("{pip} -e '.[tests]' pytest"),
            ),
            (
                vec![("tests/test_a.py", case), ("requirements.txt", "\u{feff}six\r\n")],
                "python3 -m unittest discover -s tests",
                format!("{pip} -r requirements.txt"),
            ),
            (vec![("tests/test_a.py", case), ("tests/__init__.py", "")], "python3 -m unittest discover", String::new()),
            (vec![("tests/test_a.py", case), ("tests/conftest.py", "")], "python3 -m pytest", String::new()),
        ] {
            let found = detect_in(&files);
            assert_eq!((found.test.unwrap(), found.setup.unwrap_or_default()), (test.to_owned(), setup.clone()));
            assert!(Toolchain::only_installs(&setup), "{setup}");
        }
    }

    #[test]
    fn a_set_up_that_may_read_the_sources_is_told_from_one_that_installs() {
        for line in ["python3 -m venv .venv && .venv/bin/pip install -r dev/a.txt -e .", "cd web && npm ci", "yarn"] {
            assert!(Toolchain::only_installs(line), "{line}");
        }
        for line in [
            "npm ci && npm run build",
            "pip install .",
            "uv sync --no-editable",
            "cargo build",
            "sh gen.sh",
            "yarn build",
        ] {
            assert!(!Toolchain::only_installs(line), "{line}");
        }
    }

    #[test]
    fn a_workspace_s_members_are_all_installed_and_tested() {
        let work =
            "go 1.22\r\n\r\nuse ./one // first\r\nuse (\r\n\t\"./a b\"\r\n\t// ./old\r\n)\r\nreplace x => ./x\r\n";
        assert_eq!(detect_in(&[("go.work", work)]).test.unwrap(), "go test ./one/... './a b/...'");
        let bare = "use one\nuse(\n\t.\n\tlibs/two/\n)\ngodebug (\n\tpanicnil=1\n)\n";
        assert_eq!(detect_in(&[("go.work", bare)]).test.unwrap(), "go test ./one/... ./... ./libs/two/...");
        let uv = detect_in(&[("pyproject.toml", "[tool.uv.workspace]\nmembers = ['a']"), ("uv.lock", "")]);
        assert_eq!(uv.setup.unwrap(), "uv sync --frozen --all-packages");
    }

    #[test]
    fn a_local_package_that_is_copied_is_told_from_one_that_is_linked() {
        for (name, text, is_copied) in [
            ("requirements.txt", "six\r\n./lib\r\n", true),
            ("requirements-dev.txt", "libs/calc[fast]", true),
            ("requirements.txt", "calc @ file:///lib", true),
            (
                "requirements.txt",
                "-e ./lib\n-r dev/more.txt\n# ./old\na @ https://r.test/a.whl\ngit+https://r.test/b",
                false,
            ),
            ("pyproject.toml", "[tool.uv.sources]\ncalc = {path = 'lib'}", true),
            (
                "pyproject.toml",
                "[tool.uv.sources]\ncalc = {path = 'lib', editable = true}\nb = {workspace = true}",
                false,
            ),
            ("pyproject.toml", "[tool.poetry.group.dev.dependencies]\ncalc = {path = 'lib'}", true),
            (
                "pyproject.toml",
                "[tool.poetry.dependencies]\ncalc = {path = 'lib', develop = true}\npath = '^16'",
                false,
            ),
            ("package.json", r#"{"dependencies": {"lib": "file:lib"}}"#, true),
            ("package.json", r#"{"devDependencies": {"lib": "./lib"}}"#, true),
            ("package.json", r#"{"main": "./a.js", "dependencies": {"lib": "workspace:*"}}"#, false),
        ] {
            assert_eq!(language::ALL.iter().any(|language| language.copies_sources(name, text)), is_copied, "{text}");
        }
    }

    fn detect(files: &str) -> Toolchain {
        detect_in(&Vec::from_iter(files.split(' ').map(|name| (name, "{}"))))
    }

    fn detect_in(files: &[(&str, &str)]) -> Toolchain {
        let scratch = tempfile::tempdir().unwrap();
        for (name, text) in files {
            fs::write(&scratch.path().join(name), text).unwrap();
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
