//! One change outside any run, from its trees to what the judge made of it.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Serialize;

use super::checker::ScratchChecker;
use super::scratch::{Confining, Scratch};
use super::tool_output;
use crate::base::code::Code;
use crate::base::error::{Error, Exit, Result};
use crate::base::ids::{CommitId, TreeId};
use crate::base::paths::RepoPath;
use crate::config::policy::Purpose;
use crate::config::project::Project;
use crate::factory::AcceptanceRules;
use crate::host::git::{Author, Change, Repository};
use crate::host::sandbox::Backend;
use crate::proof::judge::{self, Cause, Checker, Feedback, Links, Reasons, Submission, Terms, Verdict};
use crate::proof::rules::{Flag, Side};
use crate::proof::toolchain::Toolchain;
use crate::proof::{Outcome, Receipt, SigningKey, Suite};
use crate::run::checkouts::missing_grants::{self, missing_grants};
use crate::run::checkouts::{Isolation, Role, RunEnvironment};
use crate::run::status::progress::Observer;
use crate::spec::{Check, Scope, SpecId};
use crate::store::queue::Entry;
use crate::store::record::{Grade, Judged};

/// What the command line grants a judgement, and who watches it.
#[derive(Clone, Copy)]
pub struct Hearing<'a> {
    pub isolation: Isolation,
    pub observe: Observer<'a>,
}

/// What `prove` reports.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Proved {
    pub id: Option<SpecId>,
    #[serde(flatten)]
    pub judged: Judged,
    /// What the change is compared with: a revision, or `dispatch`.
    pub against: String,
    pub changed_files: Vec<RepoPath>,
    pub receipts: Vec<Receipt>,
    /// The red checks that are red without the change too, or the failed tests of such checks where they are named.
    pub red_on_base: Vec<String>,
    /// What a failed set-up printed.
    pub setup_failure: Option<String>,
    pub sandbox: Backend,
    /// What could not be read or could not be done, and so counted for nothing.
    pub warnings: Vec<String>,
}

impl Proved {
    pub fn lacks_a_program(&self) -> bool {
        self.receipts.iter().any(|receipt| receipt.outcome == Outcome::Missing)
    }

    pub fn exit(&self, is_strict: bool) -> Exit {
        match self.judged.grade() {
            Grade::Proven => Exit::Done,
            Grade::Unproven if !is_strict => Exit::Done,
            Grade::Unproven | Grade::Flagged => Exit::Refused,
            Grade::Failed => Exit::Failed,
        }
    }
}

/// A change, and all that it is held to.
pub(super) struct Case<'a> {
    pub project: &'a Project,
    pub repository: &'a Repository,
    pub entry: Option<&'a Entry>,
    /// Every file with the change, specs and records too.
    pub tree: TreeId,
    /// The base is `tree` with these undone, so that the two differ in nothing else.
    pub changes: Vec<Change>,
    /// The commit that the base stands on, which gives it a history.
    pub start: Option<CommitId>,
    pub against: String,
    /// As they were before the change.
    pub rules: &'a AcceptanceRules,
    /// The checks that can prove it. With none and no spec, the project's own tests are looked for.
    pub own: Vec<Check>,
    /// The files that it names exactly raise no flag.
    pub scope: Scope,
    pub reasons: Reasons,
    pub links: Links,
    pub last_words: Option<String>,
    /// A person approved tests for it, and those are part of its base.
    pub has_approved_tests: bool,
    /// Those that the caller has found.
    pub flags: Vec<Flag>,
}

impl Case<'_> {
    pub fn judge(mut self, confining: Confining, key: &SigningKey, observe: Observer<'_>) -> Result<Proved> {
        let Self { repository, project, rules, .. } = self;
        (self.tree, self.changes) = tool_output::without(repository, &self.tree, &self.changes)?;
        let scratch = Scratch::open(repository, project, &rules.settings, confining)?.standing_on(self.origin());
        let proved = self.judge_in(&scratch, key, observe);

        // With no sandbox to leave, the packages that the user has installed may do what set-up could not.
        let environment = &scratch.environment;
        let may_borrow = matches!(confining, Confining::WherePossible(_))
            && !environment.sandbox.confines()
            && !environment.is_the_user_s_own;
        let lacks_tools = match &proved {
            Ok(proved) => proved.lacks_a_program(),
            Err(error) => error.code == Code::SetupFailed,
        };
        if !may_borrow || !lacks_tools {
            return proved.map_err(|error| with_way_out(error, confining));
        }
        let mut scratch = Scratch::open(repository, project, &rules.settings, Confining::Never)?;
        scratch.why_unconfined = Some("a clean checkout could not be set up to run them".into());
        self.judge_in(&scratch, key, observe)
    }

    fn judge_in(&self, scratch: &Scratch, key: &SigningKey, observe: Observer<'_>) -> Result<Proved> {
        let repository = self.repository;
        let commit = commit_of(repository, &self.tree, repository.head().as_ref())?;
        let base = self.base_commit(&commit)?;
        let suite = self.suite(scratch, &base)?;
        let checker = ScratchChecker { scratch, entry: self.entry, suite: &suite, key, observe };
        let submission = Submission {
            repository,
            prefix: &scratch.environment.prefix,
            base: &base,
            commit: &commit,
            changes: &self.changes,
            suite: &suite,
            scope: &self.scope,
            test_patterns: &self.rules.settings.tests,
            reasons: &self.reasons,
            criteria: self.entry.map_or(&[], |entry| &entry.spec.criteria),
            links: &self.links,
            terms: Terms { has_approved_tests: self.has_approved_tests, ..Terms::of(&self.rules.settings.proof) },
        };
        if base != commit && scratch.warmth.cold_origin(&scratch.environment).is_some() {
            checker.phase("setting up and checking the base");
            checker.site().try_to_warm_up()?;
        }
        let judgement = judge::judge(&submission, &checker);

        let mut flags = self.flags.clone();
        if self.entry.is_some_and(|entry| self.rules.settings.proof.wants_tests_first(&entry.spec))
            && !self.has_approved_tests
        {
            flags.push(judge::unapproved("only `loop-factory run` asks for that"));
        }
        let mut warnings = Vec::from_iter(scratch.why_unconfined.as_deref().map(unconfined_warning));
        let mut red_on_base = Vec::new();
        let mut setup_failure = None;
        let judged = match judgement.verdict {
            Verdict::Unfinished(error) => return Err(error),
            Verdict::Green(green) | Verdict::TestsAreRed(green) => {
                flags.extend(green.flags);
                warnings.extend(green.unknown);
                let is_manual = self.entry.is_some_and(|entry| entry.spec.verification.is_manual());
                let unproven = judge::why_unproven(is_manual, base == commit, &green.witnesses, &green.measures);
                let reason = green.proof.map_or(unproven, |proof| proof.in_words());
                Judged { measures: green.measures, ..Judged::green(green.proof, reason, flags, green.witnesses) }
            }
            Verdict::Red(Feedback { cause, summary, details, .. }) => {
                flags.extend(judge::flags_in_text(&submission)?);
                if cause == Cause::Setup {
                    // If it fails there too, the change is not to blame.
                    scratch.checkout(Role::Base).load(&base, &mut |_| {})?;
                    setup_failure = Some(details.join("\n"));
                } else if base != commit {
                    red_on_base = also_red_on_base(&submission, &checker, &judgement.receipts)?;
                }
                if !red_on_base.is_empty() {
                    warnings.extend(signs_of_the_sandbox(&scratch.environment, &judgement.receipts));
                }
                Judged::red(&summary, flags)
            }
        };
        Ok(Proved {
            id: self.entry.map(|entry| entry.spec.id.clone()),
            judged: Judged { last_words: self.last_words.clone(), ..judged },
            against: self.against.clone(),
            changed_files: self.changes.iter().map(|change| change.path.clone()).collect(),
            receipts: judgement.receipts,
            red_on_base,
            setup_failure,
            sandbox: scratch.environment.sandbox.backend,
            warnings,
        })
    }

    /// Where the change starts from, if the user's branch has that. A stacked candidate's base is another candidate.
    fn origin(&self) -> Option<CommitId> {
        self.start.clone().filter(|start| self.repository.is_merged(start).unwrap_or(false))
    }

    fn base_commit(&self, commit: &CommitId) -> Result<CommitId> {
        if self.changes.is_empty() {
            return Ok(commit.clone());
        }
        let undone: Vec<Change> = self.changes.iter().map(Change::undone).collect();
        let tree = self.repository.tree_with(&self.tree, &undone)?;
        commit_of(self.repository, &tree, self.start.as_ref())
    }

    fn suite(&self, scratch: &Scratch, base: &CommitId) -> Result<Suite> {
        if self.entry.is_some() || !self.own.is_empty() {
            return Ok(self.rules.suite(self.own.clone()));
        }
        let regression = &self.rules.settings.regression.0;
        if !regression.is_empty() {
            return Ok(self.rules.suite(regression.clone()));
        }
        // From the base, so that a new manifest cannot choose a kinder runner.
        let files = scratch.checkout(Role::Reviewer).load_files(base)?;
        let command = Toolchain::detect(&files).test.or_else(|| Toolchain::detect(&self.project.root).test);
        let command = command.ok_or_else(|| {
            Error::usage(Code::HasCheck, "cannot tell how this project's tests are run")
                .hint("run this in the folder that has their manifest, or give the command, as in `loop-factory prove --verify 'make test'`")
        })?;
        Ok(self.rules.suite(vec![Check::shell("check-1", command)]))
    }
}

/// `parent` itself if it has exactly this tree, and otherwise a child of it that no branch has.
pub(super) fn commit_of(repository: &Repository, tree: &TreeId, parent: Option<&CommitId>) -> Result<CommitId> {
    match parent {
        Some(parent) if repository.tree_of(parent).as_ref() == Some(tree) => Ok(parent.clone()),
        _ => repository.commit(tree, parent.as_slice(), "To be judged", Author::Factory),
    }
}

fn with_way_out(error: Error, confining: Confining) -> Error {
    if error.code != Code::SetupFailed || !matches!(confining, Confining::WherePossible(_)) {
        return error;
    }
    let others = "add `--sandbox none` to use the packages that you have installed, or give `prove` your own `--setup CMD --verify CMD`";
    let hint = if error.hint.starts_with("add ") { format!("{}; or {others}", error.hint) } else { others.to_owned() };
    error.hint(hint)
}

fn unconfined_warning(why: &str) -> String {
    format!("the checks ran with your own rights and installed packages, outside the factory's sandbox: {why}")
}

/// What the sandbox may have to do with checks that are red on both sides.
fn signs_of_the_sandbox(environment: &RunEnvironment, receipts: &[Receipt]) -> Vec<String> {
    let output: Vec<&str> = receipts.iter().map(|receipt| receipt.output.as_str()).collect();
    let missing = missing_grants(environment, Purpose::Checks, &output.join("\n"));
    let grants =
        missing_grants::advice(&missing).map(|advice| format!("if that passes in your own checkout, {advice}"));
    grants.into_iter().chain(environment.sandbox.fallback.as_ref().map(ToString::to_string)).collect()
}

/// What is red without the change too, so that nobody blames the change for it.
fn also_red_on_base(submission: &Submission<'_>, checker: &dyn Checker, receipts: &[Receipt]) -> Result<Vec<String>> {
    let mut checks = submission.suite.checks();
    checks.retain(|check| receipts.iter().any(|receipt| receipt.check == check.id && receipt.is_real_red()));
    checker.phase("checks without the change");
    let on_base = match checker.check(Side::Base, submission.base, &checks) {
        Err(error) if error.code == Code::SetupFailed => return Ok(Vec::new()),
        checked => checked?,
    };
    let mut both = BTreeSet::new();
    for before in on_base.iter().filter(|before| before.is_real_red()) {
        let Some(now) = receipts.iter().find(|now| now.check == before.check) else { continue };
        if now.test_report.failures.is_empty() {
            both.insert(now.run.clone());
        }
        both.extend(&now.test_report.failures & &before.test_report.failures);
    }
    Ok(both.into_iter().collect())
}
