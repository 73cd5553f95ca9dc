//! What a Python project says that its tests need, and the commands that follow from that.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::base::text::{self, is_among};
use crate::proof::language::manifest::Format;
use crate::proof::language::manifest::tree::items;
use crate::proof::language::{Commands, ProjectFolder};

const FOR_TESTS: &str = "test tests testing";
/// Lists of requirements beside `requirements.txt`. The first that is there counts.
const TEST_LISTS: &str = "requirements-test.txt requirements-tests.txt requirements_test.txt test-requirements.txt \
    test_requirements.txt requirements/test.txt requirements/tests.txt tests/requirements.txt requirements-dev.txt \
    requirements_dev.txt dev-requirements.txt requirements/dev.txt";
const SETTINGS: [&str; 4] = ["pyproject.toml", "setup.cfg", "setup.py", "tox.ini"];
/// What build back ends call a source that they write.
const WRITTEN_SOURCES: [&str; 4] = ["version-file", "version_file", "write_to", "write-to"];
const COMPILERS: &str = "maturin ythonize Extension( ext-modules cffi_modules scikit-build scikit_build mesonpy \
    setuptools-rust";
const MOST_TESTS_READ: usize = 20;

#[derive(Clone, Copy)]
pub enum Manager {
    Uv,
    Poetry,
}

/// The tool whose lockfile the project has.
pub fn manager(folder: &ProjectFolder<'_>) -> Option<Manager> {
    if folder.has_lockfile("uv.lock") {
        Some(Manager::Uv)
    } else {
        folder.has("poetry.lock").then_some(Manager::Poetry)
    }
}

/// Whether a manifest has code compiled when the project is installed.
pub fn compiles(manifest: &str) -> bool {
    COMPILERS.split_whitespace().any(|sign| manifest.contains(sign))
}

/// Whether a manifest has a package of the repository installed as a copy, and not as an editable one.
pub fn copies_a_local_package(file_name: &str, text: &str) -> bool {
    if file_name != "pyproject.toml" {
        let is_local = |line: &str| line.starts_with('.') || line.split(' ').next().is_some_and(is_relative_path);
        let mut lines = text.lines().map(str::trim).filter(|line| !line.starts_with(['#', '-']));
        return !file_name.starts_with("setup.") && lines.any(|line| is_local(line) || line.contains("file:"));
    }
    let Some(manifest) = Format::Toml.parse(text) else { return false };
    let poetry = &manifest["tool"]["poetry"];
    let mut tables = vec![&manifest["tool"]["uv"]["sources"], &poetry["dependencies"], &poetry["dev-dependencies"]];
    tables.extend(poetry["group"].as_object().into_iter().flatten().map(|(_, group)| &group["dependencies"]));
    let mut sources = tables.into_iter().filter_map(Value::as_object).flat_map(|table| table.values());
    sources.any(names_a_copied_path) || text.contains("@ file:") || text.contains("@ {root:")
}

fn is_relative_path(word: &str) -> bool {
    word.contains('/') && !word.contains(':')
}

fn names_a_copied_path(value: &Value) -> bool {
    match value {
        Value::Array(sources) => sources.iter().any(names_a_copied_path),
        source => source["path"].is_string() && source["editable"] != true && source["develop"] != true,
    }
}

#[derive(Default)]
pub struct Needs {
    /// Each as it is written. What only running `setup.py` would tell is one entry, which names no package.
    pub requirements: BTreeSet<String>,
    /// The programs and plug-ins that installing it makes.
    pub entry_points: String,
    /// Installing it writes or compiles a part of it.
    pub has_build: bool,
    pub uses_pytest: bool,
    is_package: bool,
    is_workspace: bool,
    extras: Vec<String>,
    groups: Vec<String>,
    lists: Vec<&'static str>,
}

impl Needs {
    pub fn of(folder: &ProjectFolder<'_>) -> Self {
        let [pyproject, setup_cfg, setup_py, tox] = SETTINGS.map(|name| folder.text(name).unwrap_or_default());
        let manifest = Format::Toml.parse(&pyproject).unwrap_or_default();
        let project = &manifest["project"];
        let mut needs = Self {
            requirements: strings(&project["dependencies"]).collect(),
            entry_points: format!("{} {}", project["scripts"], project["entry-points"]),
            is_package: folder.has("setup.py") || !project.is_null() || !manifest["build-system"].is_null(),
            is_workspace: !manifest["tool"]["uv"]["workspace"].is_null(),
            ..Self::default()
        };
        needs.extras = needs.take_those_for_tests(&project["optional-dependencies"]);
        needs.groups = needs.take_those_for_tests(&manifest["dependency-groups"]);
        needs.read_setuptools(&format!("{setup_cfg}\n{setup_py}"));
        let test_list = TEST_LISTS.split_whitespace().find(|name| folder.has(name));
        for name in ["requirements.txt"].into_iter().chain(test_list) {
            let Some(list) = folder.text(name) else { continue };
            let lines = list.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
            needs.requirements.extend(lines.filter(|line| !line.starts_with("--hash")).map(str::to_owned));
            needs.lists.push(name);
        }

        let settings = [pyproject, setup_cfg, setup_py, tox].concat();
        needs.has_build = compiles(&settings) || WRITTEN_SOURCES.iter().any(|key| settings.contains(key));
        let has_its_settings =
            ["[tool.pytest", "[tool:pytest", "[pytest]"].iter().any(|table| settings.contains(table));
        let names_pytest = has_its_settings || needs.requirements.iter().any(|line| line.contains("pytest"));
        needs.uses_pytest = names_pytest || !has_only_unittest(folder);
        needs
    }

    /// Takes in the named lists that the tests need, and gives their names: those named for tests, else one with pytest.
    fn take_those_for_tests(&mut self, lists: &Value) -> Vec<String> {
        let lists = lists.as_object().into_iter().flatten().filter(|(name, _)| is_plain(name));
        let lists: BTreeMap<&String, Vec<String>> = lists.map(|(name, list)| (name, strings(list).collect())).collect();
        let has_pytest = |name: &&String| lists[*name].iter().any(|line| line.starts_with("pytest"));
        let mut names: Vec<&String> = lists.keys().copied().filter(|name| is_among(FOR_TESTS, name)).collect();
        if !names.iter().any(has_pytest) {
            names.extend(lists.keys().copied().find(has_pytest));
        }
        self.requirements.extend(names.iter().flat_map(|name| lists[*name].clone()));
        names.into_iter().cloned().collect()
    }

    fn read_setuptools(&mut self, settings: &str) {
        if let Some((_, extras)) = settings.split_once("extras_require") {
            let is_key =
                |name: &&str| ["\"{}\"", "'{}'", "\n{} ="].iter().any(|key| extras.contains(&key.replace("{}", name)));
            self.extras.extend(FOR_TESTS.split(' ').find(is_key).map(str::to_owned));
        }
        if settings.contains("install_requires") || settings.contains("extras_require") {
            self.requirements.insert(format!("#{}", text::sha256(settings.replace('\r', ""))));
        }
    }

    pub fn commands(&self, folder: &ProjectFolder<'_>) -> Commands {
        let module = self.test_module(folder);
        let in_environment = if self.uses_pytest { "pytest".into() } else { format!("python {module}") };
        let each = |option: &str, names: &[String]| names.iter().map(|name| format!(" {option} {name}")).collect();
        let groups: Vec<String> = self.groups.iter().filter(|name| *name != "dev").cloned().collect();
        match manager(folder) {
            Some(Manager::Uv) => {
                let options: [String; 2] = [each("--extra", &self.extras), each("--group", &groups)];
                let frozen = if folder.ignored_lockfile("uv.lock").is_some() { "" } else { " --frozen" };
                let members = if self.is_workspace { " --all-packages" } else { "" };
                Commands::new(
                    format!("uv run {in_environment}"),
                    format!("uv sync{frozen}{members}{}", options.concat()),
                )
            }
            Some(Manager::Poetry) => {
                let extras: String = each("--extras", &self.extras);
                Commands::new(format!("poetry run {in_environment}"), format!("poetry install{extras}"))
            }
            None => Commands { test: Some(format!("python3 {module}")), setup: self.pip_line() },
        }
    }

    /// The words after `python` that run the tests.
    fn test_module(&self, folder: &ProjectFolder<'_>) -> String {
        if self.uses_pytest {
            return "-m pytest".into();
        }
        if folder.has("manage.py") {
            return "manage.py test".into();
        }
        // Discovery enters only packages.
        let is_loose = |name: &&str| folder.has(name) && !folder.has(&format!("{name}/__init__.py"));
        match ["tests", "test"].into_iter().find(is_loose) {
            Some(tests) => format!("-m unittest discover -s {tests}"),
            None => "-m unittest discover".into(),
        }
    }

    /// `None` if the project asks for nothing.
    pub fn pip_line(&self) -> Option<String> {
        if self.requirements.is_empty() && !self.has_build {
            return None;
        }
        let pip = "python3 -m pip install --quiet";
        let mut line = if self.groups.is_empty() { pip.into() } else { format!("{pip} 'pip>=25.1' && {pip}") };
        if self.is_package && self.extras.is_empty() {
            line += " -e .";
        } else if self.is_package {
            line += &format!(" -e '.[{}]'", self.extras.join(","));
        }
        line.extend(self.groups.iter().map(|group| format!(" --group {group}")));
        line.extend(self.lists.iter().map(|list| format!(" -r {list}")));
        if self.uses_pytest
            && !self.requirements.iter().any(|line| package_of(line).is_some_and(|name| name == "pytest"))
        {
            line += " pytest";
        }
        Some(line)
    }
}

/// The name that a requirement begins with, in the form that installed packages are compared in.
pub fn package_of(requirement: &str) -> Option<String> {
    let name = requirement.split(|letter: char| !letter.is_ascii_alphanumeric() && !"-_.".contains(letter)).next()?;
    name.starts_with(|letter: char| letter.is_ascii_alphanumeric())
        .then(|| name.to_lowercase().replace(['-', '.'], "_"))
}

fn strings(list: &Value) -> impl Iterator<Item = String> {
    items(list).iter().filter_map(Value::as_str).map(str::to_owned)
}

/// Whether a name can stand in a shell line as it is.
fn is_plain(name: &str) -> bool {
    !name.starts_with('-') && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_.".contains(letter))
}

fn has_only_unittest(folder: &ProjectFolder<'_>) -> bool {
    let mut tests = Vec::new();
    for below in [".", "tests", "test"] {
        let names = folder.names_in(below);
        if names.iter().any(|name| is_among("conftest.py pytest.ini", name)) {
            return false;
        }
        let files = names.iter().filter(|name| name.starts_with("test") && name.ends_with(".py"));
        tests.extend(files.take(MOST_TESTS_READ).filter_map(|name| folder.text(&format!("{below}/{name}"))));
    }
    let needs_pytest =
        |test: &String| test.contains("pytest") || test.lines().any(|line| line.starts_with("def test_"));
    let has_cases = tests.iter().any(|test| test.contains("TestCase")) || folder.has("manage.py");
    has_cases && !tests.iter().any(needs_pytest)
}

pub fn is_project(folder: &ProjectFolder<'_>) -> bool {
    let holds_tests =
        |below: &str| folder.names_in(below).iter().any(|name| name.starts_with("test_") && name.ends_with(".py"));
    ["pyproject.toml", "pytest.ini", "setup.py", "tox.ini", "conftest.py"].iter().any(|name| folder.has(name))
        || [".", "tests", "test"].into_iter().any(holds_tests)
}
