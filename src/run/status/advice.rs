//! What to do next about a spec, and above all about one whose run has stopped. Every front end says these words.

use schemars::JsonSchema;
use serde::Serialize;

use super::cause::{Cause, Diagnosis, Remedy};
use super::journal::Journal;
use super::live::Live;
use super::store::RunStore;
use crate::base::error::Error;
use crate::base::text;
use crate::config::project::Project;
use crate::factory::{RunSummary, Summary};
use crate::run::planning::options::RunOptions;
use crate::spec::{Budget, Need, SpecId};
use crate::store::queue::{Queue, State};
use crate::store::record::{Publication, RunOutcome, Trace};

/// How hints speak of the command that met their error. Advice is read later and elsewhere, so it names the command.
const REPEATS: [&str; 5] = [
    "run this command again",
    "run the spec again",
    "run the same command again",
    "run the command again",
    "run it again",
];

/// A run that has stopped short of review, and that nobody has acted on since.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Stop {
    pub cause: Cause,
    pub outcome: RunOutcome,
    pub reason: String,
    /// What to do, with each command in backticks.
    pub advice: String,
    pub remedy: Remedy,
}

impl Stop {
    pub fn of(project: &Project, summary: &Summary<'_>) -> Option<Self> {
        let run = summary.run.as_deref()?;
        if !has_stopped(run, summary.state) || is_running(project, summary) {
            return None;
        }
        let adviser = Adviser::of(project, summary.id, run);
        let cause = adviser.diagnosis.cause;
        let reason = match (run.outcome, &adviser.options) {
            (Some(_), _) => &run.reason,
            (None, Some(_)) => "its runner was killed",
            (None, None) => "it has not ended, and no runner on this machine has it",
        };
        Some(Self {
            cause,
            outcome: run.outcome.unwrap_or(RunOutcome::Interrupted),
            reason: text::inert(reason).into_owned(),
            advice: adviser.advice(),
            remedy: cause.remedy(),
        })
    }
}

fn has_stopped(run: &RunSummary, state: State) -> bool {
    if run.question.is_some() {
        return true;
    }
    if run.sent_back || run.was_approved {
        return false;
    }
    match run.outcome {
        None => true,
        Some(outcome) if state == State::Review => outcome.says_nothing_of_the_work(),
        Some(RunOutcome::NeedsHuman) => run.waits_for_approval(),
        Some(outcome) => !outcome.is_green(),
    }
}

fn is_running(project: &Project, summary: &Summary<'_>) -> bool {
    let unfinished = summary.run.as_ref().filter(|run| run.outcome.is_none());
    unfinished.is_some_and(|run| Live::of(project, summary.id, &run.run_id).is_some())
}

/// The spec's last run, unless that ended green. A person may have acted on it since.
fn unfinished_run<'s>(summary: &'s Summary<'_>) -> Option<&'s RunSummary> {
    summary.run.as_deref().filter(|run| !run.outcome.is_some_and(RunOutcome::is_green))
}

/// Whether the spec goes on with `runs resume`, since its unfinished run has options that `run` would drop.
pub fn needs_resume(project: &Project, summary: &Summary<'_>) -> bool {
    unfinished_run(summary).is_some_and(|run| Adviser::of(project, summary.id, run).needs_resume())
}

/// What follows a person's decision on a spec, if its run has not finished or was published.
pub fn after_decision(project: &Project, id: &SpecId) -> Option<String> {
    // Most decisions are on other work, and need not read the queue again.
    Trace::read(project, id).ok()?.last_run()?;
    let queue = Queue::load_for(Need::Readiness, project);
    let summary = Summary::of(queue.open_entry(id.as_str())?, &queue);
    let has_own_way_on = unfinished_run(&summary).is_some() || was_published(project, id);
    (summary.state == State::Active && has_own_way_on).then(|| next_step(project, &summary))
}

/// What takes a spec one step on.
pub fn next_step(project: &Project, summary: &Summary<'_>) -> String {
    if let Some(blocker) = summary.blockers.first() {
        return blocker.hint.trim_start_matches("run ").to_owned();
    }
    if let Some(stop) = Stop::of(project, summary) {
        return stop.advice;
    }
    let command = |words| format!("`{}`", summary.id.command(words));
    if is_running(project, summary) {
        let follow = format!("`{} --follow`", runs_command("logs", summary.id));
        return format!("watch its run with {follow}, or steer it with {}", command("tell TEXT"));
    }
    if let (State::Active, Some(run)) = (summary.state, unfinished_run(summary)) {
        return Adviser::of(project, summary.id, run).go_on().trim_start_matches("run ").to_owned();
    }
    match (summary.state, &summary.run) {
        // A guard kept its green work from review, and would keep another run's too.
        (State::Active, Some(run)) if run.is_green_as_it_was_left() => command("review"),
        (State::Active, Some(_)) if was_published(project, summary.id) => command("run --publish"),
        (State::Inbox, _) | (State::Active, Some(_)) => command("run"),
        (State::Active, None) => format!("{}, then {}", command("prove"), command("review")),
        (State::Review, _) => format!("{} or {}", command("archive --accepted"), command("reject --reason TEXT")),
        (State::Archive, _) => command("backprop"),
    }
}

fn was_published(project: &Project, id: &SpecId) -> bool {
    Publication::of(project, id.as_str()).is_some_and(|publication| publication.wants_pull_request)
}

/// How the spec's last run ended, and why. One that was killed has not said so itself. `None` while it runs.
pub fn ending(project: &Project, summary: &Summary<'_>) -> Option<(RunOutcome, String)> {
    let run = summary.run.as_deref()?;
    match run.outcome {
        Some(outcome) => Some((outcome, run.reason.clone())),
        None => Stop::of(project, summary).map(|stop| (stop.outcome, stop.reason)),
    }
}

/// The advice for a run that this error has just stopped.
pub fn after(error: &Error, id: &SpecId, journal: &Journal) -> String {
    Adviser { id, options: Some(journal.options.clone()), diagnosis: Diagnosis::of(error, &journal.record) }.advice()
}

/// The hint for green work that a run could not accept. It is in review, where `run` would be refused.
pub fn after_failed_acceptance(error: &Error, id: &SpecId) -> String {
    let accept = format!("run `{}`", id.command("archive --accepted"));
    with_repeat_named(&error.hint, &accept).unwrap_or_else(|| error.hint.clone())
}

/// The hint with these words where it says to repeat the command. `None` if it does not say so.
fn with_repeat_named(hint: &str, words: &str) -> Option<String> {
    let repeat = REPEATS.iter().find(|repeat| hint.contains(*repeat))?;
    Some(hint.replacen(repeat, words, 1))
}

fn runs_command(verb: &str, id: &SpecId) -> String {
    format!("loop-factory runs {verb} {}", text::shell_word(id.as_str()))
}

/// Words the advice for one spec's run.
struct Adviser<'a> {
    id: &'a SpecId,
    /// What the run was started with. `None` if it was not on this machine, which then has no log of it either.
    options: Option<RunOptions>,
    diagnosis: Diagnosis,
}

impl<'a> Adviser<'a> {
    fn of(project: &Project, id: &'a SpecId, run: &RunSummary) -> Self {
        // A journal that cannot be read is for `runs` to report.
        let store = project.repository().ok().map(|repository| RunStore::of(project, &repository));
        let journal = store.and_then(|store| store.read(&run.run_id).ok().flatten());
        let (options, kept) = journal.map(|journal| (journal.options, journal.diagnosis)).unzip();
        // A run that was killed, or was another machine's or an older version's, has only its outcome.
        let diagnosis = kept.flatten().unwrap_or_else(|| {
            let outcome = run.outcome.unwrap_or(RunOutcome::Interrupted);
            Diagnosis { cause: Cause::of_outcome(outcome, run.candidate.has_tests_to_approve()), hint: String::new() }
        });
        Self { id, options, diagnosis }
    }

    fn advice(&self) -> String {
        let Diagnosis { cause, hint } = &self.diagnosis;
        let go_on = self.go_on();
        let log = format!("`{}`", runs_command("logs", self.id));
        let [diff, reject] = ["diff", "reject --reason TEXT"].map(|words| self.command(words));
        match cause {
            Cause::Question => format!("answer it with {}, then {go_on}", self.command("grill")),
            Cause::TestsToApprove => {
                let [approve, edit] = ["approve", "try"].map(|words| self.command(words));
                format!("read them with {diff}; then {approve}, or {reject}; {edit} opens them for editing")
            }
            Cause::Stuck => self.redirect(&format!("read what it tried with {log}")),
            Cause::SentBackTooOften => self.redirect(&format!("judge it yourself with {diff}")),
            Cause::AgentFailed => {
                let other = self.run_with("--agent NAME");
                format!("read why with {log}, mend that, then {go_on}; or have another agent go on with {other}")
            }
            Cause::RedWithNoAgent => format!("run {} to have an agent mend it", self.run_with("--rebase")),
            Cause::RedBase => {
                let amend = self.command("amend --reason TEXT");
                format!("{hint}. Commit a change to the code, or record one to the spec with {amend}; then {go_on}")
            }
            Cause::SetUpFailed | Cause::AgentCannotWork => {
                with_repeat_named(hint, &go_on).unwrap_or_else(|| format!("{hint}; when that is mended, {go_on}"))
            }
            Cause::Budget if self.needs_resume() => {
                format!("{go_on} to go on with a new budget of the same size, or repeat your command with a larger one")
            }
            Cause::Budget => {
                with_repeat_named(hint, &go_on).unwrap_or_else(|| format!("{go_on} to go on with a new budget"))
            }
            Cause::UsageLimit => with_repeat_named(hint, &go_on).unwrap_or_else(|| format!("{go_on} later")),
            Cause::Interrupted if hint.is_empty() => format!("{go_on} to go on"),
            Cause::Refused | Cause::Error if hint.is_empty() => format!("mend what stopped it, then {go_on}"),
            Cause::Interrupted | Cause::Refused | Cause::Error => match with_repeat_named(hint, &go_on) {
                Some(advice) => advice,
                None if hint.contains("`loop-factory ") => hint.clone(),
                None => format!("{hint}; then {go_on}"),
            },
        }
    }

    /// The advice where the same agent with the same prompt would fail in the same way.
    fn redirect(&self, reading: &str) -> String {
        let reject = self.command("reject --reason TEXT");
        let say = format!("say what to do differently with {reject}, then {}", self.go_on());
        if self.options.is_none() {
            return say;
        }
        let [edit, verify] = ["try", "verify"].map(|words| self.command(words));
        format!("{reading}; {say}; or mend the work yourself in {edit}, then run {verify}")
    }

    /// How to go on as the run was started, as words that can follow "then".
    fn go_on(&self) -> String {
        match self.options.as_ref().map(|options| options.require_whole_commands(self.id)) {
            Some(Err(incomplete)) => incomplete.hint,
            _ if self.needs_resume() => format!("run `{}`", runs_command("resume", self.id)),
            _ => format!("run {}", self.command("run")),
        }
    }

    fn needs_resume(&self) -> bool {
        self.options.as_ref().is_some_and(|options| {
            let is_granted = options.isolation.sandbox.is_some() || options.isolation.network.is_some();
            // A budget that was too small is not worth keeping.
            let has_budget = options.limits.budget != Budget::default() && self.diagnosis.cause != Cause::Budget;
            is_granted || has_budget || options.accept || options.stack || options.delivery.is_some()
        })
    }

    /// `run` with these flags, and with the sandbox that was named, since there may be no other.
    fn run_with(&self, flags: &str) -> String {
        match self.options.as_ref().and_then(|options| options.isolation.sandbox) {
            Some(backend) => self.command(&format!("run {flags} --sandbox {backend}")),
            None => self.command(&format!("run {flags}")),
        }
    }

    fn command(&self, words: &str) -> String {
        format!("`{}`", self.id.command(words))
    }
}
