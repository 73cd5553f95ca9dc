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
use crate::features::drift::{Drifted, Question};
use crate::run;
use crate::run::{AgentJob, Observer, RunOptions};
use crate::spec::SpecId;
use crate::store::queue::{Entry, Queue, State};
use crate::store::record::{Acceptance, Signal, Trace};

/// How many specs go into one prompt.
const MOST_SPECS: usize = 10;
/// The name of its agent job, and of its prompts.
const NAME: &str = "backprop";

#[derive(Debug, Serialize, JsonSchema)]
pub struct Backprop {
    pub prompt_path: ProjectPath,
    pub specs: Vec<SpecId>,
    /// Drifted specs that did not fit into this prompt.
    pub remaining: usize,
    /// What came of `--execute`, if there was work.
    #[serde(flatten)]
    pub executed: Option<Sifted>,
}

/// What `backprop` is asked to do.
pub struct Job<'a> {
    pub name: Option<&'a str>,
    pub options: &'a RunOptions,
    pub execute: bool,
}

/// What one prompt is about, and where it is written.
struct Selection<'q> {
    entries: Vec<&'q Entry>,
    diff: Option<Diff>,
    prompt_path: ProjectPath,
}

/// Writes the prompt, and with `execute` runs an agent on it and takes what may be taken of its changes.
pub fn backprop(factory: &Factory, job: &Job<'_>, observe: Observer<'_>) -> Result<Backprop> {
    let project = &factory.project;
    let queue = Queue::load(project);
    let named = match job.name {
        Some(name) => Some(queue.resolve(name, &factory.cwd)?),
        None => None,
    };
    let asked_for = match &job.options.agent {
        Some(agent) => Some(agent.resolve(&factory.settings)?),
        None => None,
    };
    let Agent { name: agent, .. } = factory.agent_for(named.as_ref().map(|entry| &entry.spec), asked_for.as_ref())?;
    let mut drifted = drift_to_cover(&queue, named.as_ref())?;
    let remaining = drifted.len().saturating_sub(MOST_SPECS);
    drifted.truncate(MOST_SPECS);
    let Selection { entries, diff, prompt_path } = match &named {
        Some(entry) => select_named(factory, entry, &agent)?,
        None => select_drifted(&queue, &drifted, job, &agent)?,
    };
    let built: Vec<Built> = entries.iter().map(|entry| built(project, entry, &drifted)).collect::<Result<_>>()?;
    let prompt = prompt::backprop(project, &built, diff.as_ref(), job.execute)?;
    project.write_prompt(&prompt_path, &prompt)?;
    let mut result = Backprop {
        prompt_path,
        specs: entries.iter().map(|entry| entry.spec.id.clone()).collect(),
        remaining,
        executed: None,
    };
    if job.execute && !entries.is_empty() {
        let agent_job = AgentJob { name: NAME, prompt: &prompt, options: job.options, may_start: &|| Ok(true) };
        let paths: Vec<&str> = entries.iter().map(|entry| entry.path.as_str()).collect();
        let draft = run::draft_changes(factory, &agent_job, &paths, observe)?;
        result.executed = Some(sift::sift(factory, &draft)?);
        mark_covered(factory, &drifted)?;
    }
    Ok(result)
}

/// The drift of the named spec, or else of every readable one that no agent has been over since it changed.
fn drift_to_cover<'q>(queue: &'q Queue, named: Option<&Entry>) -> Result<Vec<Drifted<'q>>> {
    if queue.project.repository().is_err() {
        return Ok(Vec::new());
    }
    let mut drifted = drift::drift(queue, &Question::default())?.specs;
    drifted.retain(|drifted| match named {
        Some(entry) => entry.path.as_str() == drifted.path,
        None => drifted.entry.spec.first_error().is_none() && !is_covered(&queue.project, drifted),
    });
    Ok(drifted)
}

fn select_named<'q>(factory: &Factory, entry: &'q Entry, agent: &str) -> Result<Selection<'q>> {
    Ok(Selection {
        entries: vec![entry.require_valid()?],
        diff: factory.diff_of(entry, &Trace::read(&factory.project, &entry.spec.id)?)?,
        prompt_path: project::prompt_path(&entry.spec.id, NAME, agent),
    })
}

/// Selects the drifted specs. If there are none, a prompt for a person's own agent is about the recent ones.
fn select_drifted<'q>(queue: &'q Queue, drifted: &[Drifted<'q>], job: &Job<'_>, agent: &str) -> Result<Selection<'q>> {
    let entries = if drifted.is_empty() && !job.execute {
        recent(queue)
    } else {
        drifted.iter().map(|drifted| drifted.entry).collect()
    };
    let diff = if job.execute { None } else { uncommitted(&queue.project)? };
    Ok(Selection { entries, diff, prompt_path: ProjectPath::new(format!("{}/{NAME}.{agent}.md", project::PROMPTS)) })
}

/// Whether an agent has been over a spec since its files last changed. An unreadable trace shows no such thing.
fn is_covered(project: &Project, drifted: &Drifted<'_>) -> bool {
    let Ok(trace) = Trace::read(project, drifted.id) else { return false };
    trace
        .events
        .iter()
        .any(|event| event.signal == Signal::Backprop && event.evidence.get("drift") == Some(&drifted.fingerprint()))
}

/// Notes in each spec's trace that an agent has been over it.
///
/// The drift is read again, since the docs that have just changed may be among a spec's files.
fn mark_covered(factory: &Factory, covered: &[Drifted<'_>]) -> Result<()> {
    let locked_queue = factory.locked_queue()?;
    let queue = &locked_queue.queue;
    let is_listed = |earlier: &Drifted<'_>| queue.archived().iter().any(|entry| entry.spec.id == *earlier.id);
    if !covered.iter().all(is_listed)
        && let Some(unlisted_folder) = queue.unreadable().find(|finding| finding.is_error())
    {
        return Err(unlisted_folder.clone().into());
    }
    for drifted in drift::drift(queue, &Question::default())?.specs {
        if !covered.iter().any(|earlier| earlier.id == drifted.id) {
            continue;
        }
        let mut locked_spec = locked_queue.spec_of(drifted.entry.clone())?;
        let mut event = locked_spec.event(EventKind::Signal, Signal::Backprop);
        event.evidence.insert("drift".into(), drifted.fingerprint());
        locked_spec.record(event)?;
    }
    Ok(())
}

fn uncommitted(project: &Project) -> Result<Option<Diff>> {
    let Ok(repository) = project.repository() else { return Ok(None) };
    let Some(head) = repository.tree_named("HEAD") else { return Ok(None) };
    Diff::between(project, &repository, head.to_revision(), project.snapshot(&repository)?.to_revision()).map(Some)
}

/// The specs that are under way, and the latest accepted.
fn recent(queue: &Queue) -> Vec<&Entry> {
    let sound = |entry: &&Entry| entry.spec.first_error().is_none();
    let mut archived: Vec<&Entry> = queue.archived().iter().filter(sound).collect();
    archived.sort_by_cached_key(|entry| acceptance(&queue.project, entry).map(|record| record.archived_at));
    let under_way = queue.open().iter().filter(sound).filter(|entry| entry.state.is_under_way());
    under_way.chain(archived.into_iter().rev().take(MOST_SPECS)).collect()
}

/// An archived spec's record. A spec whose record cannot be read is still described, without it.
fn acceptance(project: &Project, entry: &Entry) -> Option<Acceptance> {
    if entry.state != State::Archive {
        return None;
    }
    Acceptance::read(project, &entry.spec.id).ok().flatten()
}

/// What the prompt says of one spec.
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
