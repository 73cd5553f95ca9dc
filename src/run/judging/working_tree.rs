//! Any change before the judge, with no record kept and nothing written to the repository.

use std::collections::HashSet;

use super::case::{Case, Hearing, Proved};
use super::scratch::Confining;
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::ids::TreeId;
use crate::config::project::{self, Project};
use crate::factory::AcceptanceRules;
use crate::host::git::{Change, Fork, Repository, no_such_revision};
use crate::proof::SigningKey;
use crate::proof::judge::{Links, Reasons};
use crate::proof::rules::{self, Flag, FlagKind};
use crate::spec::Check;
use crate::store::queue::Entry;
use crate::store::record::CandidateWork;

/// What the command line puts in place of the usual base, checks, set-up and probes.
#[derive(Debug, Default)]
pub struct Overrides {
    pub base: Option<String>,
    pub checks: Vec<String>,
    pub setup: Option<String>,
    /// The most probes to run.
    pub probes: Option<u16>,
    /// The tests for each criterion. To give them changes nothing of how the work is judged.
    pub links: Links,
}

impl Overrides {
    pub fn is_empty(&self) -> bool {
        self.base.is_none() && self.checks.is_empty() && self.setup.is_none() && self.probes.is_none()
    }

    fn own_checks(&self, entry: Option<&Entry>) -> Vec<Check> {
        if self.checks.is_empty() {
            return entry.map_or_else(Vec::new, |entry| entry.spec.verification.checks().to_vec());
        }
        (1..).zip(&self.checks).map(|(number, line)| Check::shell(format!("check-{number}"), line.trim())).collect()
    }
}

/// Judges the working tree, committed or not, against the commit where it left the main branch.
pub fn judge_working_tree(
    project: &Project,
    entry: Option<&Entry>,
    overrides: &Overrides,
    hearing: Hearing<'_>,
) -> Result<Proved> {
    let repository = project.repository()?.with_spare_objects()?;
    let head = repository.head().ok_or_else(|| {
        Error::usage(Code::NoCommit, "a change is judged against a commit, and there is none yet")
            .hint("commit your project first")
    })?;
    let fork = match &overrides.base {
        Some(revision) => repository.fork_of(&head, revision)?,
        None => repository.fork_with_main(&head)?,
    };
    let tree = repository.snapshot(&[])?;
    let loose = Loose { project, repository: &repository, entry, overrides };
    loose.judge(tree, fork, Confining::WherePossible(hearing.isolation), hearing)
}

/// Judges a run's candidate with another base or other checks than its own.
pub fn judge_candidate(
    project: &Project,
    entry: &Entry,
    work: &CandidateWork,
    overrides: &Overrides,
    hearing: Hearing<'_>,
) -> Result<Proved> {
    let repository = project.repository()?.with_spare_objects()?;
    let fork = match &overrides.base {
        Some(revision) => repository.fork_of(&work.tip, revision)?,
        None => Fork { name: "its base".into(), commit: work.candidate().base.clone() },
    };
    let tree = repository.tree_of(&work.tip).ok_or_else(|| no_such_revision(work.tip.as_str()))?;
    let loose = Loose { project, repository: &repository, entry: Some(entry), overrides };
    loose.judge(tree, fork, Confining::Always(hearing.isolation), hearing)
}

/// Work that is judged for whoever asks, and for no acceptance.
struct Loose<'a> {
    project: &'a Project,
    repository: &'a Repository,
    entry: Option<&'a Entry>,
    overrides: &'a Overrides,
}

impl Loose<'_> {
    fn judge(&self, tree: TreeId, fork: Fork, confining: Confining, hearing: Hearing<'_>) -> Result<Proved> {
        let Self { project, repository, entry, overrides } = *self;
        let prefix = repository.prefix_of(&project.root);
        // Where there is no factory, a folder of that name is code like any other.
        let left_out = if project.has_factory() { project.bookkeeping(repository) } else { Vec::new() };
        let changes = repository.changes(&fork.commit, &tree, &left_out)?;
        let mut rules = AcceptanceRules::at(project, repository, &fork.commit)?;
        let mut flags = AcceptanceRules::at(project, repository, &tree)?.flags_since(&rules, &prefix);
        if overrides.setup.is_some() {
            rules.settings.setup.clone_from(&overrides.setup);
        }
        if let Some(probes) = overrides.probes {
            rules.settings.proof.probes = probes;
        }
        if let Some(entry) = entry {
            let mut code = changes.clone();
            code.retain(|change| !change.path.is_below(&prefix.join(project::FACTORY)));
            let violations = rules::scope_violations(&code, prefix.as_str(), &entry.spec.scope);
            flags.extend(violations.into_iter().map(|violation| Flag::new(FlagKind::OutOfScope, violation)));
        }
        let case = Case {
            project,
            repository,
            entry,
            tree,
            reasons: self.subjects_of_commits(&changes, &fork)?,
            changes,
            start: Some(fork.commit),
            against: fork.name,
            rules: &rules,
            scope: entry.map(|entry| entry.spec.scope.clone()).unwrap_or_default(),
            own: overrides.own_checks(entry),
            links: overrides.links.clone(),
            last_words: None,
            has_approved_tests: false,
            flags,
        };
        case.judge(confining, &SigningKey::load_or_create()?, hearing.observe)
    }

    /// A branch's author gives their reasons in its commits.
    fn subjects_of_commits(&self, changes: &[Change], fork: &Fork) -> Result<Reasons> {
        let mut reasons = Reasons::default();
        let now: HashSet<_> = changes.iter().map(|change| (&change.path, &change.blob)).collect();
        for (commit, files) in self.repository.commits_since(&fork.commit)? {
            // Not for a file that has been edited since.
            for file in files.iter().filter(|file| now.contains(&(&file.path, &file.blob))) {
                reasons.add(file.path.as_str(), &commit.subject);
            }
        }
        Ok(reasons)
    }
}
