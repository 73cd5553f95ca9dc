//! One iteration of the implementing agent.

use std::path::Path;

use super::call_agent::{AgentCall, Called, call_agent};
use super::context::RunContext;
use super::steering::Steering;
use crate::agent::{Fault, Task};
use crate::base::code::Code;
use crate::base::error::Result;
use crate::base::ids::CommitId;
use crate::base::paths::RepoPath;
use crate::base::text;
use crate::breaker::Loop;
use crate::factory::prompt::{self, Iteration};
use crate::host::git::{Author, Repository};
use crate::host::{fs, mask};
use crate::proof::judge::{self, Feedback, LINKS_VARIABLE, Links, MAX_LINKS_BYTES};
use crate::run::checkouts::{Account, KeptWork, Role, SandboxedCheckout};
use crate::run::planning::first_tests::FirstTests;
use crate::run::planning::plan::{Plan, ResolvedAgent};
use crate::spec::SpecId;
use crate::store::attachments;
use crate::store::memory::Memory;
use crate::store::record::{Candidate, Handover};

const NOTES: &str = "notes.md";
const QUESTION: &str = "question.md";
const LESSONS: &str = "lessons.md";
const CRITERIA: &str = "criteria.json";
const ATTACHMENTS: &str = "attachments";
const MAX_NOTES_BYTES: u64 = 16 * 1024;
const MAX_QUESTION_CHARS: usize = 2000;

/// What an iteration starts from.
pub struct Briefing<'a> {
    /// Counted from 1.
    pub iteration: u32,
    pub resolved: &'a ResolvedAgent,
    pub candidate: &'a Candidate,
    pub notes: &'a str,
    pub lessons: &'a [String],
    pub links: &'a Links,
    pub feedback: Option<&'a Feedback>,
    /// The loops that earlier agents were stopped in.
    pub loops: &'a [String],
    /// Why people sent the spec back.
    pub rejections: &'a [String],
    /// The iterations that the run may take, as far as is known.
    pub most_iterations: u32,
    /// How this agent came to take over, if it did.
    pub handover: Option<&'a Handover>,
    pub has_successor: bool,
}

/// What an agent left, however its session ended. All of its words are masked.
#[derive(Debug)]
pub struct AgentTurn {
    pub notes: String,
    pub lessons: Vec<String>,
    pub links: Links,
    pub last_words: Option<String>,
    /// What it asks a person.
    pub question: Option<String>,
    pub loops: Vec<Loop>,
    /// The fault that the agent reported, if any. An error is a session that the factory cut short.
    pub ending: Result<Option<AgentFault>>,
    /// That error is its usage limit or its credit.
    pub is_out_of_service: bool,
}

#[derive(Debug, Clone)]
pub struct AgentFault {
    pub kind: FaultKind,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FaultKind {
    DidNotStart,
    Looped,
    SpentItsBudget,
    Other,
}

/// A checkout's files as a commit that no branch has yet.
pub struct Snapshot {
    /// `None` if the code is that of the commit which it started from.
    pub commit: Option<CommitId>,
    /// What was changed under `factory/`, which the commit leaves out.
    pub records_touched: Vec<RepoPath>,
}

/// Readies the agent's checkout. It is kept from one iteration to the next, with all that the agent has built.
pub fn prepare<'r>(context: &'r RunContext<'_>, plan: &Plan, briefing: &Briefing<'_>) -> Result<SandboxedCheckout<'r>> {
    context.progress.begin_iteration(briefing.iteration);
    context.progress.phase("agent");
    let Candidate { base, commit, .. } = briefing.candidate;
    let mut checkout = context.checkout(Role::Agent);
    if !checkout.resume(commit) {
        match context.load(&mut checkout, commit) {
            // The candidate broke it, as a conflict in a manifest does, and the agent is there to mend that.
            Err(error) if error.code == Code::SetupFailed && commit != base => checkout.mark(Some(commit))?,
            loaded => loaded?,
        }
    }
    let mail = checkout.mail();
    let lessons: String = briefing.lessons.iter().map(|line| format!("{line}\n")).collect();
    fs::write_nofollow(&mail, NOTES, briefing.notes)?;
    fs::remove(&mail.join(QUESTION))?;
    fs::write_nofollow(&mail, LESSONS, lessons)?;
    fs::write_nofollow(&mail, CRITERIA, briefing.links.to_json().unwrap_or_default())?;
    attachments::hand_over(&context.environment.project.root, plan.spec(), &mail, ATTACHMENTS)?;
    Ok(checkout)
}

/// Renders the iteration's prompt. `mail` is the folder of the files that the agent may leave.
pub fn render_prompt(context: &RunContext<'_>, plan: &Plan, briefing: &Briefing<'_>, mail: &Path) -> Result<String> {
    let project = &context.environment.project;
    let iteration = Iteration {
        number: briefing.iteration,
        of: briefing.most_iterations,
        has_earlier_work: briefing.candidate.commit != briefing.candidate.base,
        base: &briefing.candidate.base,
        regression: plan.suite.regression.iter().chain(&plan.suite.lint).map(|check| check.run.as_str()).collect(),
        known_failures: plan.suite.known_failures(),
        feedback: briefing.feedback,
        left_out: KeptWork::of(context.environment, &context.id).lines().iter().map(ToString::to_string).collect(),
        handover: briefing.handover.map(Handover::describe),
        loops: briefing.loops,
        notes: briefing.notes,
        notes_path: mail.join(NOTES),
        question_path: mail.join(QUESTION),
        lessons_path: plan.memory.enabled.then(|| mail.join(LESSONS)),
        attachments_path: mail.join(ATTACHMENTS),
        brief: &briefing.resolved.part.brief,
        criteria_path: mail.join(CRITERIA),
        probes: context.environment.settings.proof.probes,
        approved_tests: match &plan.first_tests {
            FirstTests::Approved(approval) => Some(approval.files.keys().collect()),
            _ => None,
        },
        writes_tests: plan.first_tests.are_to_write(),
    };
    let rejections: Vec<&str> = briefing.rejections.iter().map(String::as_str).collect();
    let lessons = Memory { project, rules: &plan.memory }.recall(plan.spec(), &plan.text.content);
    prompt::implement(
        project,
        &plan.entry,
        &plan.text,
        &briefing.resolved.agent,
        &rejections,
        &lessons,
        Some(&iteration),
    )
}

pub fn run_agent(
    context: &RunContext<'_>,
    checkout: &mut SandboxedCheckout<'_>,
    briefing: &Briefing<'_>,
    prompt: &str,
    steering: &Steering<'_>,
) -> AgentTurn {
    let mail = checkout.mail();
    let call = AgentCall {
        resolved: briefing.resolved,
        task: Task::Build,
        prompt,
        iteration: briefing.iteration,
        files: vec![
            ("LOOP_FACTORY_NOTES", mail.join(NOTES)),
            ("LOOP_FACTORY_QUESTION", mail.join(QUESTION)),
            ("LOOP_FACTORY_LESSONS", mail.join(LESSONS)),
            (LINKS_VARIABLE, mail.join(CRITERIA)),
        ],
        steering: Some(steering),
        has_successor: briefing.has_successor,
    };
    let Called { loops, answer, is_out_of_service } = call_agent(context, checkout, &call);
    let notes = read_left(&mail, NOTES).unwrap_or_default();
    let question = read_left(&mail, QUESTION);
    let lessons = read_left(&mail, LESSONS).unwrap_or_default();
    let list = fs::read_nofollow(&mail, CRITERIA, MAX_LINKS_BYTES).filter(|list| !list.trim().is_empty());
    AgentTurn {
        notes,
        links: list.map_or(Links::Absent, |list| Links::parse(&mask::code(&list))),
        last_words: answer.as_ref().ok().and_then(|answer| judge::last_words(&answer.answer)),
        lessons: lessons.lines().filter(|line| !line.trim().is_empty()).map(str::to_owned).collect(),
        question: question.map(|question| text::shorten(&text::one_line(&question), MAX_QUESTION_CHARS)),
        loops,
        is_out_of_service,
        ending: answer.map(|answer| answer.fault.as_ref().map(AgentFault::of)),
    }
}

/// The masked text of a file that the agent left. `None` if it is absent or blank.
fn read_left(mail: &Path, name: &str) -> Option<String> {
    let words = mask::stored(fs::read_nofollow(mail, name, MAX_NOTES_BYTES)?.trim());
    if words.is_empty() { None } else { Some(words) }
}

impl AgentFault {
    fn of(fault: &Fault) -> Self {
        let kind = match fault {
            Fault::Missing(_) => FaultKind::DidNotStart,
            Fault::Looped(_) => FaultKind::Looped,
            Fault::Spent(_) => FaultKind::SpentItsBudget,
            _ => FaultKind::Other,
        };
        Self { kind, message: mask::stored(fault.message()) }
    }
}

/// Commits the agent's files on top of `tip`, and keeps a copy of any work that the commit leaves out.
pub fn snapshot(
    repository: &Repository,
    id: &SpecId,
    checkout: &SandboxedCheckout<'_>,
    tip: &CommitId,
    iteration: u32,
) -> Result<Snapshot> {
    let Account { tree, records_touched, left_out } = checkout.account_since(tip)?;
    checkout.keep(id, &left_out)?;
    if repository.tree_of(tip).as_ref() == Some(&tree) {
        return Ok(Snapshot { commit: None, records_touched });
    }
    let message = format!("{id}: iteration {iteration}");
    let commit = repository.commit(&tree, &[tip], &message, Author::Factory)?;
    Ok(Snapshot { commit: Some(commit), records_touched })
}
