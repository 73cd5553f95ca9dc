//! Review: moves a spec to review, with a prompt that holds its criteria, diff and receipts.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Factory, Moved, Request};
use crate::agent::Agent;
use crate::base::error::Result;
use crate::base::ids::TreeId;
use crate::base::paths::{ProjectPath, RepoPath};
use crate::config::project;
use crate::factory::lifecycle::{Act, Checks};
use crate::factory::prompt;
use crate::factory::prompt::{CheckStatus, Diff};
use crate::proof::{Receipt, SigningKey, Subject, Verdict};
use crate::spec::Spec;
use crate::store::record::{Judged, Work};

#[derive(Debug, Serialize, JsonSchema)]
pub struct InReview {
    #[serde(flatten)]
    pub moved: Moved,
    pub prompt_path: ProjectPath,
    pub changed_files: Vec<RepoPath>,
    pub checks: CheckStatus,
    /// What the judge made of the work as it stands. None if it could not be judged.
    pub judgement: Option<Judged>,
    #[serde(skip)]
    pub prompt: String,
}

impl Factory {
    /// Moves a spec to review, and writes its prompt. `structured` asks for a verdict that a program can read.
    pub fn review(&self, name: &str, agent: Option<&Agent>, request: &Request, structured: bool) -> Result<InReview> {
        let locked_queue = self.locked_queue()?;
        let mut locked_spec = locked_queue.locked_spec(name)?;
        let approved = locked_spec.decide(Act::Review, request, Checks::NotYetRun)?;
        let text = locked_spec.entry.text(&self.project)?;
        let entry = locked_spec.entry_after(&approved)?;
        let spec = &entry.spec;

        let work = locked_spec.work();
        let diff = self.diff_of_work(work, &locked_spec.trace)?;
        let mut receipts = locked_spec.trace.last_receipts(&self.project);
        let candidate = match work {
            Work::Candidate(work) => Some(work.candidate()),
            Work::Checkout => None,
        };
        let tree = diff.as_ref().map(Diff::tree);
        let judgement = match (work, &tree) {
            (Work::Candidate(work), _) => work.run.judged(&spec.intent().digest),
            (Work::Checkout, Some(tree)) => locked_spec.judgement_of(request, tree).cloned(),
            (Work::Checkout, None) => None,
        };
        let mut checks = self.check_status(spec, &receipts, tree.as_ref())?;
        let is_red = judgement.as_ref().is_some_and(|judged| !judged.outcome.is_green());
        if is_red && matches!(checks, CheckStatus::NotRun | CheckStatus::Stale) {
            checks = CheckStatus::Red;
            receipts = locked_spec.trace.last_judgement(&self.project).map_or(receipts, |manifest| manifest.receipts);
        }
        let evidence = prompt::Evidence {
            diff: diff.as_ref(),
            checks,
            receipts: &receipts,
            waivers: locked_spec.waivers_after(&approved, request),
            rejections: locked_spec.trace.rejections(),
            candidate,
            judgement: judgement.as_ref(),
            structured,
            brief: "",
        };
        let agent = self.agent_for(Some(spec), agent)?;
        let prompt_path = project::prompt_path(&spec.id, "review", &agent.name);
        let prompt = prompt::review(&self.project, &entry, &text, &evidence)?;
        self.project.write_prompt(&prompt_path, &prompt)?;
        let changed_files = diff.map(|diff| diff.files).unwrap_or_default();
        let moved = locked_spec.pass(&approved, request, |_| {})?;
        Ok(InReview { moved, prompt_path, changed_files, checks, judgement, prompt })
    }

    /// What receipts say of a tree.
    pub fn check_status(&self, spec: &Spec, receipts: &[Receipt], tree: Option<&TreeId>) -> Result<CheckStatus> {
        let checks = self.suite(spec)?.checks();
        let verdict = match (tree, SigningKey::load()) {
            (Some(tree), Some(key)) => Verdict::of(receipts, &checks, &Subject::of(spec, tree), &key),
            _ => Verdict::Unknown,
        };
        Ok(match verdict {
            Verdict::Red { .. } => CheckStatus::Red,
            _ if spec.verification.is_manual() => CheckStatus::Manual,
            Verdict::Green => CheckStatus::Green,
            Verdict::Unknown if receipts.is_empty() => CheckStatus::NotRun,
            Verdict::Unknown => CheckStatus::Stale,
        })
    }
}
