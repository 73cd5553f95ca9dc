//! What a candidate stands on: HEAD, and the green candidates of the specs that it depends on.

use std::collections::HashSet;

use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::ids::CommitId;
use crate::config::project::Project;
use crate::host::git::{Author, Repository};
use crate::spec::{Spec, SpecId};
use crate::store::queue::{Entry, Queue, State};
use crate::store::record::{Acceptance, Candidate, Event, LastRun, Trace};

/// The commit that a candidate should start from.
pub struct StackBase {
    pub commit: CommitId,
    /// The specs whose candidates are part of it, lowest first.
    pub on: Vec<String>,
}

/// HEAD, which every run starts from.
pub fn require_head(repository: &Repository) -> Result<CommitId> {
    repository.head().ok_or_else(|| {
        Error::refused(Code::NoCommit, "a run starts from a commit, and there is none yet")
            .hint("commit your project first")
    })
}

/// The unarchived specs that one depends on, however indirectly, each after those that it depends on.
pub fn below<'q>(spec: &Spec, queue: &'q Queue) -> Vec<&'q Entry> {
    let mut wanted: HashSet<&str> = open_dependencies(spec, queue).map(|entry| entry.path.as_str()).collect();
    if wanted.is_empty() {
        return Vec::new();
    }
    let in_order: Vec<&Entry> = queue.in_dispatch_order().collect();
    let mut found = Vec::new();
    for entry in in_order.into_iter().rev() {
        if wanted.contains(entry.path.as_str()) {
            wanted.extend(open_dependencies(&entry.spec, queue).map(|lower| lower.path.as_str()));
            found.push(entry);
        }
    }
    found.reverse();
    found
}

/// The unarchived specs that one names in `depends_on`.
pub fn open_dependencies<'q>(spec: &Spec, queue: &'q Queue) -> impl Iterator<Item = &'q Entry> {
    spec.depends_on.iter().filter_map(|name| queue.open_entry(name))
}

impl StackBase {
    /// Without `stacks` it is HEAD alone.
    pub fn of(spec: &Spec, queue: &Queue, repository: &Repository, stacks: bool) -> Result<Self> {
        let mut base = Self { commit: require_head(repository)?, on: Vec::new() };
        require_committed_reopening(&spec.id, &queue.project, repository, &base.commit)?;
        if stacks {
            for lower in below(spec, queue) {
                let candidate = green_candidate(lower, &queue.project, repository)?;
                base.add(&lower.spec.id, candidate, &queue.project, repository)?;
            }
        }
        Ok(base)
    }

    fn add(&mut self, id: &SpecId, candidate: Candidate, project: &Project, repository: &Repository) -> Result<()> {
        if same_code(project, repository, &candidate.base, &self.commit)? {
            self.commit = candidate.commit;
        } else {
            let merged = repository.merge(&candidate.base, &candidate.commit, &self.commit)?;
            if let Some(path) = merged.conflicts.first() {
                let others = if self.on.is_empty() { "the current branch".into() } else { self.on.join(" or ") };
                let rebase = id.command("run --rebase --stack");
                return Err(Error::refused(Code::NeedsHuman, format!("{id} conflicts with {others} in {path}"))
                    .hint(format!("make one depend on the other if they are siblings, then run `{rebase}`")));
            }
            let parents = [&self.commit, &candidate.commit];
            self.commit = repository.commit(&merged.tree, &parents, &format!("Stack on {id}"), Author::Factory)?;
        }
        self.on.push(id.to_string());
        Ok(())
    }
}

/// Fails while HEAD still holds the work whose acceptance was undone, since a run would start from that.
fn require_committed_reopening(id: &SpecId, project: &Project, repository: &Repository, head: &CommitId) -> Result<()> {
    let record = repository.prefix_of(&project.root).join(&Acceptance::path(id));
    if !repository.has_path(head, &record)
        || !Trace::read(project, id)?.last_move().is_some_and(Event::undoes_an_acceptance)
    {
        return Ok(());
    }
    Err(Error::refused(Code::LocalEdits, "its acceptance was undone, and that is not committed yet")
        .hint(format!("run `git commit`, then `{}`", id.command("run"))))
}

fn green_candidate(entry: &Entry, project: &Project, repository: &Repository) -> Result<Candidate> {
    let id = &entry.spec.id;
    let is_in_review = entry.state == State::Review;
    match LastRun::of(project, repository, &Trace::read(project, id)?) {
        Some(last) if is_in_review && last.is_current_and_green() => Ok(last.record.candidate),
        _ => {
            let next = id.command(if is_in_review { "verify" } else { "run --stack" });
            Err(Error::refused(Code::DependenciesMet, format!("it waits for {id}, which has no green candidate"))
                .hint(format!("run `{next}`")))
        }
    }
}

/// Whether two commits differ only in specs and records.
pub fn same_code(project: &Project, repository: &Repository, one: &CommitId, other: &CommitId) -> Result<bool> {
    Ok(one == other || repository.changes(one, other, &project.bookkeeping(repository))?.is_empty())
}

/// How many pieces of work wait for a person, where a stack is one.
pub fn stacks_among<'q>(waiting: &[&'q Entry], queue: &'q Queue) -> usize {
    let mut stacks: Vec<HashSet<&str>> = Vec::new();
    for entry in waiting {
        let mut stack: HashSet<&str> = below(&entry.spec, queue).iter().map(|lower| lower.path.as_str()).collect();
        stack.insert(&entry.path);
        let joined: Vec<_> = stacks.extract_if(.., |other| !other.is_disjoint(&stack)).collect();
        stack.extend(joined.into_iter().flatten());
        stacks.push(stack);
    }
    stacks.len()
}
