//! The dependencies that keep a spec waiting.

use crate::base::code::Code;
use crate::base::text;
use crate::engine::Failure;
use crate::spec::{Spec, SpecId};
use crate::store::queue::{Queue, State};
use crate::store::record::Trace;

/// A name in `depends_on` whose spec is not archived.
#[derive(Debug, Clone)]
pub enum UnmetDependency {
    /// The spec exists, so it is enough to wait.
    Open { id: SpecId, state: State },
    /// No spec has this name, or that spec was dropped.
    Missing(String),
}

impl UnmetDependency {
    /// Those of a spec, in the order that it names them. Each is looked up only when it is reached.
    pub fn all(spec: &Spec, queue: &Queue) -> impl Iterator<Item = Self> {
        spec.depends_on.iter().filter_map(move |name| match queue.state_of(name) {
            Some((_, State::Archive)) => None,
            Some((id, state)) => Some(Self::Open { id, state }),
            None => Some(Self::Missing(name.clone())),
        })
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Open { id, .. } => id.as_str(),
            Self::Missing(name) => name,
        }
    }

    pub fn is_in_review(&self) -> bool {
        matches!(self, Self::Open { state: State::Review, .. })
    }
}

/// Why a spec that is under way must wait after all: one that it depends on has since been dropped or reopened.
///
/// With `stacks`, a reopened one that is back in review is enough.
pub fn lost_dependency(spec: &Spec, queue: &Queue, stacks: bool) -> Option<Failure> {
    let was_reopened = |id| Trace::read(&queue.project, id).is_ok_and(|trace| trace.reopening().is_some());
    let unmet: Vec<_> = UnmetDependency::all(spec, queue).filter(|unmet| !(stacks && unmet.is_in_review())).collect();
    let failure = unmet.iter().find_map(|unmet| match unmet {
        UnmetDependency::Missing(name) => queue.dropped_entry(name).map(|_| dropped_dependency(spec, name)),
        UnmetDependency::Open { id, .. } => was_reopened(id).then(|| reopened_dependency(id)),
    })?;
    let waivers = Trace::read(&queue.project, &spec.id).map(|trace| trace.waivers()).unwrap_or_default();
    waivers.iter().all(|waiver| waiver.guard != Code::DependenciesMet.as_str()).then_some(failure)
}

pub(super) fn dropped_dependency(spec: &Spec, name: &str) -> Failure {
    let reopen = format!("loop-factory reopen {} --reason TEXT", text::shell_word(name));
    let drop = spec.id.command("drop --reason TEXT");
    Failure {
        guard: Code::DependenciesMet,
        message: format!("it depends on {name}, which was dropped"),
        hint: format!("take {name} out of its `depends_on`, bring that back with `{reopen}`, or run `{drop}`"),
    }
}

fn reopened_dependency(id: &SpecId) -> Failure {
    Failure {
        guard: Code::DependenciesMet,
        message: format!("it waits for {id}, whose acceptance was undone"),
        hint: format!("take {id} out of its `depends_on`, or finish that first: `{}`", id.command("show")),
    }
}
