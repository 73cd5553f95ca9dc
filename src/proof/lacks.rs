//! What a red check missed on code that has none of its work yet. Someone must be able to supply that.

use std::fmt;
use std::path::Path;

use super::Receipt;
use super::results::Pattern;
use crate::base::shell::{self, Command};
use crate::base::text::{file_name, is_among};
use crate::spec::InnerPath;

/// What Python says of a program that `-m` names. With a dot in it, it would be a part of a package that is there.
static NO_MODULE: Pattern = Pattern::new("No module named", r"python[\w.]*: No module named ([\w-]+)$");
const SAYS_MISSING: [&str; 9] = [
    "no such file",
    "not found",
    "cannot open",
    "can't open",
    "cannot find",
    "could not find",
    "failed to spawn",
    "enotcached",
    "could not determine executable",
];
/// What a task runner says of a task that its file lacks, and that file.
const NO_TASK: [(&str, &str); 2] = [("Missing script", "package.json"), ("No rule to make target", "Makefile")];
/// With these, a task runner reads a file in another folder.
const ELSEWHERE: &str = "-w --workspace --workspaces --prefix --filter -F -C --dir --cwd -f --file -r";

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Lack {
    /// A file that must be written or changed.
    File(String),
    /// A program that must be installed.
    Tool(String),
}

impl fmt::Display for Lack {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => formatter.write_str(path),
            Self::Tool(name) => write!(formatter, "`{name}`"),
        }
    }
}

/// What the check's output and `directory`, where it ran, show that it lacks.
pub fn lacks_of(receipt: &Receipt, directory: &Path) -> Vec<Lack> {
    let commands = shell::commands(&receipt.run);
    let mut lacks = Vec::new();
    for [name] in receipt.output.lines().filter_map(|line| NO_MODULE.parts(line)) {
        if commands.iter().any(|command| command.value_of("-m") == Some(name)) {
            lacks.push(Lack::Tool(name.to_owned()));
        }
    }
    // A later command may run in another folder, or on what an earlier one makes.
    let Some(first) = commands.first().filter(|first| first.folder.is_none()) else { return lacks };
    let has_run_tests = receipt.test_report.ran.is_some_and(|count| count > 0);
    if is_fetched(first) && !has_run_tests && is_said_to_be_missing(first.program(), receipt, true) {
        lacks.push(Lack::Tool(first.program().to_owned()));
    }
    let reads_its_own_file =
        !first.words.iter().any(|word| is_among(ELSEWHERE, word.split('=').next().unwrap_or(word)));
    for (words, file) in NO_TASK {
        let names_the_task =
            |line: &str| line.contains(words) && first.operands().iter().any(|task| line.contains(task));
        if reads_its_own_file && directory.join(file).exists() && receipt.output.lines().any(names_the_task) {
            lacks.push(Lack::File(file.to_owned()));
        }
    }
    if reads_its_own_file {
        lacks.extend(missing_files(first, receipt, directory));
    }
    lacks
}

/// Whether something such as `npx` or `uv run` finds its program for it.
fn is_fetched(command: &Command) -> bool {
    command.started.as_ref() != command.words.first()
}

/// With `is_a_program`, the line must give it as a word of its own, and not only run it.
fn is_said_to_be_missing(name: &str, receipt: &Receipt, is_a_program: bool) -> bool {
    let names_it = |line: &str| match is_a_program {
        true => line.split(|letter: char| !letter.is_alphanumeric() && !"-_".contains(letter)).any(|word| word == name),
        false => line.contains(name),
    };
    let says_missing = |line: &str| SAYS_MISSING.iter().any(|words| line.to_lowercase().contains(words));
    // npm gives its reason and the package's name on two lines.
    let is_not_cached = is_a_program && receipt.output.contains("ENOTCACHED");
    receipt.output.lines().any(|line| names_it(line) && (says_missing(line) || is_not_cached))
}

fn missing_files(command: &Command, receipt: &Receipt, directory: &Path) -> Vec<Lack> {
    let mut lacks = Vec::new();
    let mut follows_an_option = false;
    for word in &command.words {
        let file = word.split("::").next().unwrap_or(word);
        let is_like_a_path = file.contains('/') && !file.starts_with('-') && !file.contains([' ', '*', ':', '=', '@']);
        // What an option names may be a file that the check writes.
        let is_read = !follows_an_option && file_name(file).contains('.');
        follows_an_option = word.starts_with('-') && word != "--";
        if is_like_a_path
            && let Ok(path) = InnerPath::try_from(file.to_owned())
            && !directory.join(path.as_str()).exists()
            && (is_read || is_said_to_be_missing(path.as_str(), receipt, false))
            && !file.ends_with("...")
        {
            let is_installed = path.as_str().contains("node_modules/.bin/");
            lacks.push(if is_installed {
                Lack::Tool(file_name(file).into())
            } else {
                Lack::File(path.as_str().into())
            });
        }
    }
    lacks
}
