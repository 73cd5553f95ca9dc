//! Python, with pip, uv and Poetry, and pytest and unittest.

mod code;
mod probes;
mod results;
mod settings;

use std::path::{Path, PathBuf};

use super::facts::{Commands, Files, Interpreter, Runners, SandboxNeeds, TaskRunner, Tasks};
use super::manifest::Manifest;
use super::{Language, ProjectFolder};
use crate::base::shell;
use crate::proof::code::Code;
use crate::proof::file_names::without_extension;
use crate::proof::results::TestRunner;

pub struct Python;

impl Language for Python {
    fn detect(&self, folder: &ProjectFolder<'_>) -> Option<Commands> {
        if !is_project(folder) {
            None
        } else if folder.has_lockfile("uv.lock") {
            Some(Commands::new("uv run pytest", "uv sync --frozen"))
        } else if folder.has("poetry.lock") {
            Some(Commands::new("poetry run pytest", "poetry install"))
        } else {
            Some(Commands { test: Some("python3 -m pytest"), setup: None })
        }
    }

    fn lists_dependencies(&self, file_name: &str) -> bool {
        ["pyproject.toml", "setup.py", "setup.cfg"].contains(&file_name) || file_name.starts_with("requirements")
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
            ],
            variable_prefixes: &["PYENV_"],
            fixed_variables: &[
                // Python trusts a cached file whose source has the same size and second,
                // which an edit can leave as it is.
                ("PYTHONDONTWRITEBYTECODE", "1"),
                ("POETRY_VIRTUALENVS_IN_PROJECT", "true"),
            ],
            offline_variables: &[("UV_OFFLINE", "1")],
            borrowing_variables: &[("UV_NO_SYNC", "1")],
            tool_homes: &[("PYENV_ROOT", ".pyenv"), ("UV_PYTHON_INSTALL_DIR", ".local/share/uv/python")],
            home_settings: &[".config/pip/pip.conf", ".pip/pip.conf", ".config/uv/uv.toml"],
            installed_in_home: &[".local/share/uv/tools", ".local/share/pipx", ".local/pipx", ".local/share/pypoetry"],
            beside_programs: &["pyvenv.cfg", "pyenv.d"],
            build_output: &[".venv"],
            throwaway_output: &["__pycache__"],
            ..SandboxNeeds::default()
        }
    }

    fn credentials(&self, home: &Path) -> Vec<PathBuf> {
        vec![home.join(".pypirc")]
    }

    fn installed_with<'p>(&self, program: &'p Path) -> Option<&'p Path> {
        program.ancestors().take(3).find(|folder| folder.join("pyvenv.cfg").exists())
    }

    fn checkout_variables(&self, commands: Commands, directory: &str) -> Vec<(String, String)> {
        if !borrows_environment(commands) {
            return Vec::new();
        }
        // Ahead of any editable install of the user's checkout.
        vec![("PYTHONPATH".into(), format!("{directory}/src:{directory}"))]
    }

    fn borrows_programs(&self, commands: Commands, programs: &Path) -> bool {
        borrows_environment(commands) && programs.with_file_name("pyvenv.cfg").exists()
    }
}

fn is_project(folder: &ProjectFolder<'_>) -> bool {
    let holds_tests =
        |below: &str| folder.names_in(below).iter().any(|name| name.starts_with("test_") && name.ends_with(".py"));
    ["pyproject.toml", "pytest.ini", "setup.py", "tox.ini", "conftest.py"].iter().any(|name| folder.has(name))
        || [".", "tests", "test"].into_iter().any(holds_tests)
}

/// Whether the project brings no environment of its own, and so uses the one on `PATH`.
fn borrows_environment(commands: Commands) -> bool {
    commands.setup.is_none()
}
