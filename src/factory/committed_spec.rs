//! Holds a spec that an agent took to the version that was committed, since the agent may have edited it first.

use crate::base::error::Result;
use crate::base::ids::CommitId;
use crate::base::text::{self, Text};
use crate::config::project::Project;
use crate::engine::Actor;
use crate::host::git::Repository;
use crate::spec::{Check, Risk, Scope, Spec};
use crate::store::attachments;
use crate::store::queue::{Entry, State};
use crate::store::record::Trace;

/// How far a person is known to stand behind what a spec asks for.
pub enum Authorship {
    /// A person dispatched it, or amended it, as it now is.
    Confirmed,
    Committed(Box<Spec>),
    Unknown,
}

impl Authorship {
    /// `commit` is one from before the work.
    pub fn of(
        project: &Project,
        repository: &Repository,
        entry: &Entry,
        trace: &Trace,
        commit: Option<&CommitId>,
    ) -> Result<Self> {
        let digest = entry.spec.intent().digest;
        let mut by_people = trace.events.iter().filter(|event| event.actor == Actor::Human);
        if by_people.any(|event| event.intent.as_ref().is_some_and(|intent| intent.digest == digest)) {
            return Ok(Self::Confirmed);
        }
        let Some(tree) = commit.and_then(|commit| repository.tree_of(commit)) else { return Ok(Self::Unknown) };
        let prefix = repository.prefix_of(&project.root);
        for state in State::OPEN {
            for path in repository.files_in(&tree, &prefix.join(&state.folder()))? {
                // The spec has moved since, and may have been renamed. A file that is still in its place is another's.
                let Some(inside) = prefix.strip(&path) else { continue };
                if project.path(&inside).exists() && inside != entry.path {
                    continue;
                }
                let Some(Ok(file)) = repository.bytes_at(&tree, &path)?.map(Text::decode) else { continue };
                let name = text::file_name(&inside);
                let spec = Spec::parse(&file.content, name.rsplit_once('.').map_or(name, |(stem, _)| stem));
                if spec.id == entry.spec.id || name == entry.file_name() {
                    return Ok(Self::Committed(Box::new(spec)));
                }
            }
        }
        Ok(Self::Unknown)
    }

    /// How the spec asks for less than its committed version did, as the end of "work that ...". A grill only adds.
    pub fn loosening_of(&self, spec: &Spec) -> Option<String> {
        let Self::Committed(then) = self else { return None };
        let is_kept =
            |old: &Check| spec.verification.checks().iter().any(|new| new.run == old.run && new.env == old.env);
        let writable = &spec.scope.writable;
        let writes_more = writable.is_empty() || writable.iter().any(|path| !then.scope.writable.contains(path));
        let how = if then.risk == Risk::High && spec.risk != Risk::High {
            "a lower risk"
        } else if then.verification.is_manual() && !spec.verification.is_manual() {
            "a looser `verification`"
        } else if !then.verification.checks().iter().all(is_kept) {
            "another check"
        } else if then.tests_first && !spec.tests_first {
            "less need of approved tests"
        } else if !then.criteria.iter().all(|criterion| spec.criteria.contains(criterion)) {
            "another criterion"
        } else if !attachments::paths(then).iter().all(|path| attachments::paths(spec).contains(path)) {
            "another attachment"
        } else if !then.scope.protected.iter().all(|path| spec.scope.protected.contains(path))
            || (!then.scope.writable.is_empty() && writes_more)
        {
            "a wider scope"
        } else {
            return None;
        };
        Some(format!("was dispatched, by no person, with {how} than its committed spec has"))
    }

    /// The spec's scope, less each writable path that no person has given, since a file that is named raises no flag.
    pub fn trusted_scope(&self, spec: &Spec) -> Scope {
        let mut scope = spec.scope.clone();
        match self {
            Self::Confirmed => {}
            Self::Committed(then) => scope.writable.retain(|path| then.scope.writable.contains(path)),
            Self::Unknown => scope.writable.clear(),
        }
        scope
    }
}
