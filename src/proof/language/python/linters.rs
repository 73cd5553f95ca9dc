//! The linters that a Python project has settings for.

use super::needs::{self, Manager};
use crate::proof::language::ProjectFolder;
use crate::proof::language::facts::Linter;

pub fn configured(folder: &ProjectFolder<'_>) -> Vec<Linter> {
    let text_of = |names: &[&str]| names.iter().filter_map(|name| folder.text(name)).collect::<Vec<_>>().join("\n");
    let shared = text_of(&["pyproject.toml", "setup.cfg", "tox.ini"]);
    let has_any = |names: &[&str]| names.iter().any(|name| folder.has(name));

    let ruff_files = ["ruff.toml", ".ruff.toml"];
    let has_ruff = shared.contains("[tool.ruff") || has_any(&ruff_files);
    let formats_with_ruff = shared.contains("[tool.ruff.format")
        || text_of(&ruff_files).contains("[format]")
        || (has_ruff && (folder.automation_names("ruff format") || folder.automation_names("ruff-format")));

    let mypy_files = ["mypy.ini", ".mypy.ini"];
    let has_mypy = shared.contains("[tool.mypy") || shared.contains("[mypy]") || has_any(&mypy_files);
    let mypy = if mypy_names_its_files(&format!("{}\n{shared}", text_of(&mypy_files))) { "mypy" } else { "mypy ." };

    let launcher = match needs::manager(folder) {
        Some(Manager::Uv) => "uv run ",
        Some(Manager::Poetry) => "poetry run ",
        None => "",
    };
    let tools = [
        (has_ruff, "ruff check", "ruff check --no-fix ."),
        (formats_with_ruff, "ruff format", "ruff format --check ."),
        (shared.contains("[tool.black]"), "black", "black --check ."),
        (shared.contains("[flake8]") || folder.has(".flake8"), "flake8", "flake8"),
        (has_mypy, "mypy", mypy),
    ];
    let found = tools.into_iter().filter(|(is_configured, ..)| *is_configured);
    found.map(|(_, tool, line)| Linter::new(tool, format!("{launcher}{line}"))).collect()
}

/// Whether mypy's own table says what to check. An operand would take the place of that.
fn mypy_names_its_files(settings: &str) -> bool {
    let Some((_, rest)) = settings.split_once("mypy]") else { return false };
    let mut table = rest.lines().take_while(|line| !line.starts_with('['));
    table
        .any(|line| line.split_once('=').is_some_and(|(key, _)| ["files", "packages", "modules"].contains(&key.trim())))
}
