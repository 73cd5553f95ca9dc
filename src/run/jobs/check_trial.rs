//! Tries a check before there is any work for it to judge: can it run, and is it red as it should be?

use std::path::Path;

use crate::base::error::Result;
use crate::base::ids::CommitId;
use crate::base::shell;
use crate::base::text::{self, is_among};
use crate::config::policy::Purpose;
use crate::proof::{CheckRunner, Lack, Outcome, Receipt, Subject, Suite, lacks_of, unrunnable};
use crate::run::checkouts::missing_grants::{self, missing_grants};
use crate::run::checkouts::{Role, RunEnvironment};
use crate::run::steps::check_site;
use crate::run::steps::context::RunContext;
use crate::spec::Check;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum CheckTrial {
    /// It fails, or finds no test yet. The work must supply what it `lacks`.
    Red {
        lacks: Vec<Lack>,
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
    check_site::with_runner(&checkout, environment, context.key, subject, |runner| {
        let mut trial = judge(&run(runner, line)?, environment, &checkout.directory());
        if let CheckTrial::Red { lacks } = &mut trial {
            // The line may have ended before it came to them.
            for program in unrunnable::programs_on_the_path(line) {
                if !run(runner, &format!("command -v -- {}", text::shell_word(&program)))?.passed() {
                    lacks.push(Lack::Tool(program));
                }
            }
        }
        Ok(trial)
    })
}

fn run(runner: &CheckRunner<'_>, line: &str) -> Result<Receipt> {
    runner.try_out(&Suite::default(), &Check::shell("check-1", line))
}

fn judge(receipt: &Receipt, environment: &RunEnvironment, directory: &Path) -> CheckTrial {
    let cannot_run = |why: &str| CheckTrial::CannotRun(format!("{why}\n{}", receipt.report(6)));
    if let Some(way_out) = unrunnable::fault_of(receipt, &environment.repository.root) {
        return cannot_run(&way_out);
    }
    let commands = shell::commands(&receipt.run);
    if receipt.passed() {
        // As with `cargo test login`, before there is a test of that name.
        let ends_well_anyway = receipt.run.contains("||") || commands.last().is_some_and(says_nothing_of_the_code);
        let waits_for_tests = receipt.test_report.ran_no_test() && !ends_well_anyway;
        return if waits_for_tests { CheckTrial::Red { lacks: Vec::new() } } else { CheckTrial::Green };
    }
    if commands.iter().all(|command| says_nothing_of_the_code(command) && !command.is_piped) {
        return cannot_run("it fails whatever the code does");
    }
    if receipt.outcome == Outcome::TimedOut {
        return cannot_run("it does not end in time");
    }
    if unrunnable::misuses_its_runner(receipt) {
        return cannot_run("its test runner does not take one of its options");
    }
    let lacks = lacks_of(receipt, directory);
    if receipt.outcome == Outcome::Missing && lacks.is_empty() && !unrunnable::starts_own_code(&commands) {
        return cannot_run("it starts a program that is not installed");
    }
    // Tests that fail may print anything, and a tool that is not installed would be looked for on the network.
    let has_run_tests = receipt.test_report.ran.is_some_and(|count| count > 0);
    let is_explained = has_run_tests || lacks.iter().any(|lack| matches!(lack, Lack::Tool(_)));
    match missing_grants::advice(&missing_grants(environment, Purpose::Checks, &receipt.output)) {
        Some(grant) if !is_explained => {
            cannot_run(&format!("it needs what the sandbox withholds, unless a person chooses to {grant}"))
        }
        _ => CheckTrial::Red { lacks },
    }
}

fn says_nothing_of_the_code(command: &shell::Command) -> bool {
    is_among("true false : exit echo", command.program())
}
