//! `show` prints one spec.

use super::console::{BOLD, DIM, Page, WARN};
use super::flags::SpecName;
use super::{Context, judgement, outcome};
use crate::base::error::{Exit, Result};
use crate::config::project::Project;
use crate::factory::Detail;
use crate::run;
use crate::run::status::advice;
use crate::store::queue::{Queue, State};

/// Show one spec: its criteria, checks, decisions and what it waits for
#[derive(clap::Args)]
#[command(after_help = "Example:\n  loop-factory show add-login")]
pub struct Args {
    #[command(flatten)]
    spec: SpecName,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let queue = Queue::load(&context.project()?);
    let entry = queue.resolve(&args.spec.name, &context.cwd)?;
    let detail = Detail::of(entry.require_valid()?, &queue)?;
    context.console.result(&detail, |page| describe(page, &queue.project, &detail, entry.is_dropped()));
    context.console.findings(&detail.findings);
    context.console.next(run::next_step(&queue.project, &detail.summary));
    Ok(Exit::Done)
}

fn describe(page: &mut Page, project: &Project, detail: &Detail<'_>, is_dropped: bool) {
    let summary = &detail.summary;
    page.labelled(BOLD, &format!("{}:", summary.id), summary.title);
    let place = if is_dropped { "dropped" } else { summary.state.name() };
    page.line(format!("{place}, {} risk, agent {}, {}", summary.risk, summary.agent, summary.path));
    if detail.intent_changed {
        page.labelled(WARN, "warning:", "its intent changed since dispatch");
    }
    if let Some(run) = &summary.run {
        let (outcome, reason) = advice::ending(project, summary).unzip();
        let (style, outcome) = outcome::styled(outcome);
        let reason = reason.as_deref().unwrap_or("it is running");
        page.line("").labelled(style, &outcome, format!("on {}: {reason}", run.candidate.branch));
        judgement::reading_list(page, &run.candidate.judged(&run.reason));
        page.list("Stacked on", &run.candidate.stacked_on).list("Edited by hand", &run.candidate.edited_by);
    } else if summary.state != State::Inbox {
        judgement::describe(page, detail.judgement.as_ref());
    }
    let judged = summary.run.as_ref().map(|run| run.candidate.judged(&run.reason)).or(detail.judgement.clone());
    let judged_criteria = judged.as_ref().map_or(&[][..], |judged| &judged.measures.criteria);
    let is_as_judged = judged_criteria.iter().map(|criterion| &criterion.text).eq(detail.criteria);
    let has_evidence = is_as_judged && judgement::are_linked(judged_criteria);
    if has_evidence {
        judgement::criteria(page, judged_criteria, true);
    } else if let Some(judged) = &judged {
        judgement::witnesses(page, &judged.witnesses);
    }
    if let Some(counts) = judged.as_ref().and_then(|judged| judged.measures.probes.in_words()) {
        page.line("").styled_line(DIM, format!("Probes: {counts}. `{}` has the rest.", summary.id.command("diff")));
    }
    let tick_box = if detail.manual { "[ ] " } else { "" };
    let criteria = (1..).zip(detail.criteria).map(|(number, criterion)| format!("{number}. {tick_box}{criterion}"));
    let mut checks: Vec<&str> = detail.verification.iter().map(|check| check.run.as_str()).collect();
    if detail.manual {
        checks.push("manual: a person judges it");
    }
    page.list("Not ready", summary.blockers.iter().map(|blocker| &blocker.message))
        .list("Waived", summary.waivers.iter().map(|waiver| format!("{}: {}", waiver.guard, waiver.reason)))
        .list("Criteria", criteria.filter(|_| !has_evidence))
        .list("Checks", checks)
        .list("Decisions", &detail.decisions)
        .list("Attachments", detail.attachments.iter().map(|path| path.as_str()))
        .list("Depends on", detail.depends_on)
        .list("Supersedes", detail.supersedes)
        .list("Rejections", &detail.rejections)
        .list("Last receipts", detail.receipts.iter().map(|receipt| receipt.report(0).trim_start().to_owned()));
}
