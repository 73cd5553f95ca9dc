//! Merges a candidate with HEAD, away from the user's checkout, and checks the result.

use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::ids::{CommitId, TreeId};
use crate::base::text;
use crate::factory::lifecycle::{Act, Checks};
use crate::factory::{Factory, Landing, Request};
use crate::host::clock;
use crate::host::git::Author;
use crate::proof::{Receipt, Subject, Verdict};
use crate::remote::outside_gate::GateOutcome;
use crate::run::checkouts::Role;
use crate::run::planning::plan::Plan;
use crate::run::planning::stack;
use crate::run::planning::steps::StepAction;
use crate::run::status::losses::{self, Loss};
use crate::run::status::workspaces;
use crate::run::steps::context::RunContext;
use crate::run::steps::{checks, gates, message_check};
use crate::store::queue::Queue;
use crate::store::record::{Acceptance, Candidate, Waiver, Work};

/// Merges the candidate with HEAD, and checks that unless it has been. A conflict returns the spec to active.
pub fn prepare_landing(context: &RunContext<'_>, factory: &Factory, plan: &Plan, request: &Request) -> Result<Landing> {
    let repository = &context.environment.repository;
    let id = plan.id();
    let locked_queue = factory.locked_queue()?;
    let mut locked_spec = locked_queue.locked_spec(id.as_str())?;
    let Work::Candidate(work) = locked_spec.work().clone() else {
        return Err(
            Error::refused(Code::NoCandidate, format!("the candidate of {id} is gone")).hint("run the command again")
        );
    };
    let candidate = work.candidate();
    locked_spec.decide(Act::Archive, request, Checks::NotYetRun)?;
    if let Some(obstacle) = obstacle(context, candidate, &locked_queue.queue)? {
        return locked_spec.refuse(Act::Archive, obstacle);
    }
    let head = stack::require_head(repository)?;
    let mut waivers = locked_spec.trace.waivers();
    let merged = repository.merge(&candidate.base, &work.tip, &head)?;
    if let Some(path) = merged.conflicts.first() {
        let why = format!("it conflicts with the current branch in {path}");
        let conflict = Error::refused(Code::Conflict, &why).hint(format!("run `{}`", id.command("run --rebase")));
        let refusal = locked_spec.refuse(Act::Archive, conflict);
        locked_spec.send_back(&Request { reason: Some(why), ..Request::default() }, None)?;
        return refusal;
    }
    drop(locked_queue);

    let tree = factory.project.code_tree(repository, &merged.tree)?;
    let mut checks = plan.suite.checks();
    checks.extend(plan.suite.lint_checks(&head, &work.tip));
    checks.extend_from_slice(&plan.rules.held_out.checks);
    let last = &work.run;
    let is_trusted = last.is_current_and_green() && candidate.checked_afresh && last.is_trusted(&plan.intent);
    let subject = Subject::of(plan.spec(), &tree);
    let receipts =
        if is_trusted && Verdict::of(&last.manifest.receipts, &checks, &subject, context.key) == Verdict::Green {
            last.manifest.receipts.clone()
        } else {
            check_merge(context, plan, &merged.tree, &head)?
        };
    let landing = Landing { head, merged: merged.tree, tree, checks, receipts, work: *work };
    // The user's own commit runs the real hook.
    if !request.leaves_commit {
        let reason = request.reason.clone().unwrap_or_default();
        waivers.extend(request.waive.clone().map(|guard| Waiver { guard, reason, at: clock::now() }));
        let draft = Acceptance { run: Some(landing.accepted_run()), waivers, ..Acceptance::new(id) };
        message_check::require_taken(context, plan, &landing.head, &draft, request.message.as_deref())?;
    }
    Ok(landing)
}

/// What stands in the way of landing a candidate, beyond the lifecycle's guards.
fn obstacle(context: &RunContext<'_>, candidate: &Candidate, queue: &Queue) -> Result<Option<Error>> {
    let repository = &context.environment.repository;
    let id = &context.id;
    let error = if candidate.has_only_tests() {
        Error::refused(Code::NeedsHuman, "it has only its tests so far").hint(format!(
            "run `{}`, then `{}`",
            id.command("approve"),
            id.command("run")
        ))
    } else if let Some(lower) = candidate.stacked_on.iter().find_map(|name| queue.open_entry(name)) {
        Error::refused(Code::DependenciesMet, format!("it is stacked on {}, which is not accepted yet", lower.spec.id))
            .hint(format!("run `{}`", id.command("archive --accepted --through")))
    } else if let Some(operation) = repository.unfinished_operation() {
        Error::refused(Code::LocalEdits, format!("a {operation} is under way in your checkout"))
            .hint(format!("finish or abort the {operation}"))
    } else if repository.is_checked_out(&candidate.branch)? {
        Error::refused(Code::CheckedOut, "its own branch is checked out")
            .hint("switch to the branch that should get it")
    } else {
        return obstacle_in_try(context);
    };
    Ok(Some(error))
}

/// Work in `try` that is meant for the candidate, or may be. What is not, such as a stash, is kept and stops nothing.
pub fn obstacle_in_try(context: &RunContext<'_>) -> Result<Option<Error>> {
    let id = &context.id;
    let workspace = workspaces::for_trial(&context.environment.project, id)?;
    let as_obstacle = |loss: &Loss| match loss {
        Loss::OpenInTry => Some(
            Error::refused(Code::InUse, "a command or a shell that `try` started is still running")
                .hint("end it, then run this command again"),
        ),
        Loss::Edits { .. } => Some(
            Error::refused(Code::HandEdits, "it has edits, made in `try`, that are not part of it yet")
                .hint(format!("take them in with `{}`, or undo them", id.command("verify"))),
        ),
        Loss::Unknown { .. } => Some(
            Error::refused(Code::HandEdits, format!("it would go without {loss}"))
                .hint(format!("take what you need from {}, and delete that folder", workspace.display())),
        ),
        Loss::LiveRun
        | Loss::Copies
        | Loss::Occupied { .. }
        | Loss::LeftOut { .. }
        | Loss::Commits(_)
        | Loss::CheckedOut(_) => None,
    };
    Ok(losses::in_workspace(context.environment, &workspace).iter().find_map(as_obstacle))
}

fn check_merge(context: &RunContext<'_>, plan: &Plan, tree: &TreeId, head: &CommitId) -> Result<Vec<Receipt>> {
    context.progress.phase("checking the merge");
    let commit = context.environment.repository.commit(tree, &[head], "The merge to be checked", Author::Factory)?;
    let mut receipts = checks::run(context, plan, Role::Candidate, &commit, &plan.suite.checks())?;
    receipts.extend(checks::run_lint(context, plan, head, &commit)?);
    if receipts.iter().all(Receipt::passed) {
        receipts.extend(checks::run_held_out(context, plan, &commit)?);
    }
    if receipts.iter().all(Receipt::passed) {
        require_gates(context, plan, head, &commit)?;
    }
    Ok(receipts)
}

/// Asks each required gate again, since a merge is another tree than the one that it saw.
fn require_gates(context: &RunContext<'_>, plan: &Plan, head: &CommitId, merge: &CommitId) -> Result<()> {
    for step in &plan.steps {
        let StepAction::Gate(gate) = &step.action else { continue };
        if !gate.required {
            continue;
        }
        let answer = gates::ask(context, gate, &plan.intent, head, merge)?;
        if answer.verdict != GateOutcome::Pass {
            let why = format!("the gate {} refuses it: {}", gate.id, text::one_line(&answer.message));
            return Err(
                Error::refused(Code::GateFailed, why).hint(format!("run `{}`", plan.id().command("run --rebase")))
            );
        }
    }
    Ok(())
}
