//! Finds the form that a project's commit messages take, from its settings and its history.

use std::num::NonZeroU16;

use crate::config::commit_rules::Convention;
use crate::host::git::Repository;
use crate::proof::language::ProjectFolder;
use crate::proof::language::manifest::Format;
use crate::proof::results::Pattern;

const SUBJECTS_READ: usize = 30;
/// Fewer conventional subjects than this may be chance.
const FEWEST_SUBJECTS: usize = 2;
/// The header that `config-angular` allows.
const ANGULAR_LINE_LENGTH: u16 = 72;

static CONVENTIONAL_HEADER: Pattern =
    Pattern::new(": ", r"^(?:build|chore|ci|docs|feat|fix|perf|refactor|revert|style|test)(?:\([^()]+\))?!?: \S");
/// What follows a rule's name in JSON, YAML or JavaScript, if the rule is an error with a limit.
static LIMIT: Pattern = Pattern::new("always", r"^\W*(?:2|RuleConfigSeverity\.Error)\W+always\W+(\d+)");

/// Other tools that hold messages to Conventional Commits, each as a file and what it must hold.
const OTHER_SIGNS: [(&str, &str); 7] = [
    (".pre-commit-config.yaml", "conventional"),
    (".pre-commit-config.yaml", "commitizen"),
    ("pyproject.toml", "[tool.commitizen]"),
    (".cz.toml", ""),
    (".gitlint", "conventional-commits"),
    ("cog.toml", ""),
    ("package.json", "cz-conventional-changelog"),
];

/// Whether a header opens with one of the usual types of Conventional Commits.
pub fn is_conventional(header: &str) -> bool {
    CONVENTIONAL_HEADER.fits(header)
}

/// The text of commitlint's settings, if the project has any.
pub fn commitlint_settings(top: &ProjectFolder<'_>) -> Option<String> {
    let is_its_file = |name: &String| name.starts_with(".commitlintrc") || name.starts_with("commitlint.config.");
    match top.names_in(".").into_iter().find(is_its_file) {
        Some(name) => top.text(&name),
        None => Some(Format::Json.parse(&top.text("package.json")?)?.get("commitlint")?.to_string()),
    }
}

pub fn convention(repository: &Repository, commitlint: Option<&str>) -> Convention {
    let top = ProjectFolder(&repository.root);
    let in_commitlint =
        |settings: &str| ["conventional", "angular", "type-enum"].iter().any(|sign| settings.contains(sign));
    let is_asked_for = commitlint.is_some_and(in_commitlint)
        || OTHER_SIGNS.iter().any(|(file, sign)| top.text(file).is_some_and(|text| text.contains(sign)));
    if is_asked_for || is_the_habit(repository) { Convention::Conventional } else { Convention::Plain }
}

/// Whether two in three of the latest commits follow it.
fn is_the_habit(repository: &Repository) -> bool {
    let subjects = repository.latest_subjects(SUBJECTS_READ).unwrap_or_default();
    let following = subjects.iter().filter(|subject| is_conventional(subject)).count();
    following >= FEWEST_SUBJECTS && following * 3 >= subjects.len() * 2
}

/// The least of the limits that commitlint's settings put on a header, a body's line and a footer's.
pub fn line_length(commitlint: &str) -> Option<NonZeroU16> {
    let limit_of = |rule: &str| {
        let [limit] = LIMIT.parts(commitlint.split_once(rule)?.1)?;
        limit.parse::<u16>().ok()
    };
    let header = limit_of("header-max-length").or(commitlint.contains("config-angular").then_some(ANGULAR_LINE_LENGTH));
    let limits = [header, limit_of("body-max-line-length"), limit_of("footer-max-line-length")];
    let least = limits.into_iter().flatten().min()?;
    // A rule that is raised leaves the others at their default.
    NonZeroU16::new(least).filter(|_| least < 100 || !limits.contains(&None))
}
