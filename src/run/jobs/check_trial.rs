//! Tries a check before there is any work for it to judge: can it run, and is it red as it should be?

use std::path::Path;

use crate::base::error::Result;
use crate::base::ids::CommitId;
use crate::base::shell;
use crate::base::text::is_among;
use crate::config::policy::Purpose;
use crate::proof::{Outcome, Receipt, Subject, Suite, unrunnable};
use crate::run::checkouts::missing_grants::{self, missing_grants};
use crate::run::checkouts::{Role, RunEnvironment};
use crate::run::steps::check_site;
use crate::run::steps::context::RunContext;
use crate::spec::{Check, InnerPath};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum CheckTrial {
    /// It fails, or finds no test yet. `lacks` has the files that it names and missed, which someone must write.
    Red {
        lacks: Vec<String>,
    },
    Green,
    /// No change to the code would make it pass. This says why, with what it printed.
    CannotRun(String),
}

pub(super) fn on(context: &RunContext<'_>, commit: &CommitId, line: &str) -> Result<CheckTrial> {
    let environment = context.environment;
    // Loaded again for each check, so that none stands on what another has left.
    let mut checkout = context.checkout(Role::Candidate);
    context.load(&mut checkout, commit)?;
    context.progress.running(line);
    let subject = Subject::without_spec(Some(environment.project.code_tree(&environment.repository, commit)?));
    let check = Check::shell("check-1", line);
    let receipt = check_site::with_runner(&checkout, environment, context.key, subject, |runner| {
        runner.try_out(&Suite::default(), &check)
    })?;
    Ok(judge(&receipt, environment, &checkout.directory()))
}

fn judge(receipt: &Receipt, environment: &RunEnvironment, directory: &Path) -> CheckTrial {
    let cannot_run = |why: &str| CheckTrial::CannotRun(format!("{why}\n{}", receipt.report(6)));
    if let Some(way_out) = unrunnable::fault_of(receipt, &environment.repository.root) {
        return cannot_run(&way_out);
    }
    if receipt.passed() {
        // As with `cargo test login`, before there is a test of that name.
        let waits_for_tests = receipt.test_report.ran_no_test();
        return if waits_for_tests { CheckTrial::Red { lacks: Vec::new() } } else { CheckTrial::Green };
    }
    let commands = shell::commands(&receipt.run);
    if commands.iter().all(|command| is_among("false exit echo", command.program()) && !command.is_piped) {
        return cannot_run("it fails whatever the code does");
    }
    if receipt.outcome == Outcome::TimedOut {
        return cannot_run("it does not end in time");
    }
    let lacks = lacked_files(&commands, receipt, directory);
    if receipt.outcome == Outcome::Missing && lacks.is_empty() && !starts_own_code(&commands) {
        return cannot_run("it starts a program that is not installed");
    }
    // Tests that fail may print anything, and they show that the check runs.
    let ran_tests = receipt.test_report.ran.is_some_and(|count| count > 0);
    let withheld = missing_grants(environment, Purpose::Checks, &receipt.output);
    match missing_grants::advice(&withheld) {
        Some(grant) if !ran_tests => cannot_run(&format!("it needs what the sandbox withholds, unless you {grant}")),
        _ => CheckTrial::Red { lacks },
    }
}

/// A script of the project's says "not found" of a function that is yet to be written, too.
fn starts_own_code(commands: &[shell::Command]) -> bool {
    commands.iter().any(|command| command.script().is_some() || is_among(". source", command.program()))
}

/// The files that the line names, that are not there, and that its output speaks of.
fn lacked_files(commands: &[shell::Command], receipt: &Receipt, directory: &Path) -> Vec<String> {
    // A line of several commands may change folder, or make the file itself.
    let [command] = commands else { return Vec::new() };
    if command.folder.is_some() {
        return Vec::new();
    }
    let mut lacked = Vec::new();
    for word in &command.words {
        let file = word.split("::").next().unwrap_or(word);
        let is_like_a_path = file.contains('/') && !file.starts_with('-') && !file.contains([' ', '*', ':', '=', '@']);
        if is_like_a_path
            && !file.ends_with("...")
            && let Ok(path) = InnerPath::try_from(file.to_owned())
            && !directory.join(path.as_str()).exists()
            && receipt.output.lines().any(|line| line.contains(path.as_str()) && says_it_is_missing(line))
        {
            lacked.push(path.as_str().to_owned());
        }
    }
    lacked
}

fn says_it_is_missing(line: &str) -> bool {
    let line = line.to_lowercase();
    ["no such file", "not found", "cannot open", "can't open", "cannot find", "could not find"]
        .iter()
        .any(|words| line.contains(words))
}
