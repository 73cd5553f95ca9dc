//! Publishes the commit that an acceptance would make, so that merging its branch is the acceptance.

use serde_json::json;

use super::merge;
use crate::base::error::Result;
use crate::factory::{Factory, Request, Shown, prompt};
use crate::host::fs;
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
    context.progress.phase("publishing");
    let reason = Some("by the merge of its branch".into());
    let request = Request { reason, on_merge: true, shown: Some(shown), ..Request::default() };
    let landing = merge::prepare_landing(context, factory, plan, &request);
    fs::remove(&context.workspace)?;
    let landing = landing?;
    publisher.require_pushed(&landing.head)?;

    let locked_queue = factory.locked_queue()?;
    let guard = context.lease.guard()?;
    let locked_spec = locked_queue.locked_spec(plan.id().as_str())?;
    let (commit, acceptance, files) =
        locked_spec.commit_for_publishing(&context.environment.repository, &landing, &request)?;
    drop(guard);
    drop(locked_queue);

    let effort = Effort::of(project, &Trace::read(project, plan.id())?);
    let run = json!({"report": report, "record": landing.work.run.record, "effort": effort});
    let body = prompt::pull_request(project, &plan.entry, &plan.text, &acceptance, &run)?;
    publisher.publish_spec(plan.spec(), &commit, files, &context.environment.mask.apply(&body), context.claim)
}
