//! What a `run` was asked to do.

use std::num::NonZeroUsize;
use std::sync::Arc;

use super::options::RunOptions;
use crate::factory::Request;
use crate::remote::forge::Installation;
use crate::spec::Budget;

/// Which specs a run takes.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Selection {
    Next,
    All,
    Named(Vec<String>),
}

#[derive(Debug, Clone)]
pub struct RunRequest {
    pub selection: Selection,
    pub jobs: NonZeroUsize,
    pub options: RunOptions,
    /// The budget of all the specs together.
    pub total: Budget,
    /// Check the candidate again on a fresh base, and those stacked on it, before any agent is called.
    pub rebase: bool,
    /// Start over on a new branch, and keep the old one.
    pub fresh: bool,
    /// Call no agent, so that a red check or a conflict ends the run. It goes with `rebase`.
    pub without_agent: bool,
    /// The waiver and the reason that came with the dispatch.
    pub dispatch: Request,
    /// A GitHub App's installation, used in place of a token in the environment.
    pub installation: Option<Arc<Installation>>,
}

impl RunRequest {
    pub fn of(selection: Selection, options: RunOptions) -> Self {
        Self {
            selection,
            jobs: NonZeroUsize::MIN,
            options,
            total: Budget::default(),
            rebase: false,
            fresh: false,
            without_agent: false,
            dispatch: Request::default(),
            installation: None,
        }
    }
}
