//! Backprop: brings docs and the notes of specs in line with what was built.

mod sift;

use schemars::JsonSchema;
use serde::Serialize;
pub use sift::Sifted;

use crate::agent::Agent;
use crate::base::error::Result;
use crate::base::ids::TreeIsh;
use crate::base::paths::ProjectPath;
use crate::config::project;
use crate::config::project::Project;
use crate::engine::EventKind;
use crate::factory::prompt::{Built, Diff};
use crate::factory::{Factory, prompt};
use crate::features::drift;
use crate::features::drift::Drifted;
use crate::host::fs;
use crate::run;
use crate::run::{AgentJob, Observer, RunOptions};
use crate::spec::SpecId;
use crate::store::queue::{Entry, Queue, State};
use crate::store::record::{Acceptance, Trace};

/// In one prompt.
const MOST_SPECS: usize = 10;
const SIGNAL: &str = "backprop";

#[derive(Debug, Serialize, JsonSchema)]
pub struct Backprop {
    pub prompt_path: ProjectPath,
    pub specs: Vec<SpecId>,
    /// Drifted specs that did not fit into this prompt.
    pub remaining: usize,
    /// With `--execute`, if there was work.
    #[serde(flatten)]
    pub executed: Option<Sifted>,
}

pub struct Job<'a> {
    pub name: Option<&'a str>,
    pub options: &'a RunOptions,
    pub execute: bool,
}

pub fn backprop(factory: &Factory, job: &Job<'_>, observe: Observer<'_>) -> Result<Backprop> {
    let (project, queue) = (&factory.project, Queue::load(&factory.project));
    let named = job.name.map(|name| queue.resolve(name, &factory.cwd)).transpose()?;
    let asked_for = job.options.agent.as_ref().map(|agent| agent.resolve(&factory.settings)).transpose()?;
    let Agent { name: agent, .. } = factory.agent_for(named.as_ref().map(|entry| &entry.spec), asked_for.as_ref())?;
    let mut drifted = if project.repository().is_ok() { drift::drift(&queue, None, false)?.specs } else { Vec::new() };
    drifted.retain(|drifted| match &named {
        Some(entry) => entry.path.as_str() == drifted.path,
        None => drifted.entry.spec.first_error().is_none() && !is_seen_to(project, drifted),
    });
    let remaining = drifted.split_off(drifted.len().min(MOST_SPECS)).len();
    let (entries, diff, prompt_path) = match &named {
        Some(entry) => (
            vec![entry.require_valid()?],
            factory.diff_of(entry, &Trace::read(project, &entry.spec.id)?)?,
            project::prompt_path(&entry.spec.id, SIGNAL, &agent),
        ),
        None => {
            let entries = if drifted.is_empty() && !job.execute {
                recent(&queue)
            } else {
                drifted.iter().map(|drifted| drifted.entry).collect()
            };
            let diff = if job.execute { None } else { uncommitted(project)? };
            (entries, diff, ProjectPath::new(format!("{}/{SIGNAL}.{agent}.md", project::PROMPTS)))
        }
    };
    let built: Vec<Built> = entries.iter().map(|entry| built(project, entry, &drifted)).collect::<Result<_>>()?;
    let prompt = prompt::backprop(project, &built, diff.as_ref(), job.execute)?;
    fs::write(&project.path(&prompt_path), &prompt)?;
    let mut result = Backprop {
        prompt_path,
        specs: entries.iter().map(|entry| entry.spec.id.clone()).collect(),
        remaining,
        executed: None,
    };
    if job.execute && !entries.is_empty() {
        let agent_job = AgentJob { name: SIGNAL, prompt: &prompt, options: job.options, claim: &|| Ok(true) };
        let paths: Vec<&str> = entries.iter().map(|entry| entry.path.as_str()).collect();
        let draft = run::draft_changes(factory, &agent_job, &paths, observe)?;
        result.executed = Some(sift::sift(factory, &draft)?);
        mark_seen_to(factory, &drifted)?;
    }
    Ok(result)
}

/// Whether an agent has been over it since its files last changed.
fn is_seen_to(project: &Project, drifted: &Drifted<'_>) -> bool {
    let events = Trace::read(project, drifted.id).map(|trace| trace.events).unwrap_or_default();
    events.iter().any(|event| event.signal == SIGNAL && event.evidence.get("drift") == Some(&drifted.fingerprint()))
}

/// The drift is read again, since the docs that have just changed may be among a spec's files.
fn mark_seen_to(factory: &Factory, covered: &[Drifted<'_>]) -> Result<()> {
    let locked_queue = factory.locked_queue()?;
    for drifted in drift::drift(&locked_queue.queue, None, false)?
        .specs
        .iter()
        .filter(|now| covered.iter().any(|then| then.id == now.id))
    {
        let mut case = locked_queue.spec_of(drifted.entry.clone())?;
        let mut event = case.event(EventKind::Signal, SIGNAL);
        event.evidence.insert("drift".into(), drifted.fingerprint());
        case.record(event)?;
    }
    Ok(())
}

fn uncommitted(project: &Project) -> Result<Option<Diff>> {
    let Ok(repository) = project.repository() else { return Ok(None) };
    let Some(head) = repository.tree_named("HEAD") else { return Ok(None) };
    Diff::between(project, &repository, head.to_revision(), project.snapshot(&repository)?.to_revision()).map(Some)
}

/// Those under way, and the latest accepted.
fn recent(queue: &Queue) -> Vec<&Entry> {
    let sound = |entry: &&Entry| entry.spec.first_error().is_none();
    let mut archived: Vec<&Entry> = queue.archived().iter().filter(sound).collect();
    archived.sort_by_cached_key(|entry| acceptance(&queue.project, entry).map(|record| record.archived_at));
    let under_way = queue.open().iter().filter(sound).filter(|entry| entry.state.is_under_way());
    under_way.chain(archived.into_iter().rev().take(MOST_SPECS)).collect()
}

fn acceptance(project: &Project, entry: &Entry) -> Option<Acceptance> {
    Acceptance::read(project, &entry.spec.id).ok().flatten().filter(|_| entry.state == State::Archive)
}

fn built(project: &Project, entry: &Entry, drifted: &[Drifted<'_>]) -> Result<Built> {
    let changes = acceptance(project, entry).map(|record| record.changes).unwrap_or_default();
    Ok(Built {
        id: entry.spec.id.clone(),
        path: entry.path.clone(),
        state: entry.state,
        text: entry.text(project)?.with_lf(),
        files: changes.into_iter().map(|change| change.path).collect(),
        drift: drifted
            .iter()
            .find(|drifted| drifted.path == entry.path.as_str())
            .and_then(|drifted| serde_json::to_value(drifted).ok()),
    })
}
