//! What a candidate stands on: HEAD, and the green candidates of the specs that it depends on.

use std::collections::HashSet;

use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::ids::CommitId;
use crate::host::git::{Author, Repository};
use crate::spec::Spec;
use crate::store::queue::{Entry, Queue, State};
use crate::store::record::{Candidate, LastRun, Trace};

pub struct StackBase {
    pub commit: CommitId,
    /// Lowest first.
    pub on: Vec<String>,
}

/// The unarchived specs that one depends on, however indirectly, each after those that it depends on.
pub fn below<'q>(spec: &Spec, queue: &'q Queue) -> Vec<&'q Entry> {
    let ids = |spec: &Spec| {
        spec.depends_on
            .iter()
            .filter_map(|name| queue.open_entry(name))
            .map(|entry| entry.path.as_str())
            .collect::<Vec<_>>()
    };
    let mut wanted: HashSet<&str> = ids(spec).into_iter().collect();
    if wanted.is_empty() {
        return Vec::new();
    }
    let mut found: Vec<&Entry> = queue.in_dispatch_order().collect();
    found.reverse();
    found.retain(|entry| {
        wanted.contains(entry.path.as_str()) && {
            wanted.extend(ids(&entry.spec));
            true
        }
    });
    found.reverse();
    found
}

impl StackBase {
    pub fn of(spec: &Spec, queue: &Queue, repository: &Repository, stacks: bool) -> Result<Self> {
        let mut stack_base = Self { commit: crate::run::head(repository)?, on: Vec::new() };
        for lower in if stacks { below(spec, queue) } else { Vec::new() } {
            let id = &lower.spec.id;
            let last = LastRun::of(&queue.project, repository, &Trace::read(&queue.project, id)?);
            let green =
                last.filter(|last| lower.state == State::Review && last.is_current_and_green()).ok_or_else(|| {
                    Error::refused(Code::DependenciesMet, format!("it waits for {id}, which has no green candidate"))
                        .hint(format!(
                            "run `{}`",
                            id.command(if lower.state == State::Review { "verify" } else { "run --stack" })
                        ))
                })?;
            let Candidate { base, commit, .. } = green.record.candidate;
            if same_code(queue, repository, &base, &stack_base.commit)? {
                stack_base.commit = commit;
            } else {
                let merged = repository.merge(&base, &commit, &stack_base.commit)?;
                if let Some(path) = merged.conflicts.first() {
                    let others =
                        if stack_base.on.is_empty() { "the current branch".into() } else { stack_base.on.join(" or ") };
                    return Err(Error::refused(Code::NeedsHuman, format!("{id} conflicts with {others} in {path}"))
                        .hint(format!(
                            "make one depend on the other if they are siblings, then run `{}`",
                            id.command("run --rebase --stack")
                        )));
                }
                let parents = [&stack_base.commit, &commit];
                stack_base.commit =
                    repository.commit(&merged.tree, &parents, &format!("Stack on {id}"), Author::Factory)?;
            }
            stack_base.on.push(id.to_string());
        }
        Ok(stack_base)
    }
}

/// Whether two commits differ only in specs and records.
pub fn same_code(queue: &Queue, repository: &Repository, one: &CommitId, other: &CommitId) -> Result<bool> {
    Ok(one == other || repository.changes(one, other, &queue.project.bookkeeping(repository))?.is_empty())
}

/// How many pieces of work wait for a person, where a stack is one.
pub fn stacks_among<'q>(waiting: &[&'q Entry], queue: &'q Queue) -> usize {
    let mut stacks: Vec<HashSet<&str>> = Vec::new();
    for entry in waiting {
        let mut stack: HashSet<&str> =
            below(&entry.spec, queue).into_iter().chain([*entry]).map(|entry| entry.path.as_str()).collect();
        let joined: Vec<_> = stacks.extract_if(.., |other| !other.is_disjoint(&stack)).collect();
        stack.extend(joined.into_iter().flatten());
        stacks.push(stack);
    }
    stacks.len()
}
