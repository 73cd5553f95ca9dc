//! Python, with pip, uv and Poetry, and pytest and unittest.

mod code;
mod results;

use std::path::{Path, PathBuf};

use super::facts::{Commands, Files, Runners, SandboxNeeds};
use super::manifest::{Format, Manifest};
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

    fn manifest(&self) -> Option<Manifest> {
        Some(Manifest {
            file_name: "pyproject.toml",
            format: Format::Toml,
            test_settings: &[
                "tool/pytest",
                "tool/coverage",
                "tool/tox",
                "tool/mypy",
                "tool/ruff",
                "tool/pyright",
                "project/entry-points/pytest11",
                "project/scripts/pytest",
                "tool/poetry/plugins",
            ],
            member_lists: &[],
            is_judged_when_new: true,
        })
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
                "{pytest,.pytest,tox,mypy}.ini",
                "{pytest,.pytest}.toml",
                "setup.cfg",
                "noxfile.py",
                ".coveragerc",
                "{site,user}customize.py",
                "*.pth",
                "{pytest,unittest}.py",
                "{pytest,_pytest,unittest}/{__init__,__main__}.py",
                "*.{dist,egg}-info/entry_points.txt",
                "*.pyc",
                ".venv/**",
                "{ruff,.ruff,uv}.toml",
            ],
            ..Files::default()
        }
    }

    fn runners(&self) -> Runners {
        Runners { interpreters: &["python", "python3"], ..Runners::default() }
    }

    fn file_run_by(&self, command: &shell::Command) -> Option<String> {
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
