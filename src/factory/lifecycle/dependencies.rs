//! The dependencies that keep a spec waiting.

use crate::spec::{Spec, SpecId};
use crate::store::queue::{Queue, State};

/// A name in `depends_on` whose spec is not archived.
#[derive(Debug, Clone)]
pub enum UnmetDependency {
    /// The spec exists, so it is enough to wait.
    Open { id: SpecId, state: State },
    /// No spec has this name.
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
