//! Admission: taking a spec, and starting or reopening its run.

use std::path::PathBuf;

use super::batch::Batch;
use super::eligibility::Eligibility;
use super::restart;
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::ids::BranchName;
use crate::base::paths::ProjectPath;
use crate::engine::{ApprovedTransition, EventKind};
use crate::factory::lifecycle::{Act, Checks};
use crate::factory::{AcceptanceRules, LockedSpec, Mandate, Request};
use crate::host::git::Repository;
use crate::host::lease::Lease;
use crate::proof::judge::Links;
use crate::run::checkouts::RunEnvironment;
use crate::run::planning::first_tests::FirstTests;
use crate::run::planning::options::RunOptions;
use crate::run::planning::plan::Plan;
use crate::run::planning::request::RunRequest;
use crate::run::planning::stack::StackBase;
use crate::run::publishing::{Claim, Publisher};
use crate::run::status::journal::{Journal, Next};
use crate::run::status::workspaces;
use crate::spec::SpecId;
use crate::store::queue::{Entry, Queue, State};
use crate::store::record::{
    BRANCH_PREFIX, Base, Candidate, Event, LastRun, LostRun, Manifest, RunOutcome, Share, Signal, Status,
};

/// A spec that this runner has, with its run on record as begun.
pub struct Admitted {
    pub assignment: Assignment,
    pub lease: Lease,
    pub claim: Option<Claim>,
    /// What the candidate should stand on, as of admission.
    pub stack_base: StackBase,
    pub workspace: PathBuf,
    pub records: RunRecords,
}

/// What a run is to do. A rejection or an amendment replaces it.
pub struct Assignment {
    pub plan: Plan,
    pub options: RunOptions,
    pub mandate: Mandate,
    /// Why people have sent the spec back.
    pub rejections: Vec<String>,
    /// The id of the latest of those.
    pub last_rejection: Option<String>,
}

impl Assignment {
    /// Call it once the run's start is in the trace.
    pub(super) fn of(plan: Plan, options: RunOptions, locked_spec: &LockedSpec<'_>) -> Self {
        let LockedSpec { entry, trace, .. } = locked_spec;
        Self {
            plan,
            options,
            mandate: Mandate::of(entry, trace),
            rejections: trace.rejections().into_iter().map(str::to_owned).collect(),
            last_rejection: trace.last_rejection().map(|event| event.id.clone()),
        }
    }
}

/// The two records that a run keeps up to date.
pub struct RunRecords {
    pub journal: Journal,
    pub manifest: Manifest,
    pub manifest_path: ProjectPath,
}

/// Asks the lifecycle, and gives its approval with the request that it was for.
fn decide_to_start(
    request: &RunRequest,
    locked_spec: &mut LockedSpec<'_>,
) -> Result<(ApprovedTransition<'static>, Request)> {
    let act = if locked_spec.entry.state == State::Review { Act::Review } else { Act::Dispatch };
    let mut dispatch = Request { stacks: request.options.stack, ..request.dispatch.clone() };
    let approved = match locked_spec.decide(act, &dispatch, Checks::NotYetRun) {
        // The command that started it is being repeated, and that guard has been passed.
        Err(error) if error.code == Code::UnknownGuard && locked_spec.entry.state.is_under_way() => {
            dispatch.waive = None;
            locked_spec.decide(act, &dispatch, Checks::NotYetRun)?
        }
        decided => decided?,
    };
    Ok((approved, dispatch))
}

/// Takes the spec's lease, moves it to active, and starts or reopens its run.
pub fn admit(batch: &Batch<'_>, id: &SpecId, named: bool) -> Result<Admitted> {
    let Batch { runner, request, .. } = batch;
    let environment = &runner.environment;
    let lease = runner.lease(id)?;
    let claim = match &batch.publisher {
        Some(publisher) => reserve(batch, publisher, id, named)?,
        None => None,
    };

    let locked_queue = runner.factory.locked_queue()?;
    let entry = locked_queue.queue.resolve(id.as_str(), &environment.project.root)?;
    Eligibility::of(batch).check(&entry, &locked_queue.queue, named)?;
    let guard = lease.guard()?;
    let mut locked_spec = locked_queue.spec_of(entry)?;
    if request.fresh {
        // So that neither a guard nor a slip in the command line sets anything aside.
        decide_to_start(request, &mut locked_spec)?;
        let options = runner.store.options_after_last_run(&locked_spec.trace, &request.options)?;
        options.require_whole_commands(id)?;
        compile(batch, &locked_spec.entry, &options)?.agents.require_installed()?;
        restart::start_over(batch, &mut locked_spec, &lease)?;
    }
    let (approved, dispatch) = decide_to_start(request, &mut locked_spec)?;

    let lost = take_back_lost_run(batch, &mut locked_spec)?.filter(|_| !request.fresh);
    let (mut journal, options) = open_journal(batch, &locked_spec, lost)?;
    if !request.without_agent {
        options.require_whole_commands(id)?;
    }
    let mut plan = compile(batch, &locked_spec.entry, &options)?;
    (plan.entry.state, plan.entry.path) = locked_spec.destination(&approved)?;
    journal.began_on.get_or_insert_with(|| batch.began_on.clone());
    // Checking rejected work again answers nothing.
    if !request.without_agent
        && let Some(rejection) = locked_spec.trace.unheard_rejection()
        && journal.answers.as_ref() != Some(&rejection.id)
    {
        journal.next = Next::Implement;
    }
    if journal.next == Next::Implement && !request.without_agent {
        plan.agents.require_installed()?;
    }
    let stacks = options.stack || !journal.record.candidate.stacked_on.is_empty();
    let stack_base = StackBase::of(plan.spec(), &locked_queue.queue, &environment.repository, stacks)?;
    assign_branch(&mut journal, environment, id, &stack_base, &lease)?;
    let mut candidate = journal.record.candidate.clone();
    // A run that was killed may have moved the branch further than its journal says.
    candidate.commit = environment.repository.branch_tip(&candidate.branch).unwrap_or(candidate.commit);
    let rules = &environment.settings.proof;
    plan.first_tests =
        FirstTests::of(plan.spec(), rules, &locked_spec.trace, &candidate, options.tests_first, &runner.key)?;
    journal.record.candidate.tests_first = plan.first_tests.stage(candidate.tests_first);
    let workspace = assign_workspace(&mut journal, environment, id, &lease)?;

    let records = begin_records(journal, &plan, &options, environment)?;
    runner.store.write(&records.journal)?;
    trace_admission(&mut locked_spec, &approved, &dispatch, &records)?;
    let assignment = Assignment::of(plan, options, &locked_spec);
    drop(guard);
    Ok(Admitted { assignment, lease, claim, stack_base, workspace, records })
}

pub(super) fn compile(batch: &Batch<'_>, entry: &Entry, options: &RunOptions) -> Result<Plan> {
    let mut plan = Plan::compile(entry, batch.runner.factory, &batch.runner.environment, options)?;
    if let Some(publisher) = &batch.publisher {
        plan.rules.withheld.extend_from_slice(publisher.token_variables());
    }
    Ok(plan)
}

/// Reserves the spec on the remote, which is asked with no lock held, and only about a spec that could run.
fn reserve(batch: &Batch<'_>, publisher: &Publisher<'_>, id: &SpecId, named: bool) -> Result<Option<Claim>> {
    let factory = batch.runner.factory;
    if named {
        factory.take_back(id.as_str())?;
    }
    let queue = Queue::load(&factory.project);
    let entry = queue.resolve(id.as_str(), &factory.project.root)?;
    Eligibility::of(batch).check(&entry, &queue, named)?;
    let reserved = publisher.reserve(&entry.spec);
    if reserved.as_ref().is_err_and(|error| error.code == Code::Claimed) {
        publisher.give_way(id)?;
    }
    reserved
}

/// The journal of a run that git took out of the trace, if its agent had finished and nobody objected.
/// The rejections that were lost with it return to the trace in any case.
fn take_back_lost_run(batch: &Batch<'_>, locked_spec: &mut LockedSpec<'_>) -> Result<Option<Journal>> {
    let project = &batch.runner.environment.project;
    let Some(lost) = LostRun::of(project, &locked_spec.entry.spec, &locked_spec.trace)? else { return Ok(None) };
    for rejection in lost.rejections {
        locked_spec.trace.take_back(rejection)?;
    }
    if lost.was_sent_back {
        return Ok(None);
    }
    let has_finished_work =
        |journal: &Journal| journal.record.is_green() || (journal.is_resumable() && journal.next == Next::Judge);
    let (journals, _) = batch.runner.store.all();
    Ok(journals.into_iter().find(|journal| journal.run_id == lost.run_id).filter(has_finished_work))
}

/// The journal of the spec's unfinished run, else a new one that goes on from the last; and the options to run with.
fn open_journal(
    batch: &Batch<'_>,
    locked_spec: &LockedSpec<'_>,
    lost: Option<Journal>,
) -> Result<(Journal, RunOptions)> {
    let Batch { runner, request, .. } = batch;
    let LockedSpec { entry, trace, .. } = locked_spec;
    if let Some(lost) = lost {
        let options = request.options.after(&lost.options);
        let mut journal = Journal::following(Some(lost), &entry.spec.id)?;
        journal.next = Next::Judge;
        return Ok((journal, options));
    }
    let last = LastRun::of(&runner.environment.project, &runner.environment.repository, trace);
    let earlier = runner.store.latest(trace)?;
    let options = match &earlier {
        Some(earlier) => request.options.after(&earlier.options),
        None => request.options.clone(),
    };
    if trace.was_just_restarted() {
        return Ok((Journal::following(None, &entry.spec.id)?, options));
    }
    let same_intent = last.as_ref().is_some_and(|last| last.manifest.intent == entry.spec.intent().digest);
    let may_resume = same_intent && !trace.was_sent_back() && !request.without_agent;
    let ran_here = earlier.is_some();
    let mut journal = match earlier {
        Some(mut earlier) if may_resume && earlier.is_resumable() => {
            // What an agent spent before its runner was killed was never charged.
            if earlier.record.outcome.is_none()
                && earlier.next == Next::Implement
                && let Some(agent) = last.and_then(|last| last.manifest.agent)
            {
                Share::unknown(agent, earlier.record.model.clone()).add_to(&mut earlier.record.spending);
            }
            // The first agent may be in service again by now.
            let had_no_agent = matches!(earlier.record.outcome, Some(RunOutcome::Limited | RunOutcome::Error));
            if had_no_agent || !options.has_the_builders_of(&earlier.options) {
                earlier.escalation.builder = 0;
            }
            return Ok((earlier, options));
        }
        earlier => Journal::following(earlier, &entry.spec.id)?,
    };
    if let Some(last) = last {
        let is_ready = entry.state == State::Review && trace.undone_objection().is_none();
        let built_for = trace.intent_with(&last.manifest.intent);
        let needs_agent =
            !request.without_agent && built_for.is_some_and(|earlier| entry.spec.intent().asks_for_other_work(earlier));
        // Tests that were approved with their code are judged with it again. Those approved alone still need theirs.
        let is_approved = trace.was_just_approved() && !trace.was_sent_back();
        let has_only_tests = last.record.candidate.has_tests_to_approve();
        let is_to_judge =
            if is_approved { !has_only_tests || request.without_agent } else { request.rebase || is_ready };
        if last.tip.is_some() && is_to_judge && !needs_agent {
            journal.next = Next::Judge;
        }
        if !ran_here {
            journal.links = Links::recorded(&last.record.candidate.measures.criteria, &entry.spec.criteria);
            journal.record.candidate = last.record.candidate;
        }
    }
    Ok((journal, options))
}

/// Keeps the candidate's branch if this clone has it and its base. Otherwise the work starts afresh on a new one.
fn assign_branch(
    journal: &mut Journal,
    environment: &RunEnvironment,
    id: &SpecId,
    stack_base: &StackBase,
    lease: &Lease,
) -> Result<()> {
    let repository = &environment.repository;
    let Candidate { branch, base, .. } = &journal.record.candidate;
    let is_here = *branch != BranchName::default()
        && repository.branch_tip(branch).is_some()
        && repository.tree_of(base).is_some();
    if !is_here {
        workspaces::retire_trial(&environment.project, id, lease.fence)?;
        journal.record.candidate = new_candidate(repository, id, stack_base)?;
        journal.next = Next::Implement;
        journal.workspace = None;
    } else if repository.is_checked_out(branch)? {
        return Err(Error::refused(Code::CheckedOut, format!("its branch {branch} is checked out"))
            .hint(format!("switch to another branch; `{}` opens a candidate for editing", id.command("try"))));
    }
    Ok(())
}

/// Starts a candidate on the first branch whose name no unmerged work has.
fn new_candidate(repository: &Repository, id: &SpecId, stack_base: &StackBase) -> Result<Candidate> {
    let base = &stack_base.commit;
    let mut branch = BranchName::new(format!("{BRANCH_PREFIX}{}", id.slug()));
    for number in 2_u32.. {
        let tip = repository.branch_tip(&branch);
        if tip.is_none() || (tip.as_ref() == Some(base) && !repository.is_checked_out(&branch)?) {
            repository.move_branch(&branch, tip.as_ref(), base)?;
            break;
        }
        branch = BranchName::new(format!("{BRANCH_PREFIX}{}.{number}", id.slug()));
    }
    Ok(Candidate {
        branch,
        base: base.clone(),
        commit: base.clone(),
        stacked_on: stack_base.on.clone(),
        ..Candidate::default()
    })
}

fn assign_workspace(
    journal: &mut Journal,
    environment: &RunEnvironment,
    id: &SpecId,
    lease: &Lease,
) -> Result<PathBuf> {
    let tip = environment.repository.branch_tip(&journal.record.candidate.branch);
    let workspace = workspaces::for_run(environment, id, lease, journal.workspace.take(), tip.as_ref())?;
    journal.workspace = Some(workspace.clone());
    Ok(workspace)
}

/// Marks the journal as running, and writes the run's manifest.
pub(super) fn begin_records(
    mut journal: Journal,
    plan: &Plan,
    options: &RunOptions,
    environment: &RunEnvironment,
) -> Result<RunRecords> {
    let implementer = plan.agents.implementer_after(journal.escalation.builder)?;
    journal.options = options.without_secrets();
    journal.cancelled = false;
    journal.diagnosis = None;
    journal.record.outcome = None;
    journal.record.sandbox = Some(environment.sandbox.backend);
    journal.record.model = implementer.part.model.clone();

    let mut manifest = Manifest::new(plan.spec(), &plan.entry.path, &plan.text.encode(), Status::Running)?;
    manifest.run_id = journal.run_id.clone();
    manifest.created_at = journal.started_at.clone();
    manifest.name_agent(&implementer.agent);
    manifest.run = Some(journal.record.clone());
    let manifest_path = match &journal.manifest {
        Some(path) => {
            manifest.update(&environment.project, path, Status::Running)?;
            path.clone()
        }
        None => manifest.create(&environment.project)?,
    };
    journal.manifest = Some(manifest_path.clone());
    Ok(RunRecords { journal, manifest, manifest_path })
}

/// A spec in review stays there while it is checked again. Any other moves to active.
pub(super) fn trace_admission(
    locked_spec: &mut LockedSpec<'_>,
    approved: &ApprovedTransition<'_>,
    dispatch: &Request,
    records: &RunRecords,
) -> Result<()> {
    let state = locked_spec.entry.state;
    let intent = locked_spec.entry.spec.intent();
    let rules = AcceptanceRules::in_checkout(&locked_spec.factory().project)?.digest();
    let add_details = |event: &mut Event| {
        event.manifest = Some(records.manifest_path.clone());
        event.run_id = Some(records.journal.run_id.clone());
        if state == State::Inbox {
            event.intent = Some(intent);
            let commit = Some(records.journal.record.candidate.base.clone());
            event.base = Some(Base { commit, rules: Some(rules), ..Base::default() });
        }
    };
    if state == State::Review {
        let mut event = locked_spec.event(EventKind::Signal, Signal::Recheck);
        add_details(&mut event);
        return locked_spec.record(event);
    }
    locked_spec.pass(approved, dispatch, add_details)?;
    Ok(())
}
