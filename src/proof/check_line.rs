//! What a check's line says of its tests: which runners it starts, and what it does with their results.

use super::language;
use super::results::{Pattern, TestRunner};
use crate::base::shell::{self, Command};
use crate::base::text::is_among;

/// Programs that run no test and judge no code.
const BYSTANDERS: &str = "cd pushd popd echo printf true : exit set export unset trap tee cat tail head rm mkdir";

/// `! pytest`, but not `if ! pytest`.
static NEGATION: Pattern = Pattern::new("!", r"^\s*(?:(?:then|do|else)\s+)?!\s+(.+)");
/// `pytest && exit 1`, and `if pytest; then false; fi`.
static FAILS_ON_SUCCESS: Pattern =
    Pattern::new("", r"(?:&&|\bthen|\belse)\s*(?:[{(]?\s*echo [^;\n]*[;\n])?[\s{(]*(?:exit +[1-9]|false\b)");
/// `test $? = 1`, and `[ "$status" -ne 0 ]` as a verdict.
static WANTS_RED_STATUS: Pattern =
    Pattern::new("$?", r#"\$\{?(?:\?|\w+)\}?"? +(?:(?:==?|-eq|-ge) +"?[1-9]|(?:!=|-ne|-gt) +"?0"? *\]* *(?:$|\|\|))"#);

/// A command, as the check comes to it.
pub struct Step {
    pub command: Command,
    /// The place of the line's own command that leads to it.
    pub through: usize,
    /// The text of its script negates it.
    pub is_negated: bool,
}

pub struct CheckLine<'a> {
    text: &'a str,
    pub commands: Vec<Command>,
    /// The commands, with those of each script that could be read in that script's place.
    steps: Vec<Step>,
}

/// What failed tests keep from running.
#[derive(Debug, PartialEq, Eq)]
pub struct Unrun {
    pub what: String,
    /// The same line, made to go on after those tests, if that can be done without changing a script.
    pub going_on: Option<String>,
}

pub fn all_runners() -> impl Iterator<Item = &'static dyn TestRunner> {
    language::each(|language| language.test_runners())
}

pub fn is_runner(command: &Command) -> bool {
    all_runners().any(|runner| runner.is_run_by(command))
}

fn is_bystander(command: &Command) -> bool {
    !command.is_unknown && (command.words.is_empty() || is_among(BYSTANDERS, command.program()))
}

fn may_test(command: &Command) -> bool {
    !is_bystander(command) && !command.only_reads()
}

/// The commands that a script's `!` turns round.
pub fn negated_in(script: &str) -> Vec<Command> {
    let negations = script.split(['\n', ';', '&', '|', '(', '{', '\'']).filter_map(|piece| NEGATION.parts(piece));
    negations.flat_map(|[negated]| shell::commands(negated)).collect()
}

impl<'a> CheckLine<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, commands: shell::commands(text), steps: Vec::new() }
    }

    pub fn with_steps(self, steps: Vec<Step>) -> Self {
        Self { steps, ..self }
    }

    /// The runners whose results may be the check's own. A script or a task runner may start any.
    pub fn runners(&self) -> Vec<&'static dyn TestRunner> {
        let is_plain = self.commands.iter().any(is_runner)
            && self.commands.iter().all(|command| is_runner(command) || is_bystander(command));
        let is_named = |runner: &&dyn TestRunner| self.commands.iter().any(|command| runner.is_run_by(command));
        all_runners().filter(|runner| !is_plain || is_named(runner)).collect()
    }

    pub fn may_run_tests(&self) -> bool {
        self.commands.iter().any(may_test)
    }

    /// Whether something reads or filters what the tests print. Copying it with `tee` is neither.
    pub fn reads_output(&self) -> bool {
        let own: Vec<&Command> = self.commands.iter().collect();
        let followed: Vec<&Command> = self.steps.iter().map(|step| &step.command).collect();
        let names_runner = followed.iter().any(|command| is_runner(command));
        let leads_to_runner = |place| self.steps.iter().any(|step| step.through == place && is_runner(&step.command));
        (0..own.len()).any(|place| {
            is_taken(&own[place..]) && if names_runner { leads_to_runner(place) } else { may_test(own[place]) }
        }) || (0..followed.len()).any(|place| is_runner(followed[place]) && is_taken(&followed[place..]))
    }

    /// Whether the line passes when its tests fail, on purpose.
    pub fn expects_failure(&self) -> bool {
        let negates_tests = negated_in(self.text).iter().any(may_test)
            || self.steps.iter().any(|step| step.is_negated && is_runner(&step.command));
        let looks_for_failure = self.commands.iter().any(|command| {
            is_among("grep egrep fgrep rg", command.program())
                && !command.words.iter().any(|word| word.starts_with('-') && word.contains('v'))
                && command
                    .operands()
                    .iter()
                    .any(|word| word.to_lowercase().contains("fail") && !word.contains("0 fail"))
        });
        negates_tests
            || looks_for_failure
            || FAILS_ON_SUCCESS.fits(self.text)
            || WANTS_RED_STATUS.fits(self.text.trim_end())
    }

    /// What is not reached when the tests of these runners fail, and might fail too.
    pub fn left_unrun(&self, failed: &[&dyn TestRunner]) -> Option<Unrun> {
        let runs_failed = |step: &Step| failed.iter().any(|runner| runner.is_run_by(&step.command));
        let sounds_like_tests = |step: &Step| {
            is_among("tox nox", step.command.program())
                || step.command.operands().iter().any(|word| is_among("test spec", word))
        };
        let place =
            self.steps.iter().position(runs_failed).or_else(|| {
                self.steps.iter().position(|step| !is_bystander(&step.command) && sounds_like_tests(step))
            })?;
        let tests = &self.steps[place];
        if failed.iter().any(|runner| runner.is_run_by(&tests.command) && runner.goes_on_after_tests(&tests.command)) {
            return Some(Unrun { what: format!("the rest of `{}`", tests.command.words.join(" ")), going_on: None });
        }
        let unpiped = self.steps[place..].windows(2).filter(|pair| !pair[0].command.is_piped);
        let next = unpiped.map(|pair| &pair[1]).find(|step| !is_bystander(&step.command))?;
        let going_on = if next.through == tests.through { None } else { self.going_on_after(tests.through) };
        Some(Unrun { what: format!("`{}`", next.command.words.join(" ")), going_on })
    }

    fn going_on_after(&self, place: usize) -> Option<String> {
        let written = self.commands.get(place)?.words.join(" ");
        let end = self.text.find(&written)? + written.len();
        let (before, after) = self.text.split_at(end);
        let ends_there = ["&&", ";", "\n"].iter().any(|joint| after.trim_start_matches(' ').starts_with(joint));
        ends_there.then(|| format!("{before} || true{after}"))
    }

    /// Whether it runs something that always prints a count of its tests, and lets that be seen.
    pub fn always_counts(&self) -> bool {
        let counts = |command: &Command| {
            all_runners().any(|runner| runner.is_run_by(command) && runner.always_counts(command))
                && !command.words.iter().any(|word| is_among("--version --help -h", word))
        };
        !self.text.contains(['>', '|']) && self.commands.iter().any(counts)
    }
}

/// Whether the output of the first of these commands goes anywhere but to the check's own, or through `tee`.
fn is_taken(commands: &[&Command]) -> bool {
    match commands {
        [first, next, ..] if first.is_piped && next.program() == "tee" => first.is_substituted || next.is_piped,
        [first, ..] => first.is_piped || first.is_substituted || !first.writes.is_empty(),
        [] => false,
    }
}

#[cfg(test)]
mod tests;
