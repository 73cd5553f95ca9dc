//! Tells a check that cannot run at all from one that is red.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use super::results::Pattern;
use super::{Outcome, Receipt, check_line};
use crate::base::shell;
use crate::base::text::is_among;
use crate::host::process::{self, Ending, Job};

/// What `timeout`, dash, bash, make and `env` say of a program that they cannot find.
static MISSING_PROGRAM: [Pattern; 3] = [
    Pattern::new("failed to run", r"failed to run command \W([\w.+-]+)\W: No such file"),
    Pattern::new("not found", r"(?:^|: )([\w.+-]+): (?:command )?not found$"),
    Pattern::new("No such file", r"^(?:make\S*|\S*env): \W?([\w.+-]+)\W?: No such file or directory$"),
];
/// What Python, Node.js and Ruby say of a package that is not installed.
static MISSING_PACKAGE: [Pattern; 3] = [
    Pattern::new("No module named", r"No module named '?([\w.]+)"),
    Pattern::new("Cannot find", r"Cannot find (?:module|package) '([@\w][^']*)'"),
    Pattern::new("cannot load such file", r"cannot load such file -- ([\w-]+)(?: |$)"),
];
/// What pre-commit, lint-staged, npx and git say of a tool that they cannot start or fetch.
const NO_TOOL: [&str; 10] = [
    "Executable `",
    "[ENOENT]",
    "(ENOENT)",
    "ENOTCACHED",
    "canceled due to missing packages",
    "EAI_AGAIN",
    "ENOTFOUND",
    "Could not resolve host",
    "failure in name resolution",
    "Network is unreachable",
];
const UNKNOWN_OPTION: [&str; 7] = [
    "unrecognized argument",
    "unrecognized option",
    "unknown option",
    "invalid option",
    "bad option",
    "unexpected argument",
    "flag provided but not defined",
];

/// The way out, if no change to the code could make the check run.
pub fn fault_of(receipt: &Receipt, users_checkout: &Path) -> Option<String> {
    if let Some(way_out) = leaves_its_checkout(&receipt.run, users_checkout) {
        return Some(way_out);
    }
    if receipt.outcome == Outcome::Failed && receipt.exit_code == Some(2) && has_bad_syntax(&receipt.run) {
        return Some("correct the check's line, which the shell cannot read".into());
    }
    let commands = shell::commands(&receipt.run);
    let mut programs = commands.iter().filter_map(|command| command.words.first());
    if let Some(program) = programs.find(|program| program.contains("venv/bin/") && receipt.output.contains(*program))
        && receipt.outcome == Outcome::Missing
    {
        return Some(format!("install `{program}` in your own checkout, or have `setup` do so"));
    }
    let name = found_by(&MISSING_PROGRAM, receipt).filter(|_| receipt.outcome == Outcome::Missing);
    let name = name.filter(|_| !may_find_its_own(&receipt.run, &commands));
    if let Some(name) = name.filter(|name| commands.iter().any(|command| command.words.first() == Some(name))) {
        return Some(format!("install `{name}`, or if the agent is to write it, give its path, as in `./{name}`"));
    }
    let is_started = |name: &String| commands.iter().any(|command| command.value_of("-m") == Some(name));
    let runner = found_by(&MISSING_PACKAGE, receipt).filter(|name| name == "pytest" && is_started(name))?;
    Some(format!("install `{runner}`, or list it among the project's requirements"))
}

/// The way out, if a check starts a program in the user's checkout, which would test that and not the candidate.
pub fn leaves_its_checkout(line: &str, users_checkout: &Path) -> Option<String> {
    let commands = shell::commands(line);
    let mut programs = commands.iter().filter_map(|command| command.words.first());
    let relative = programs.find_map(|program| Path::new(program).strip_prefix(users_checkout).ok())?;
    Some(format!("give the program's path from the top of the repository, as in `./{}`", relative.display()))
}

/// The program or the package for want of which a check is red.
pub fn lacked_by(receipt: &Receipt) -> Option<String> {
    let commands = shell::commands(&receipt.run);
    let starts_a_script = starts_own_code(&commands)
        || commands.iter().any(|command| command.words.first().is_some_and(|word| word.contains('/')));
    let program = found_by(&MISSING_PROGRAM, receipt).filter(|_| !starts_a_script);
    program.or_else(|| found_by(&MISSING_PACKAGE, receipt))
}

/// A script of the project's says "not found" of a function that is yet to be written, too.
pub fn starts_own_code(commands: &[shell::Command]) -> bool {
    commands.iter().any(|command| command.script().is_some() || is_among(". source", command.program()))
}

/// Whether a line may do without a program, or start a function or a program that the agent is to write.
fn may_find_its_own(line: &str, commands: &[shell::Command]) -> bool {
    commands.iter().any(|command| is_among(". source eval", command.program()))
        || ["PATH=", "||", "if "].iter().any(|words| line.contains(words))
}

/// Whether a check did not get as far as a verdict, for want of a program, a package or the network.
pub fn lacks_its_tool(receipt: &Receipt) -> bool {
    receipt.outcome != Outcome::Failed || lacked_by(receipt).is_some() || cannot_start_a_tool(receipt)
}

/// Whether a red check says that a program which it starts is missing, or would have to be fetched.
pub fn cannot_start_a_tool(receipt: &Receipt) -> bool {
    found_by(&MISSING_PROGRAM, receipt).is_some() || NO_TOOL.iter().any(|words| receipt.output.contains(words))
}

fn found_by(patterns: &[Pattern], receipt: &Receipt) -> Option<String> {
    let mut lines = receipt.output.lines().rev();
    lines.find_map(|line| patterns.iter().find_map(|pattern| pattern.parts(line))).map(|[name]| name.to_owned())
}

/// Whether a test runner refused an option of the check's. A program of the project's may well lack one so far.
pub fn misuses_its_runner(receipt: &Receipt) -> bool {
    let commands = shell::commands(&receipt.run);
    let runners = commands.iter().filter(|command| check_line::is_runner(command));
    let options: Vec<&str> = runners
        .flat_map(|command| &command.words)
        .filter(|word| word.starts_with('-') && word.len() > 2)
        .filter_map(|word| word.trim_start_matches('-').split('=').next())
        .collect();
    let refuses_one = |line: &str| {
        UNKNOWN_OPTION.iter().any(|words| line.to_lowercase().contains(words))
            && options.iter().any(|option| line.contains(option))
    };
    receipt.test_report.ran.unwrap_or(0) == 0 && receipt.output.lines().any(refuses_one)
}

/// The programs that the shell looks for on the PATH to run a line. None, if the line may define or find its own.
pub fn programs_on_the_path(line: &str) -> Vec<String> {
    let commands = shell::commands(line);
    if may_find_its_own(line, &commands) || line.contains("()") || commands.iter().any(|command| command.is_unknown) {
        return Vec::new();
    }
    let started = commands.into_iter().filter_map(|command| command.started);
    let names: BTreeSet<String> = started.filter(|name| !name.contains(['/', '$'])).collect();
    names.into_iter().collect()
}

/// Whether the shell here knows a program of this name.
pub fn is_installed(name: &str) -> bool {
    let mut command = process::shell("command -v -- \"$0\"");
    command.push(name.to_owned());
    !matches!(
        process::capture(Job::new(command, Path::new("/"), Duration::from_secs(10))),
        Ok((Ending::Exited(1..), _))
    )
}

/// The shell is asked to read the line, and to run none of it.
pub fn has_bad_syntax(line: &str) -> bool {
    let mut command = process::shell(line);
    command.insert(1, "-n".into());
    matches!(process::capture(Job::new(command, Path::new("/"), Duration::from_secs(10))), Ok((Ending::Exited(1..), _)))
}
