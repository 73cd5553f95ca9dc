//! Review: moves a spec to review, with a prompt that holds its criteria, diff and receipts.

use serde::Serialize;

use super::{Factory, Moved, Request};
use crate::agent::Agent;
use crate::error::Result;
use crate::evidence::{SigningKey, Subject, Verdict};
use crate::host::fs;
use crate::host::git::Repository;
use crate::lifecycle::{Act, Checks};
use crate::project;
use crate::prompt::{self, Diff, Standing};
use crate::record::Trace;

#[derive(Debug, Serialize)]
pub struct InReview {
    #[serde(flatten)]
    pub moved: Moved,
    pub prompt_path: String,
    pub changed_files: Vec<String>,
    pub checks: Standing,
}

impl Factory {
    pub fn review(&self, name: &str, agent: Option<&Agent>, request: &Request) -> Result<InReview> {
        let desk = self.desk()?;
        let mut case = desk.case(name)?;
        let passage = case.decide(Act::Review, request, Checks::NotYetRun)?;
        let mut entry = case.entry.clone();
        let text = entry.text(&self.project)?;
        (entry.state, entry.path) = case.destination(&passage)?;
        let spec = &entry.spec;

        let diff = self.diff_since_dispatch(&case.trace)?;
        let receipts = case.trace.last_receipts(&self.project);
        let verdict = diff
            .as_ref()
            .zip(SigningKey::load())
            .map(|(diff, key)| Verdict::of(&receipts, spec.verification.checks(), &Subject::of(spec, &diff.to), &key));
        let checks = match verdict {
            _ if spec.verification.is_manual() => Standing::Manual,
            Some(Verdict::Green) => Standing::Green,
            Some(Verdict::Red { .. }) => Standing::Red,
            _ if receipts.is_empty() => Standing::NotRun,
            _ => Standing::Stale,
        };
        let evidence = prompt::Evidence {
            diff: diff.as_ref(),
            checks,
            receipts: &receipts,
            waivers: case.waivers_after(&passage, request),
            rejections: case.trace.rejections(),
        };
        let agent = self.agent_for(Some(spec), agent)?;
        let prompt_path = project::prompt_path(&spec.id, "review", &agent.name);
        fs::write(&self.project.path(&prompt_path), prompt::review(&self.project, &entry, &text, &evidence)?)?;
        let changed_files = diff.map(|diff| diff.files).unwrap_or_default();
        Ok(InReview { moved: case.pass(&passage, request, |_| {})?, prompt_path, changed_files, checks })
    }

    /// `None` outside a git repository.
    pub(super) fn diff_since_dispatch(&self, trace: &Trace) -> Result<Option<Diff>> {
        let Ok(repository) = self.project.repository() else { return Ok(None) };
        let (from, to) = (starting_tree(&repository, trace)?, self.project.snapshot(&repository)?);
        Diff::between(&self.project, &repository, from, to).map(Some)
    }
}

pub fn starting_tree(repository: &Repository, trace: &Trace) -> Result<String> {
    let base = trace.base().and_then(|base| base.tree_in(repository));
    base.or_else(|| repository.tree_of("HEAD")).map_or_else(|| repository.empty_tree(), Ok)
}
