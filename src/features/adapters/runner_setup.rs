//! What a workflow must do on a GitHub runner before a project's checks can run there.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::Value;

use super::place::{workflow_place, workflow_text};
use crate::base::shell;
use crate::base::text::{file_name, is_among};
use crate::config::project::Project;
use crate::config::settings::Settings;
use crate::proof::language::ProjectFolder;
use crate::proof::toolchain::Toolchain;

const NODE: &str = "node npm npx pnpm yarn bun";
const PYTHON: &str = "python python3 pip pip3";
/// Each makes a Python environment of its own, and so brings whatever it runs.
const PYTHON_MANAGERS: &str = "uv poetry pdm hatch pipenv tox nox pre-commit";
/// These must be in the same environment as the project.
const PYTHON_TOOLS: &str = "pytest coverage mypy pyright pylint flake8 ruff black isort";
/// Programs that are not on a runner, and the lines that install them.
const OTHER_TOOLS: [(&str, &str); 4] = [
    ("deno", "npm install --global deno"),
    ("bats", "npm install --global bats"),
    ("just", "pipx install rust-just"),
    ("cargo-nextest", "cargo +stable install --locked cargo-nextest"),
];

/// The values of `project-tools.yml`. All text but the lines of `installs` is quoted for a workflow.
#[derive(Serialize)]
pub struct RunnerSetup {
    /// The project's own set-up line.
    setup: Option<String>,
    /// For each language, the file that pins its version, from the top of the repository.
    node_pin: Option<String>,
    python_pin: Option<String>,
    go_pin: Option<String>,
    java_pin: Option<String>,
    dotnet_pin: Option<String>,
    /// Ruby's action takes the folder that holds the pin.
    ruby_pinned_in: Option<String>,
    uses_python: bool,
    uses_ruby: bool,
    uses_mise: bool,
    /// Shell lines that install package managers and test runners.
    installs: Vec<String>,
}

impl RunnerSetup {
    pub fn of(project: &Project, settings: &Settings) -> Self {
        let folder = ProjectFolder(&project.root);
        let detected = Toolchain::detect(&project.root);
        let setup = settings.setup.as_ref().or(detected.setup.as_ref()).filter(|line| !line.trim().is_empty());
        // The detected lines count too, since a script of the project's own hides the tools that it calls.
        let lines = [setup, detected.setup.as_ref(), detected.test.as_ref()].into_iter().flatten();
        let programs = programs_in(lines.chain(settings.regression.0.iter().map(|check| &check.run)));
        let uses = |names: &str| programs.iter().any(|program| is_among(names, program));

        let (top, _) = workflow_place(project);
        let from_top = |path: &Path| {
            let below = path.strip_prefix(&top).unwrap_or(path).to_string_lossy().replace('\\', "/");
            workflow_text(&format!("./{below}"))
        };
        let nearest = |names: &str| names.split(' ').find_map(|name| folder.lockfile(name));
        let pin = |names: &str| nearest(names).map(|file| from_top(&file));
        let package = nearest_package_with(&folder, |package| {
            !package["volta"]["node"].is_null() || !package["engines"]["node"].is_null()
        });
        let node_pin = pin(".nvmrc .node-version").or(package.map(|(file, _)| from_top(&file)));
        Self {
            setup: setup.map(|line| workflow_text(line)),
            node_pin: node_pin.filter(|_| uses(NODE)),
            python_pin: pin(".python-version"),
            go_pin: pin("go.work go.mod"),
            java_pin: pin(".java-version .sdkmanrc").filter(|_| uses("java mvn mvnw gradle gradlew")),
            dotnet_pin: pin("global.json").filter(|_| uses("dotnet")),
            ruby_pinned_in: nearest(".ruby-version").and_then(|file| file.parent().map(from_top)),
            uses_python: [PYTHON, PYTHON_MANAGERS, PYTHON_TOOLS].into_iter().any(uses),
            uses_ruby: uses("ruby bundle rake rspec"),
            uses_mise: nearest("mise.toml .mise.toml .tool-versions").is_some(),
            installs: programs.iter().filter_map(|program| install_line(program, &folder)).collect(),
        }
    }
}

/// The programs that must be installed for these shell lines to run.
fn programs_in<'a>(lines: impl Iterator<Item = &'a String>) -> BTreeSet<String> {
    let mut programs = BTreeSet::new();
    for command in lines.flat_map(|line| shell::commands(line)) {
        let started = file_name(command.started.as_deref().unwrap_or(command.program()));
        let started = match started {
            "uvx" => "uv",
            "bunx" => "bun",
            "pnpx" => "pnpm",
            other => other,
        };
        programs.insert(started.to_owned());
        if is_among(PYTHON_MANAGERS, started) {
            continue;
        }
        programs.insert(command.program().to_owned());
        match command.program() {
            "cargo" => programs.extend(command.operands().first().map(|name| format!("cargo-{name}"))),
            python if is_among(PYTHON, python) => programs.extend(command.value_of("-m").map(str::to_owned)),
            _ => {}
        }
    }
    programs
}

fn install_line(program: &str, folder: &ProjectFolder<'_>) -> Option<String> {
    let install = match program {
        // Only Corepack has the later versions of Yarn, and it must replace the runner's Yarn 1.
        "yarn" if manager_version("yarn", folder).is_some_and(|version| !version.starts_with("1.")) => {
            return Some("npm install --global --force corepack && corepack install".into());
        }
        "yarn" | "pnpm" | "bun" => {
            let version = manager_version(program, folder).or_else(|| major_for_lockfile(program, folder));
            format!("npm install --global {program}@{}", version.as_deref().unwrap_or("latest"))
        }
        tool if is_among(PYTHON_TOOLS, tool) => return Some(format!("python3 -m pip install --quiet {tool}")),
        manager if is_among(PYTHON_MANAGERS, manager) => format!("pipx install {manager}"),
        other => OTHER_TOOLS.iter().find(|(name, _)| *name == other)?.1.to_owned(),
    };
    Some(format!("command -v {program} || {install}"))
}

/// The project's `package.json` if it has what is wanted, else that of the workspace whose lockfile it shares.
fn nearest_package_with(folder: &ProjectFolder<'_>, is_wanted: impl Fn(&Value) -> bool) -> Option<(PathBuf, Value)> {
    let lockfiles = ["pnpm-lock.yaml", "yarn.lock", "bun.lock", "package-lock.json"];
    let lockfile = lockfiles.into_iter().find_map(|name| folder.lockfile(name));
    let mut places = [Some(folder.0), lockfile.as_deref().and_then(Path::parent)].into_iter().flatten();
    places.find_map(|place| {
        let package = serde_json::from_str(&ProjectFolder(place).text("package.json")?).ok()?;
        is_wanted(&package).then(|| (place.join("package.json"), package))
    })
}

/// The version in `"packageManager": "pnpm@9.1.0+sha512..."`, if it can stand in a shell line as it is.
fn manager_version(manager: &str, folder: &ProjectFolder<'_>) -> Option<String> {
    let (_, package) = nearest_package_with(folder, |package| package["packageManager"].is_string())?;
    let version = package["packageManager"].as_str()?.strip_prefix(manager)?.strip_prefix('@')?.split('+').next()?;
    let is_plain = version.chars().all(|letter| letter.is_ascii_alphanumeric() || ".-".contains(letter));
    (is_plain && !version.is_empty()).then(|| version.to_owned())
}

/// pnpm refuses a frozen lockfile in the format of another major version.
fn major_for_lockfile(manager: &str, folder: &ProjectFolder<'_>) -> Option<String> {
    let lockfile = folder.lockfile("pnpm-lock.yaml").filter(|_| manager == "pnpm")?;
    let text = ProjectFolder(lockfile.parent()?).text("pnpm-lock.yaml")?;
    let format = text.lines().find_map(|line| line.strip_prefix("lockfileVersion:"))?;
    let major = match format.trim_matches([' ', '\'', '"']).split('.').next()? {
        "5" => "7",
        "6" => "8",
        "9" => "10",
        _ => return None,
    };
    Some(major.to_owned())
}
