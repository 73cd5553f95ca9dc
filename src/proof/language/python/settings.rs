//! The parts of Python's manifests that can change a check's verdict.

use serde_json::Value;

use crate::proof::language::manifest::tree::{Tree, items};
use crate::proof::language::manifest::{Counts, Format, Manifest, Setting};

pub const MANIFESTS: &[Manifest] = &[
    Manifest { files: "pyproject.toml", read: pyproject, is_judged_when_new: true },
    Manifest { files: "setup.cfg tox.ini pytest.ini .pytest.ini", read: ini, is_judged_when_new: true },
    Manifest { files: "*requirements*.txt requirements/*.txt", read: requirements, is_judged_when_new: false },
];

/// Keys of pytest's that change no test's result. The table's presence still counts, since it hides other files'.
const HARMLESS: &str = "markers minversion console_output_style log_cli log_cli_level log_cli_format log_format \
    log_date_format junit_family junit_suite_name cache_dir";
const TOOLS_IN_TOML: &[(&str, &str)] = &[
    ("coverage", "tool/coverage"),
    ("tox", "tool/tox"),
    ("mypy", "tool/mypy"),
    ("ruff", "tool/ruff"),
    ("pyright basedpyright", "tool/pyright tool/basedpyright"),
    ("ty", "tool/ty"),
    ("pylint", "tool/pylint"),
    ("flake8", "tool/flake8"),
    ("black", "tool/black"),
    ("isort", "tool/isort"),
    ("hatch", "tool/hatch/envs"),
    ("poe", "tool/poe"),
];
const TOOLS_IN_INI: &[(&str, &str)] = &[
    ("coverage", "coverage:*"),
    ("tox", "tox tox:* testenv*"),
    ("mypy", "mypy*"),
    ("flake8", "flake8*"),
    ("pycodestyle", "pycodestyle"),
    ("pylint", "pylint*"),
    ("isort", "isort tool:isort"),
];

fn pyproject(text: &str) -> Option<Vec<Setting>> {
    let tree = Tree::parse(Format::Toml, text)?;
    let mut settings = tree.tables("tool/pytest/ini_options", HARMLESS);
    if settings.is_empty() {
        settings = tree.tables("tool/pytest", HARMLESS);
    }
    let plugins = "project/entry-points/pytest11 project/scripts/pytest tool/poetry/plugins/pytest11 \
        tool/poetry/scripts/pytest tool/pdm/scripts/test";
    settings.extend(tree.values(Counts::Always, plugins));
    settings.extend(tree.of_tools(TOOLS_IN_TOML));
    let lists = "project/dependencies project/optional-dependencies/* dependency-groups/* tool/uv/dev-dependencies \
        tool/uv/override-dependencies";
    for entry in tree.entries(lists) {
        settings.extend(items(entry.value).iter().filter_map(|item| requirement(item.as_str()?, entry.line)));
    }
    let tables = "tool/uv/sources/* tool/poetry/dependencies/* tool/poetry/dev-dependencies/* \
        tool/poetry/group/*/dependencies/*";
    for entry in tree.entries(tables) {
        let source = if entry.value.is_array() { entry.value.clone() } else { entry.fields("path git url workspace") };
        let dependency = entry.dependency(source);
        settings.push(Setting { name: package_name(&dependency.name), ..dependency });
    }
    Some(settings)
}

fn ini(text: &str) -> Option<Vec<Setting>> {
    let tree = Tree::parse(Format::Ini, text)?;
    let mut settings = tree.tables("pytest tool:pytest", HARMLESS);
    settings.extend(tree.values(Counts::Always, "options.entry_points/pytest11 aliases/test"));
    settings.extend(tree.of_tools(TOOLS_IN_INI));
    for entry in tree.entries("options/install_requires options.extras_require/*") {
        settings.extend(items(entry.value).iter().filter_map(|item| requirement(item.as_str()?, entry.line)));
    }
    Some(settings)
}

fn requirements(text: &str) -> Option<Vec<Setting>> {
    Some(text.lines().zip(1..).filter_map(|(line, number)| requirement(line, Some(number))).collect())
}

/// Reads `name>=1`, `name @ SOURCE`, or a bare path or address, whose last part is taken for its name.
fn requirement(text: &str, line: Option<usize>) -> Option<Setting> {
    let text = text.split(" #").next()?.split(';').next()?.trim().trim_start_matches("-e ").trim();
    if text.starts_with(['#', '-']) || text.is_empty() {
        return None;
    }
    let first = text.split(|letter: char| !letter.is_alphanumeric() && !"-_.".contains(letter)).next()?;
    let rest = text[first.len()..].rsplit(']').next()?.trim_start();
    let (name, source) = match rest.strip_prefix('@') {
        Some(source) => (first, source.trim().into()),
        None if text.contains('/') => (text.trim_end_matches('/').rsplit(['/', '=']).next()?, text.into()),
        None => (first, Value::Null),
    };
    Some(Setting::new(Counts::WhenRedirected, package_name(name), source, line))
}

fn package_name(name: &str) -> String {
    name.to_lowercase().replace(['_', '.'], "-")
}
