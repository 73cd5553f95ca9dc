//! Review: moves a spec to review, with a prompt that holds its criteria, diff and receipts.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Factory, Moved, Request};
use crate::agent::Agent;
use crate::base::error::Result;
use crate::base::ids::{Revision, TreeId, TreeIsh};
use crate::base::paths::{ProjectPath, RepoPath};
use crate::config::project;
use crate::factory::lifecycle::{Act, Checks};
use crate::factory::prompt;
use crate::factory::prompt::{CheckStatus, Diff};
use crate::host::fs;
use crate::host::git::Repository;
use crate::proof::{Receipt, SigningKey, Subject, Verdict};
use crate::spec::Spec;
use crate::store::queue::{Entry, State};
use crate::store::record::{Acceptance, Trace, Work};

#[derive(Debug, Serialize, JsonSchema)]
pub struct InReview {
    #[serde(flatten)]
    pub moved: Moved,
    pub prompt_path: ProjectPath,
    pub changed_files: Vec<RepoPath>,
    pub checks: CheckStatus,
    #[serde(skip)]
    pub prompt: String,
}

impl Factory {
    /// `structured` asks for a verdict that a program can read.
    pub fn review(&self, name: &str, agent: Option<&Agent>, request: &Request, structured: bool) -> Result<InReview> {
        let locked_queue = self.locked_queue()?;
        let mut locked_spec = locked_queue.locked_spec(name)?;
        let approved = locked_spec.decide(Act::Review, request, Checks::NotYetRun)?;
        let mut entry = locked_spec.entry.clone();
        let text = entry.text(&self.project)?;
        (entry.state, entry.path) = locked_spec.destination(&approved)?;
        let spec = &entry.spec;

        let diff = self.diff_of(&entry, &locked_spec.trace)?;
        let receipts = locked_spec.trace.last_receipts(&self.project);
        let candidate = match Work::of(&self.project, &locked_spec.trace) {
            Work::Candidate(work) => Some(work.run.record.candidate),
            Work::Checkout => None,
        };
        let checks = self.standing(spec, &receipts, diff.as_ref().map(Diff::tree).as_ref())?;
        let evidence = prompt::Evidence {
            diff: diff.as_ref(),
            checks,
            receipts: &receipts,
            waivers: locked_spec.waivers_after(&approved, request),
            rejections: locked_spec.trace.rejections(),
            candidate: candidate.as_ref(),
            structured,
            brief: "",
        };
        let agent = self.agent_for(Some(spec), agent)?;
        let prompt_path = project::prompt_path(&spec.id, "review", &agent.name);
        let prompt = prompt::review(&self.project, &entry, &text, &evidence)?;
        fs::write(&self.project.path(&prompt_path), &prompt)?;
        let changed_files = diff.map(|diff| diff.files).unwrap_or_default();
        Ok(InReview {
            moved: locked_spec.pass(&approved, request, |_| {})?,
            prompt_path,
            changed_files,
            checks,
            prompt,
        })
    }

    /// What receipts say of a tree.
    pub fn standing(&self, spec: &Spec, receipts: &[Receipt], tree: Option<&TreeId>) -> Result<CheckStatus> {
        let all = self.suite(spec)?.checks();
        let verdict = |(tree, key)| Verdict::of(receipts, &all, &Subject::of(spec, tree), &key);
        Ok(match tree.zip(SigningKey::load()).map(verdict) {
            Some(Verdict::Red { .. }) => CheckStatus::Red,
            _ if spec.verification.is_manual() => CheckStatus::Manual,
            Some(Verdict::Green) => CheckStatus::Green,
            _ if receipts.is_empty() => CheckStatus::NotRun,
            _ => CheckStatus::Stale,
        })
    }

    /// A spec's change, in any state. `None` in the inbox, outside git, and for accepted trees that this clone lacks.
    pub fn diff_of(&self, entry: &Entry, trace: &Trace) -> Result<Option<Diff>> {
        let Ok(repository) = self.project.repository() else { return Ok(None) };
        let accepted = |record: Acceptance| {
            let before =
                record.run.map_or_else(|| trace.base()?.tree_in(&repository), |run| repository.tree_of(&run.onto));
            Some((before?.to_revision(), repository.tree_of(&record.tree?)?))
        };
        let trees = match entry.state {
            State::Inbox => None,
            State::Active | State::Review => Some(self.work_of(&repository, trace)?),
            State::Archive => Acceptance::read(&self.project, &entry.spec.id)?.and_then(accepted),
        };
        trees.map(|(from, to)| Diff::between(&self.project, &repository, from, to.to_revision())).transpose()
    }

    /// The trees before and after a spec's work: on its candidate if it has one, else in the user's checkout.
    pub fn work_of(&self, repository: &Repository, trace: &Trace) -> Result<(Revision, TreeId)> {
        Ok(match Work::of(&self.project, trace) {
            Work::Candidate(work) => {
                (work.candidate().base.to_revision(), self.project.code_tree(repository, &work.tip)?)
            }
            Work::Checkout => (starting_tree(repository, trace)?.to_revision(), self.project.snapshot(repository)?),
        })
    }
}

pub fn starting_tree(repository: &Repository, trace: &Trace) -> Result<TreeId> {
    let base = trace.base().and_then(|base| base.tree_in(repository));
    base.or_else(|| repository.tree_named("HEAD")).map_or_else(|| repository.empty_tree(), Ok)
}
