//! Puts a guard after each statement of a script whose status nothing else looks at.
//!
//! `set -e` will not do: it passes over `! a` and `a && b`, and it stops at `a; test $? = 2`. Nothing is taken out of
//! the script, and no line is added.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::pipes::{Insertion, Spares};
use super::syntax::{Part, Pipeline, Stage, Statement};
use super::{pipes, roles};
use crate::base::text;
use crate::base::text::{is_among, shell_word};

/// About how much of a command is quoted in a message, in bytes.
const LONGEST_QUOTE: usize = 60;
const GUARD_FUNCTION: &str = "_lf_guard() { [ \"$1\" = 0 ] || { \
    printf 'loop-factory: the check stops at `%s`, which exited %s\\n' \"$2\" \"$1\" >&2; exit \"$1\"; }; }; ";
const NOTE_JOB: &str = " _lf_jobs=\"${_lf_jobs-} $!\";";
/// A bare `wait` always succeeds. This one returns the status of a job that failed.
const WAIT_FUNCTION: &str = "_lf_wait() { _lf_code=0; for _lf_job in ${_lf_jobs-}; do \
    wait \"$_lf_job\" || _lf_code=$?; done; _lf_jobs=; wait; return $_lf_code; }; ";

/// What becomes of a command's failure.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Failure {
    /// It should fail the check.
    Fatal,
    /// The script tests for it, as with `if`, `||` or `$?`.
    Tested,
    /// It may be what is wanted, as after `!`, or where the output is what is judged.
    Expected,
}

/// What is done with the status of a list, which is that of its last statement.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Status {
    /// The script uses it, or ends with it.
    Used,
    /// So too, but only in a loop's last turn.
    LastUsed,
    /// Only a guard looks at it, so it must be 0 unless something failed.
    Guarded,
}

/// A walk through a script that finds what to put into it.
pub struct Guards<'a> {
    script: &'a str,
    /// In the order in which they must stand, where several have one place.
    insertions: Vec<Insertion>,
    /// For each word of a command that judges, where the last such command starts.
    judged_words: HashMap<&'a str, usize>,
    /// The programs whose failure is fatal wherever they are run, and those of which that is not so.
    fatal: HashSet<&'a str>,
    not_fatal: HashSet<&'a str>,
    functions: Vec<(&'a str, &'a [Statement])>,
    /// `set +e` is in force.
    is_lenient: bool,
    /// The script sees to the status of its pipes.
    minds_pipes: bool,
    /// It ends a job, which then has a failure's status.
    kills: bool,
    /// It has a bare `wait`, and no other.
    waits_for_all: bool,
    spares: Spares,
}

impl<'a> Guards<'a> {
    pub fn put_into(script: &'a str, statements: &'a [Statement]) -> String {
        let mut guards = Self::new(script, &roles::all_stages(statements));
        guards.list(statements, Failure::Fatal, Status::Used);
        // Last defined first, since a function calls those above it.
        while let Some((name, body)) = guards.functions.pop() {
            let is_fatal = guards.fatal.contains(name) && !guards.not_fatal.contains(name);
            guards.list(body, if is_fatal { Failure::Fatal } else { Failure::Tested }, Status::Used);
        }

        guards.insertions.sort_by_key(|(place, _)| *place);
        let mut guarded = String::new();
        for (name, function) in
            [("_lf_guard", GUARD_FUNCTION), ("_lf_status", pipes::STATUS_FUNCTION), ("_lf_jobs", WAIT_FUNCTION)]
        {
            if guards.insertions.iter().any(|(_, text)| text.contains(name)) {
                guarded.push_str(function);
            }
        }
        let mut done = 0;
        for (place, text) in &guards.insertions {
            guarded.push_str(&script[done..*place]);
            guarded.push_str(text);
            done = *place;
        }
        guarded + &script[done..]
    }

    fn new(script: &'a str, stages: &[&'a Stage]) -> Self {
        let runs = |programs: &str| stages.iter().any(|stage| is_among(programs, stage.command.program()));
        let waits: Vec<_> = stages.iter().filter(|stage| stage.command.program() == "wait").collect();
        let kills = runs("kill pkill killall");
        let starts_jobs = script.replace("&&", "").replace(">&", "").replace("&>", "").contains('&');
        let is_bare = |stage: &&&Stage| &script[stage.span.clone()] == "wait";
        Self {
            script,
            insertions: Vec::new(),
            judged_words: HashMap::new(),
            fatal: HashSet::new(),
            not_fatal: HashSet::new(),
            functions: Vec::new(),
            is_lenient: false,
            minds_pipes: script.contains("PIPESTATUS")
                || stages.iter().any(|stage| stage.command.program() == "set" && has_word(stage, "pipefail")),
            kills,
            waits_for_all: starts_jobs && !kills && !waits.is_empty() && waits.iter().all(is_bare),
            spares: Spares::of(script),
        }
    }

    fn list(&mut self, list: &'a [Statement], failure: Failure, status: Status) {
        self.note_judged_words(list);
        for (place, statement) in list.iter().enumerate() {
            let next = list.get(place + 1);
            let failure = if failure == Failure::Fatal { self.failure_of(statement, next) } else { failure };
            let own_status = match failure {
                Failure::Fatal if next.is_some() => Status::Guarded,
                Failure::Fatal => status,
                _ => Status::Used,
            };
            self.statement(statement, failure, own_status);
            let may_say_no =
                failure != Failure::Fatal || conditions_in(statement) > 0 || !self.can_fail(&statement.pipelines);
            if next.is_none() && status == Status::Guarded && may_say_no && statement.ampersand.is_none() {
                self.insert(statement.span.end, "; true");
            }
        }
    }

    /// What becomes of the failure of a statement, in a list whose own is fatal.
    fn failure_of(&self, statement: &Statement, next: Option<&Statement>) -> Failure {
        let last = roles::stages_of(std::slice::from_ref(statement)).last();
        if statement.ampersand.is_some() || self.is_lenient || next.is_some_and(|next| self.reads_status(next)) {
            Failure::Tested
        } else if next.is_some() && last.is_some_and(|stage| self.is_judged_later(stage)) {
            Failure::Expected
        } else {
            Failure::Fatal
        }
    }

    fn statement(&mut self, statement: &'a Statement, failure: Failure, status: Status) {
        let pipelines = &statement.pipelines;
        let conditions = conditions_in(statement);
        let actions = pipelines[conditions].span.start..statement.span.end;
        let is_guarded = status != Status::Used && self.can_fail(&pipelines[conditions..]);
        // A failure before a `||` only leads to what follows that.
        let tested = pipelines.iter().rposition(|pipeline| pipeline.follows_or).unwrap_or(0).max(conditions);
        for (place, pipeline) in pipelines.iter().enumerate() {
            if is_guarded && conditions > 0 && place == conditions {
                self.insert(actions.start, "{ ");
            }
            let is_tested = failure == Failure::Fatal && place < tested;
            let status = if status == Status::Guarded && place + 1 == pipelines.len() { status } else { Status::Used };
            self.pipeline(pipeline, if is_tested { Failure::Tested } else { failure }, status);
        }
        if is_guarded {
            let name = quoted(&self.script[actions.clone()]);
            self.insert(actions.end, format!("; _lf_guard $? {}", shell_word(&name)));
            if conditions > 0 {
                self.insert(actions.end, "; }");
            }
        }
        if let Some(end) = statement.ampersand
            && self.waits_for_all
        {
            self.insert(end, NOTE_JOB);
        }
    }

    /// Whether the status of these pipelines, which end a statement, says that something went wrong.
    fn can_fail(&self, pipelines: &[Pipeline]) -> bool {
        let [Pipeline { stages, is_negated: false, .. }] = pipelines else { return true };
        let [stage] = stages.as_slice() else { return true };
        let reaps = self.kills && stage.command.program() == "wait";
        !reaps && !roles::is_housekeeping(&stage.command)
    }

    fn pipeline(&mut self, pipeline: &'a Pipeline, failure: Failure, status: Status) {
        let failure = if pipeline.is_negated { Failure::Expected } else { failure };
        let stages = &pipeline.stages;
        let judge = roles::last_judge(stages);
        let is_watched = failure != Failure::Expected && !self.minds_pipes && pipes::hides_a_failure(pipeline);
        let (opening, closing) = pipes::around_pipeline(self.spares);
        if is_watched {
            self.insert(pipeline.span.start, opening);
        }
        for (place, stage) in stages.iter().enumerate() {
            let failure = if place < judge { Failure::Expected } else { failure };
            let status = match failure {
                Failure::Fatal if place + 1 == stages.len() => status,
                Failure::Fatal if is_watched => Status::Guarded,
                _ => Status::Used,
            };
            if is_watched {
                let (before, after) = pipes::around_stage(stages, place, place >= judge, self.spares);
                self.insert(stage.span.start, before);
                self.stage(stage, failure, status);
                self.insert(stage.span.end, after);
            } else {
                self.stage(stage, failure, status);
            }
        }
        if is_watched {
            self.insert(pipeline.span.end, closing);
        }
    }

    fn stage(&mut self, stage: &'a Stage, failure: Failure, status: Status) {
        let program = stage.command.program();
        if failure == Failure::Fatal { &mut self.fatal } else { &mut self.not_fatal }.insert(program);
        for script in &stage.substitutions {
            self.not_fatal.extend(words_in(script));
        }
        if program == "set" {
            self.note_options(stage);
        } else if program == "wait" && self.waits_for_all {
            self.insert(stage.span.start, "_lf_");
        }
        for (part, list) in &stage.parts {
            match part {
                Part::Function(name) => self.functions.push((name, list)),
                Part::Condition if failure == Failure::Fatal => self.list(list, Failure::Tested, Status::Used),
                Part::LoopBody if status == Status::Used => self.list(list, failure, Status::LastUsed),
                _ => self.list(list, failure, status),
            }
        }
    }

    fn note_options(&mut self, set: &Stage) {
        for word in set.command.words.iter().take_while(|word| *word != "--") {
            let names_it = word.contains('e') || (word.ends_with('o') && has_word(set, "errexit"));
            if names_it && word.starts_with(['+', '-']) {
                self.is_lenient = word.starts_with('+');
            }
        }
    }

    /// Whether a statement does something with the status of the one before it. To print it is not enough.
    fn reads_status(&self, statement: &Statement) -> bool {
        let stages = &statement.pipelines[0].stages;
        // There, `$?` is the status of some other command.
        let first = &stages[0];
        if first.command.program() == "trap"
            || first.inner_script().is_some()
            || matches!(first.parts.first(), Some((Part::Function(_), _)))
        {
            return false;
        }
        let only_prints = stages.len() == 1
            && is_among("echo printf", stages[0].command.program())
            && stages[0].command.writes.is_empty();
        let span = match stages[0].parts.first() {
            Some((Part::Condition | Part::Branch, list)) if !list.is_empty() => stages[0].span.start..list[0].span.end,
            _ => statement.pipelines[0].span.clone(),
        };
        !only_prints && ["$?", "${?}", "PIPESTATUS"].iter().any(|status| self.script[span.clone()].contains(status))
    }

    fn note_judged_words(&mut self, list: &'a [Statement]) {
        for pipeline in list.iter().flat_map(|statement| &statement.pipelines) {
            if pipeline.stages.iter().any(roles::judges) {
                let Range { start, end } = pipeline.span;
                let text = &self.script[start..end];
                // `test` sees what a variable holds, but only whether a file is there.
                let from = if roles::only_tests(pipeline) { text.find('$').unwrap_or(text.len()) } else { 0 };
                for word in words_in(&text[from..]) {
                    let last = self.judged_words.entry(word).or_default();
                    *last = start.max(*last);
                }
            }
        }
    }

    /// Whether its output goes to a file or a variable that a later command judges, as in `a > out; grep b out`.
    fn is_judged_later(&self, stage: &Stage) -> bool {
        let variables = stage.assigned.iter().filter(|_| stage.command.words.is_empty());
        let files = stage.command.writes.iter().filter(|_| stage.command.program() != "tee");
        let names = variables.chain(files).filter_map(|name| words_in(name).last());
        names.filter_map(|name| self.judged_words.get(name)).any(|&start| start >= stage.span.end)
    }

    fn insert(&mut self, place: usize, text: impl Into<String>) {
        self.insertions.push((place, text.into()));
    }
}

/// How many of a statement's first pipelines only decide whether the rest runs, as in `test -f a && rm a`.
fn conditions_in(statement: &Statement) -> usize {
    let pipelines = &statement.pipelines;
    let last = pipelines.len() - 1;
    if !pipelines[last].follows_or && roles::leaves(&pipelines[last]) {
        return last;
    }
    let questions = pipelines.iter().take_while(|pipeline| roles::is_question(pipeline)).count();
    if questions > last || pipelines[questions..].iter().any(|pipeline| pipeline.follows_or) { 0 } else { questions }
}

fn has_word(stage: &Stage, word: &str) -> bool {
    stage.command.words.iter().any(|found| found == word)
}

/// The names of the files and the variables that some text may speak of.
fn words_in(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && !"_.-".contains(letter)).filter(|word| !word.is_empty())
}

/// Some code, as a message shows it. It is cut between words, since half of a secret would not be masked.
pub fn quoted(code: &str) -> String {
    let line = text::one_line(code);
    let end = line.match_indices(' ').map(|(place, _)| place).find(|&place| place > LONGEST_QUOTE);
    end.map_or(line.clone(), |end| format!("{} ...", &line[..end]))
}
