//! The plain data with which a language describes itself. Whatever it leaves out is empty.

use std::path::{Component, Path, PathBuf};

use serde_json::Value;

use crate::base::paths::RepoPrefix;
use crate::base::shell;
use crate::config::policy::Purpose;

type List = &'static [&'static str];
type Variables = &'static [(&'static str, &'static str)];

/// The shell lines that test and set up one project.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Commands {
    /// Runs the whole suite, past its first failure.
    pub test: Option<String>,
    /// Fetches and installs what the tests need.
    pub setup: Option<String>,
}

impl Commands {
    pub fn new(test: impl Into<String>, setup: impl Into<String>) -> Self {
        Self { test: Some(test.into()), setup: Some(setup.into()) }
    }

    pub fn without_setup(test: impl Into<String>) -> Self {
        Self { test: Some(test.into()), setup: None }
    }
}

/// What the names of files say. Globs match at any depth, in any case, unless a field says otherwise.
#[derive(Default)]
pub struct Files {
    /// The extensions of sources whose tests the rules can read.
    pub extensions: List,
    /// Globs for the names of test files, beyond those that every language uses.
    pub test_names: List,
    /// Globs in which case counts, so that `*Test.java` does not take `Contest.java`.
    pub test_classes: List,
    /// The names of folders that hold only tests, beyond those that every language uses.
    pub test_folders: List,
    /// Globs for files that its runners do not collect, whatever their names, unless a test folder is above the match.
    pub never_tests: List,
    /// Globs for the files that set how tests are built or run.
    pub runner_settings: List,
    /// Files that only some tools read: the tools, and then globs, each with spaces between.
    pub tool_settings: &'static [(&'static str, &'static str)],
}

/// The programs that run tests and scripts.
#[derive(Default)]
pub struct Runners {
    pub interpreters: &'static [Interpreter],
    pub task_runners: &'static [TaskRunner],
    /// A program or an option, and the tools that run with it, with spaces between.
    pub wrappers: &'static [(&'static str, &'static str)],
    /// A tool, and the files in which its settings may name one of those, as pytest's can with `--mypy`.
    pub plugin_lists: &'static [(&'static str, &'static str)],
}

/// Programs that run the file which is their first operand. Each list is of words with spaces between.
#[derive(Clone, Copy)]
pub struct Interpreter {
    /// Their names, without a version.
    pub programs: &'static str,
    /// The options whose value is the next word.
    pub valued: &'static str,
    /// The options whose value is a file that is run first.
    pub preloads: &'static str,
    /// The options after which no file is named, such as `-c CODE`.
    pub inline: &'static str,
}

/// A program that runs the tasks in a file of a fixed name.
#[derive(Clone, Copy)]
pub struct TaskRunner {
    pub program: &'static str,
    pub files: List,
    pub tasks: Tasks,
}

/// How much can be told of a task runner's file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tasks {
    /// It has targets with shell lines, as a Makefile does.
    Recipes,
    /// Any tool that it names may run, and any change of it counts.
    Opaque,
    /// Any tool that it names may run. Its changes are judged as settings.
    InSettings,
}

/// Shell lines that a manifest holds by name.
#[derive(Clone, Copy)]
pub struct PackageScripts {
    pub manifest: &'static str,
    /// Reads the map of names to lines from the manifest's text. Gives `None` if the text is malformed.
    pub read: fn(&str) -> Option<Value>,
    /// Says which scripts a command asks for, if it is a package manager's or the like.
    pub asked_by: fn(&shell::Command) -> Option<ScriptCall>,
}

/// A command that runs package scripts.
#[derive(Default)]
pub struct ScriptCall {
    /// The scripts that run, hooks included. A name that ends in `*` is any that begins so.
    pub names: Vec<String>,
    /// The package's folder, if the command names one.
    pub folder: Option<String>,
    /// It may run them in any package of the workspace.
    pub is_recursive: bool,
    /// The words that are run as a command if no script has the name, as in `yarn eslint .`.
    pub otherwise: Vec<String>,
}

/// What tools need in a sandbox. Every sandbox gets it, whatever the project is written in, unless a field says so.
#[derive(Default)]
pub struct SandboxNeeds {
    /// The user's variables that are passed on, in capitals.
    pub variables: List,
    /// How the names of further such variables begin.
    pub variable_prefixes: List,
    /// Variables with the values that they always have.
    pub fixed_variables: Variables,
    /// Variables with their usual values, which the language's official image replaces with others that do not work here.
    pub variables_in_image: Variables,
    /// Variables that make a tool with no network use what set-up fetched, and not wait for a registry.
    pub offline_variables: Variables,
    /// Variables that make a tool use the packages that the user has installed, and leave them as they are.
    pub borrowing_variables: Variables,
    /// For each version manager, the variable that names its folder, and that folder's usual place in the home.
    pub tool_homes: Variables,
    /// Variables that name a folder which must be writable, and that folder's place in a private home.
    pub writable_homes: Variables,
    /// The programs whose versions decide whether what was built can serve again.
    pub programs: List,
    /// The names of the files in which a version manager looks for a folder's version, there and above.
    pub pins: List,
    /// Files that are copied from the user's home, without their secrets.
    pub home_settings: List,
    /// Files in the user's home that hold only logins to registries.
    pub login_files: List,
    /// How the names of the variables with such logins begin, in capitals.
    pub login_variables: List,
    /// Folders in the home where installers that link into `~/.local/bin` keep the rest.
    pub installed_in_home: List,
    /// What a program in `bin` or `shims` may need beside that folder.
    pub beside_programs: List,
    /// Gitignore patterns for what is never part of a candidate, and survives between checks.
    pub build_output: List,
    /// More such folders, from the root of a project that is recognised as this language's.
    pub build_folders: List,
    /// Gitignore patterns for what is never part of a candidate, and does not survive.
    pub throwaway_output: List,
    /// Gitignore patterns for the finished files among its build output. A warm copy has none, since one whose source is
    /// gone would stay, and its tool puts the others back at no cost.
    pub products: List,
    /// Empty files that a private home gets, in a project that is recognised as this language's.
    pub marks_in_home: List,
    /// Its tests are built first, whether or not there is a set-up.
    pub is_compiled: bool,
    /// The names of folders that its detected set-up builds in passing, and that could go stale.
    pub built_by_set_up: List,
    /// The names of its lockfiles, in a project that is recognised as this language's.
    pub lockfiles: List,
}

/// Where a command works.
pub struct Workplace<'a> {
    /// The project's folder in its checkout.
    pub directory: &'a Path,
    /// `None` if it has the user's own.
    pub private_home: Option<&'a Path>,
    pub temp: &'a Path,
    /// It cannot write to `/tmp` itself.
    pub is_tmp_shut: bool,
    /// `None` if it runs with the user's own rights.
    pub purpose: Option<Purpose>,
    /// It can read the user's package caches.
    pub sees_caches: bool,
    /// The project has a set-up line.
    pub has_set_up: bool,
}

/// A file, a link or a folder in one of the user's caches, of which a private home gets a copy.
pub struct Cached {
    pub source: PathBuf,
    /// The copy's path in the private home.
    pub in_home: PathBuf,
}

impl Cached {
    /// Those of the paths that the user's cache has. `in_home` is the same cache's place in a private home.
    pub fn among(
        cache: Option<PathBuf>,
        in_home: &str,
        paths: impl IntoIterator<Item = impl AsRef<Path>>,
    ) -> Vec<Self> {
        let Some(cache) = cache else { return Vec::new() };
        let is_below = |path: &Path| path.components().all(|part| matches!(part, Component::Normal(_)));
        let paths = paths.into_iter().filter(|path| is_below(path.as_ref()) && cache.join(path).exists());
        paths.map(|path| Self { source: cache.join(&path), in_home: Path::new(in_home).join(path) }).collect()
    }
}

/// A checkout that holds what was built from another commit. Its paths are from its top.
pub struct Rebuild<'a> {
    pub files: &'a Path,
    pub project: &'a RepoPrefix,
    pub manifests: &'a [String],
    /// The files in which the two commits differ.
    pub changed: &'a [&'a str],
}

/// One of the user's settings files, of which a private home gets a copy.
pub struct SettingsFile {
    pub source: PathBuf,
    /// The copy's path in the private home.
    pub name: &'static str,
}

/// A script in a private home that keeps tools from seeing some files, and the variable that has them load it.
pub struct Overlooking {
    pub name: &'static str,
    pub script: String,
    pub variable: (&'static str, String),
}

/// A script or a target, and the line that runs it.
pub struct NamedTask {
    pub name: String,
    pub line: String,
}

/// A lint, format or type check that a project has settings for.
pub struct Linter {
    /// Its program, and its verb if it has several jobs, as in `ruff format`.
    pub tool: &'static str,
    /// Has it check the project, and write nothing.
    pub line: String,
}

impl Linter {
    pub fn new(tool: &'static str, line: impl Into<String>) -> Self {
        Self { tool, line: line.into() }
    }
}
