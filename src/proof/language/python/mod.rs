//! Python, with pip, uv and Poetry, and pytest and unittest.

mod code;
mod linters;
mod needs;
mod own_copies;
mod probes;
mod results;
mod settings;
mod users_own;
mod uv_cache;

use std::path::{Path, PathBuf};

use needs::{Manager, Needs};
pub use users_own::UsersPython;

use super::facts::{Cached, Commands, Files, Interpreter, Linter, Runners, SandboxNeeds, TaskRunner, Tasks, Workplace};
use super::manifest::Manifest;
use super::{Language, ProjectFolder};
use crate::base::shell;
use crate::base::text::is_among;
use crate::config::policy::Purpose;
use crate::proof::code::Code;
use crate::proof::file_names::without_extension;
use crate::proof::results::TestRunner;

pub struct Python;

impl Language for Python {
    fn detect(&self, folder: &ProjectFolder<'_>) -> Option<Commands> {
        needs::is_project(folder).then(|| Needs::of(folder).commands(folder))
    }

    fn linters(&self, folder: &ProjectFolder<'_>) -> Vec<Linter> {
        linters::configured(folder)
    }

    fn lists_dependencies(&self, file_name: &str) -> bool {
        let is_list = file_name.contains("requirements") || file_name.starts_with("constraints");
        is_among("pyproject.toml setup.py setup.cfg uv.toml .python-version", file_name)
            || (is_list && (file_name.ends_with(".txt") || file_name.ends_with(".in")))
    }

    fn only_installs(&self, command: &shell::Command) -> bool {
        let words: Vec<&str> = command.words.iter().map(String::as_str).collect();
        let has = |wanted: &str| words.contains(&wanted);
        let copies_the_project = words.windows(2).any(|pair| {
            let is_option_s_value = is_among("-e --editable -r --requirement -c --constraint", pair[0]);
            !is_option_s_value && (pair[1].starts_with('.') || pair[1].contains('/'))
        });
        match command.program() {
            "uv" if has("sync") => !has("--no-editable"),
            "uv" if has("venv") => true,
            "poetry" => has("install") || has("sync"),
            program if program.starts_with("python") && has("venv") => true,
            program => (program.starts_with("pip") || has("pip")) && has("install") && !copies_the_project,
        }
    }

    fn installs_from_sources(&self, file_name: &str, text: &str) -> bool {
        is_among("pyproject.toml setup.py", file_name) && needs::compiles(text)
    }

    fn copies_sources(&self, file_name: &str, text: &str) -> bool {
        let is_ours = self.lists_dependencies(file_name) || file_name.ends_with(".txt");
        is_ours && needs::copies_a_local_package(file_name, text)
    }

    fn manifests(&self) -> &'static [Manifest] {
        settings::MANIFESTS
    }

    fn code(&self) -> Option<&'static dyn Code> {
        Some(&code::Source)
    }

    fn test_runners(&self) -> &'static [&'static dyn TestRunner] {
        results::RUNNERS
    }

    fn files(&self) -> Files {
        Files {
            extensions: &["py"],
            test_names: &["conftest.py"],
            runner_settings: &[
                "{pytest,.pytest}.toml",
                "{site,user}customize.py",
                "*.pth",
                "{pytest,unittest}.py",
                "{pytest,_pytest,unittest}/{__init__,__main__}.py",
                "*.{dist,egg}-info/entry_points.txt",
                "*.pyc",
                ".venv/**",
                "uv.toml",
            ],
            tool_settings: &[
                ("mypy", "{mypy,.mypy}.ini"),
                ("ruff", "{ruff,.ruff}.toml"),
                ("flake8", ".flake8"),
                ("pylint", "{pylintrc,.pylintrc}"),
                ("pyright basedpyright", "pyrightconfig.json"),
                ("ty", "ty.toml"),
                ("coverage", ".coveragerc"),
                ("nox", "noxfile.py"),
                ("tox", "tox.toml"),
            ],
            ..Files::default()
        }
    }

    fn runners(&self) -> Runners {
        Runners {
            interpreters: &[Interpreter {
                programs: "python pypy coverage",
                valued: "-W -X --source --rcfile --include --omit",
                preloads: "",
                inline: "-c -m",
            }],
            task_runners: &[
                TaskRunner {
                    program: "tox",
                    files: &["tox.ini", "tox.toml", "setup.cfg", "pyproject.toml"],
                    tasks: Tasks::InSettings,
                },
                TaskRunner { program: "nox", files: &["noxfile.py"], tasks: Tasks::InSettings },
                TaskRunner { program: "hatch", files: &["pyproject.toml", "hatch.toml"], tasks: Tasks::InSettings },
                TaskRunner { program: "poe", files: &["pyproject.toml"], tasks: Tasks::InSettings },
                TaskRunner { program: "invoke", files: &["tasks.py"], tasks: Tasks::Opaque },
            ],
            wrappers: &[
                ("--cov", "coverage"),
                ("--cov-fail-under", "coverage"),
                ("--mypy", "mypy"),
                ("--flake8", "flake8"),
                ("--ruff", "ruff"),
                ("--pylint", "pylint"),
                ("dmypy", "mypy"),
                ("py.test", "pytest"),
            ],
            plugin_lists: &[("pytest", "pytest.ini pyproject.toml setup.cfg tox.ini")],
        }
    }

    fn file_run_by(&self, command: &shell::Command) -> Option<String> {
        if !["python", "pypy", "coverage"].iter().any(|name| command.program().starts_with(name)) {
            return None;
        }
        let module = command.value_of("-m")?;
        Some(format!("{}.py", module.replace('.', "/")))
    }

    fn names_test(&self, words: &[&str], path: &str) -> bool {
        let module = without_extension(path).replace('/', ".");
        words.iter().any(|word| word.trim_start_matches("./") == module)
    }

    fn sandbox(&self) -> SandboxNeeds {
        SandboxNeeds {
            variables: &[
                "PIP_CERT",
                "PIP_INDEX_URL",
                "PIP_EXTRA_INDEX_URL",
                "PIP_FIND_LINKS",
                "UV_INDEX_URL",
                "UV_DEFAULT_INDEX",
                "UV_NATIVE_TLS",
                "UV_PYTHON",
                "UV_INDEX",
                "UV_EXTRA_INDEX_URL",
                "PIP_NO_INDEX",
                "PIP_TRUSTED_HOST",
                "PYTHONPATH",
            ],
            variable_prefixes: &["PYENV_"],
            fixed_variables: &[
                // Python trusts a cached file whose source has the same size and second,
                // which an edit can leave as it is.
                ("PYTHONDONTWRITEBYTECODE", "1"),
                ("POETRY_VIRTUALENVS_IN_PROJECT", "true"),
                ("PIP_DISABLE_PIP_VERSION_CHECK", "1"),
            ],
            offline_variables: &[("UV_OFFLINE", "1")],
            borrowing_variables: &[("UV_NO_SYNC", "1")],
            tool_homes: &[("PYENV_ROOT", ".pyenv"), ("UV_PYTHON_INSTALL_DIR", ".local/share/uv/python")],
            programs: &["python3", "uv", "poetry"],
            pins: &[".python-version"],
            login_files: &[".config/pypoetry/auth.toml"],
            login_variables: &["UV_INDEX_", "POETRY_HTTP_BASIC_"],
            home_settings: &[".config/pip/pip.conf", ".pip/pip.conf", ".config/uv/uv.toml"],
            installed_in_home: &[".local/share/uv/tools", ".local/share/pipx", ".local/pipx", ".local/share/pypoetry"],
            beside_programs: &["pyvenv.cfg", "pyenv.d"],
            build_output: &[".venv"],
            throwaway_output: &["__pycache__"],
            lockfiles: &["uv.lock"],
            ..SandboxNeeds::default()
        }
    }

    fn cached_for(&self, _lockfile: &str, text: &str) -> Vec<Cached> {
        uv_cache::of_lockfile(text)
    }

    fn credentials(&self, home: &Path) -> Vec<PathBuf> {
        vec![home.join(".pypirc")]
    }

    fn installed_with<'p>(&self, program: &'p Path) -> Option<&'p Path> {
        program.ancestors().take(3).find(|folder| folder.join("pyvenv.cfg").exists())
    }

    fn interpreter_of(&self, environment: &Path) -> Option<PathBuf> {
        Some(environment.join("bin/python")).filter(|python| python.is_symlink())
    }

    fn checkout_variables(&self, place: &Workplace<'_>) -> Vec<(String, String)> {
        let directory = place.directory.display();
        let mut variables = vec![("PATH".into(), format!("{directory}/.venv/bin"))];
        let folder = ProjectFolder(place.directory);
        let is_installed = || place.has_set_up && folder.has_lockfile(".venv/pyvenv.cfg");
        match needs::manager(&folder) {
            // The project may be installed nowhere, or from the user's checkout. A build would be misled.
            None if place.purpose != Some(Purpose::Setup) => {
                variables.push(("PYTHONPATH".into(), format!("{directory}/src:{directory}")));
            }
            // uv takes a copied manifest for a changed one, and would build the project again with no network.
            Some(Manager::Uv) if place.purpose == Some(Purpose::Checks) && is_installed() => {
                variables.push(("UV_NO_SYNC".into(), "1".into()));
            }
            _ => {}
        }
        variables
    }
}
