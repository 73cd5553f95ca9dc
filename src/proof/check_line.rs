//! What a check's line says of its tests: which runners it starts, and what it does with their results.

use super::language;
use super::results::{Pattern, TestRunner};
use crate::base::shell::{self, Command};

/// Programs that run no test and judge no code.
const BYSTANDERS: [&str; 21] = [
    "cd", "echo", "printf", "true", ":", "exit", "set", "export", "unset", "tee", "cat", "tail", "head", "rm", "mkdir",
    "fi", "done", "esac", "}", "popd", "pushd",
];

/// `! pytest`, and `pytest && exit 1`.
static NEGATION: Pattern = Pattern::new("!", r"(?m)(?:^|[;&|({]|\b(?:if|then|do|else))\s*!\s+([^;&|\n]+)");
static FAILS_ON_SUCCESS: Pattern = Pattern::new("", r"(?:&&|;\s*then)\s*(?:\{[^}]*?)?(?:exit +[1-9]|false\b)");
/// `test $? = 1`, and `[ "$status" -ne 0 ]`.
static WANTS_RED_STATUS: Pattern =
    Pattern::new("$?", r#"\$\{?(?:\?|\w+)\}?"? +(?:(?:==?|-eq|-ge) +"?[1-9]|(?:!=|-ne|-gt) +"?0"? *\]* *(?:$|\|\|))"#);

pub struct CheckLine<'a> {
    text: &'a str,
    commands: Vec<Command>,
}

pub fn all_runners() -> impl Iterator<Item = &'static dyn TestRunner> {
    language::each(|language| language.test_runners())
}

fn is_runner(command: &Command) -> bool {
    all_runners().any(|runner| runner.is_run_by(command))
}

fn is_bystander(command: &Command) -> bool {
    command.words.is_empty() || BYSTANDERS.contains(&command.program())
}

impl<'a> CheckLine<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, commands: shell::commands(text) }
    }

    /// The runners whose results may be the check's own. A script or a task runner may start any.
    pub fn runners(&self) -> Vec<&'static dyn TestRunner> {
        let is_plain = self.commands.iter().any(is_runner)
            && self.commands.iter().all(|command| is_runner(command) || is_bystander(command));
        let is_named = |runner: &&dyn TestRunner| self.commands.iter().any(|command| runner.is_run_by(command));
        all_runners().filter(|runner| !is_plain || is_named(runner)).collect()
    }

    /// Whether something in the line reads what another part of it prints. Copying it with `tee` is not reading.
    pub fn reads_output(&self) -> bool {
        let is_only_copied = |place: usize| {
            let next = &self.commands[place + 1..];
            matches!(next, [copier] if copier.program() == "tee")
        };
        self.commands.iter().enumerate().any(|(place, command)| {
            let is_taken = command.is_substituted || command.is_piped || !command.writes.is_empty();
            is_taken && !is_bystander(command) && !is_only_copied(place)
        })
    }

    /// Whether the line passes when its tests fail, on purpose.
    pub fn expects_failure(&self) -> bool {
        let negates_tests = self.text.match_indices('!').any(|(place, _)| {
            let start = self.text[..place].rfind(['\n', ';', '&', '|', '(', '{']).unwrap_or(0);
            NEGATION.parts(&self.text[start..]).is_some_and(|[negated]| {
                !shell::commands(negated).iter().all(|command| command.only_reads() || is_bystander(command))
            })
        });
        negates_tests || FAILS_ON_SUCCESS.fits(self.text) || WANTS_RED_STATUS.fits(self.text.trim_end())
    }

    /// The first command that is not reached when the tests fail, and that might fail too.
    pub fn left_unrun(&self) -> Option<String> {
        let first = self.commands.iter().position(is_runner)?;
        let after = self.commands[first..].windows(2).filter(|pair| !pair[0].is_piped).map(|pair| &pair[1]);
        after.into_iter().find(|command| !is_bystander(command)).map(|command| command.words.join(" "))
    }

    /// Whether it runs something that always prints a count of its tests, and lets that be seen.
    pub fn always_counts(&self) -> bool {
        let counts = |command: &Command| {
            all_runners().any(|runner| runner.is_run_by(command) && runner.always_counts(command))
                && !command.words.iter().any(|word| ["--version", "--help", "-h"].contains(&word.as_str()))
        };
        !self.text.contains(['>', '|']) && self.commands.iter().any(counts)
    }
}
