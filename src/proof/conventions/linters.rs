//! Finds the lines that lint, check the format and check the types, and passes over any that would write.

use crate::base::shell::Command;
use crate::base::text::is_among;
use crate::proof::check_steps;
use crate::proof::language::{self, ProjectFolder};

const LINTING_WORDS: &str = "lint linter eslint stylelint clippy vet mypy ruff typecheck tsc types type";
const FORMATTING_WORDS: &str = "format formatting fmt prettier style";
const CHECKING_WORDS: &str = "check ci verify";
/// With one of these in its name, a task writes, never ends, or is about something else.
const OTHER_WORDS: &str = "fix write watch staged build gen generate emit install commit commits msg dev update";
const WRITING_OPTIONS: &str = "--write --fix --fix-only --apply --apply-unsafe --in-place --watch --autocorrect";
const CHECKING_OPTIONS: &str = "--check --check-only --diff --dry-run --list-different -l -d -c";
/// These write unless an option tells them not to.
const FORMATTERS: &str = "fmt format rustfmt black isort";
/// These write, or never end, with `-w`.
const TAKING_W: &str = "prettier gofmt goimports gofumpt shfmt tsc";

/// The project's own tasks, and then each tool that it has settings for and that none of those runs.
pub fn find(folder: &ProjectFolder<'_>) -> Vec<String> {
    let mut tasks: Vec<_> = language::ALL.iter().flat_map(|language| language.named_tasks(folder)).collect();
    // `lint` comes before `lint:js`, which it may run.
    tasks.sort_by_key(|task| task.name.len());
    let mut lines = Vec::new();
    let mut covered: Vec<Command> = Vec::new();
    for task in tasks.into_iter().filter(|task| is_about_linting(&task.name)) {
        let commands = commands_of(&task.line, folder);
        let is_new = commands.iter().any(|command| covered.iter().all(|other| other.words != command.words));
        if is_new && only_checks(&task.name, &commands) {
            lines.push(task.line);
            covered.extend(commands);
        }
    }
    for linter in language::ALL.iter().flat_map(|language| language.linters(folder)) {
        if !covered.iter().any(|command| runs(command, linter.tool)) {
            lines.push(linter.line);
        }
    }
    lines
}

fn commands_of(line: &str, folder: &ProjectFolder<'_>) -> Vec<Command> {
    check_steps::steps_of(line, folder.0).into_iter().map(|step| step.command).collect()
}

fn has_word(name: &str, list: &str) -> bool {
    name.to_lowercase().split([':', '-', '_', '.']).any(|word| is_among(list, word))
}

fn is_about_linting(name: &str) -> bool {
    (has_word(name, LINTING_WORDS) || has_word(name, FORMATTING_WORDS)) && !has_word(name, OTHER_WORDS)
}

/// A task that is named only for formatting is taken to write, unless it is seen to check.
fn only_checks(name: &str, commands: &[Command]) -> bool {
    let is_named_a_check = has_word(name, LINTING_WORDS) || has_word(name, CHECKING_WORDS);
    let is_seen_to_check = commands.iter().any(|command| has_option(command, CHECKING_OPTIONS));
    (is_named_a_check || is_seen_to_check) && !commands.iter().any(writes)
}

fn has_option(command: &Command, options: &str) -> bool {
    command.words.iter().any(|word| is_among(options, word))
}

fn writes(command: &Command) -> bool {
    let runs_any = |tools: &str| tools.split(' ').any(|tool| runs(command, tool));
    // Biome formats only when it is told to write.
    let formats = runs_any(FORMATTERS) && !runs(command, "biome") && !has_option(command, CHECKING_OPTIONS);
    let emits =
        runs(command, "tsc") && !has_option(command, "--noEmit") && has_option(command, "--declaration --outDir");
    formats
        || emits
        || has_option(command, WRITING_OPTIONS)
        || (runs_any(TAKING_W) && has_option(command, "-w"))
        || command.edits_in_place()
}

/// Whether a command starts a tool, by itself or through another, as in `cargo clippy` and `python -m mypy`.
/// A tool may be a program with its verb, as in `ruff format`.
fn runs(command: &Command, tool: &str) -> bool {
    let operands = command.operands().into_iter().filter(|word| !word.starts_with('+'));
    let leading: Vec<&str> = [command.program()].into_iter().chain(operands.take(2)).collect();
    tool.split(' ').all(|word| leading.contains(&word))
}
