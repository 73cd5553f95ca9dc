//! Backprop: a prompt to bring specs and docs in line with what was built.

use serde::Serialize;

use super::Factory;
use crate::agent::Agent;
use crate::error::Result;
use crate::host::fs;
use crate::project::{self, Project};
use crate::prompt::{self, Built, Diff};
use crate::queue::{Entry, Queue, State};
use crate::record::{Acceptance, Trace};
use crate::spec::SpecId;

const RECENT_ACCEPTANCES: usize = 10;

#[derive(Debug, Serialize)]
pub struct Backprop {
    pub prompt_path: String,
    pub specs: Vec<SpecId>,
}

impl Factory {
    /// With no name, it covers the specs under way and the latest accepted ones.
    pub fn backprop(&self, name: Option<&str>, agent: Option<&Agent>) -> Result<Backprop> {
        let queue = Queue::load(&self.project);
        let named = name.map(|name| queue.resolve(name, &self.cwd)).transpose()?;
        let agent = self.agent_for(named.as_ref().map(|entry| &entry.spec), agent)?;
        let (entries, diff, prompt_path) = match &named {
            Some(entry) => {
                let id = &entry.require_valid()?.spec.id;
                (vec![entry], self.diff_of(entry)?, project::prompt_path(id, "backprop", &agent.name))
            }
            None => (recent(&queue), self.uncommitted()?, format!("{}/backprop.{}.md", project::PROMPTS, agent.name)),
        };
        let built: Vec<Built> = entries.iter().map(|entry| built(&self.project, entry)).collect::<Result<_>>()?;
        fs::write(&self.project.path(&prompt_path), prompt::backprop(&self.project, &built, diff.as_ref())?)?;
        Ok(Backprop { prompt_path, specs: entries.iter().map(|entry| entry.spec.id.clone()).collect() })
    }

    fn diff_of(&self, entry: &Entry) -> Result<Option<Diff>> {
        let trace = Trace::read(&self.project, &entry.spec.id)?;
        if entry.state != State::Archive {
            return self.diff_since_dispatch(&trace);
        }
        let Ok(repository) = self.project.repository() else { return Ok(None) };
        let accepted =
            Acceptance::read(&self.project, &entry.spec.id)?.and_then(|record| repository.tree_of(&record.tree?));
        let trees = trace.base().and_then(|base| base.tree_in(&repository)).zip(accepted);
        trees.map(|(from, to)| Diff::between(&self.project, &repository, from, to)).transpose()
    }

    fn uncommitted(&self) -> Result<Option<Diff>> {
        let Ok(repository) = self.project.repository() else { return Ok(None) };
        let Some(head) = repository.tree_of("HEAD") else { return Ok(None) };
        Diff::between(&self.project, &repository, head, self.project.snapshot(&repository)?).map(Some)
    }
}

fn recent(queue: &Queue) -> Vec<&Entry> {
    let sound = |entry: &&Entry| entry.spec.first_error().is_none();
    let mut archived: Vec<&Entry> = queue.archived().iter().filter(sound).collect();
    archived.sort_by_cached_key(|entry| acceptance(&queue.project, entry).map(|record| record.archived_at));
    let under_way = queue.open().iter().filter(sound).filter(|entry| entry.state.is_under_way());
    under_way.chain(archived.into_iter().rev().take(RECENT_ACCEPTANCES)).collect()
}

fn acceptance(project: &Project, entry: &Entry) -> Option<Acceptance> {
    Acceptance::read(project, &entry.spec.id).ok().flatten()
}

fn built(project: &Project, entry: &Entry) -> Result<Built> {
    let changes = acceptance(project, entry).map(|record| record.changes).unwrap_or_default();
    Ok(Built {
        id: entry.spec.id.clone(),
        path: entry.path.clone(),
        state: entry.state,
        text: entry.text(project)?.with_lf(),
        files: changes.into_iter().map(|change| change.path).collect(),
    })
}
