//! Publishes the commit that an acceptance would make, so that merging its branch is the acceptance.

use serde_json::json;

use super::merge;
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::factory::lifecycle::Act;
use crate::factory::{Factory, Request, Shown, prompt};
use crate::host::{fs, mask};
use crate::proof::rules::FlagKind;
use crate::run::planning::plan::Plan;
use crate::run::publishing::Publisher;
use crate::run::status::report::RunReport;
use crate::run::steps::context::RunContext;
use crate::store::record::{Effort, Publication, Trace};

pub fn publish(
    publisher: &Publisher<'_>,
    factory: &Factory,
    context: &RunContext<'_>,
    plan: &Plan,
    shown: Shown,
    report: &RunReport,
) -> Result<Publication> {
    let project = &factory.project;
    require_no_secret(report)?;
    context.progress.phase("publishing");
    let reason = Some("by the merge of its branch".into());
    let request = Request { reason, on_merge: true, shown: Some(shown), ..Request::default() };
    let landing = merge::prepare_landing(context, factory, plan, &request);
    fs::remove(&context.workspace)?;
    let landing = landing?;
    publisher.require_pushed(&landing.head)?;
    let draft = publisher.draft(plan.spec())?;

    // The push goes on record under the lock that decided on it, so no rejection can succeed in between.
    let locked_queue = factory.locked_queue()?;
    let guard = context.lease.guard()?;
    let mut locked_spec = locked_queue.locked_spec(plan.id().as_str())?;
    if let Some(obstacle) = merge::obstacle_in_try(context)? {
        return locked_spec.refuse(Act::Archive, obstacle);
    }
    let (commit, acceptance, files) =
        locked_spec.commit_for_publishing(&context.environment.repository, &landing, &request)?;
    let effort = Effort::of(project, &Trace::read(project, plan.id())?);
    let run = json!({"report": report, "record": landing.work.run.record, "effort": effort});
    let body = prompt::pull_request(project, &plan.entry, &plan.text, &acceptance, &run)?;
    let begun = publisher.begin(draft, commit, files, &mask::stored(&body))?;
    drop(guard);
    drop(locked_queue);

    publisher.send(plan.id(), begun, context.claim)
}

/// Other flags are for the pull request's reviewer. A secret is out as soon as it is pushed.
fn require_no_secret(report: &RunReport) -> Result<()> {
    let Some(flag) = report.flag_details.iter().find(|flag| flag.kind == FlagKind::Secret) else { return Ok(()) };
    let (reject, accept) = (report.id.command("reject --reason TEXT"), report.id.command("archive --accepted"));
    Err(Error::refused(Code::MayAccept, format!("it was not pushed: {}", flag.message))
        .hint(format!("run `{reject}`; or, if that is no secret, `{accept}` and push it yourself")))
}
