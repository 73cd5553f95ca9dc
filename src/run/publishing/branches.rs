//! The names of the branches that the factory pushes, and how they are told from other people's.

use crate::base::ids::{BranchName, RunId};
use crate::config::project::Project;
use crate::config::publish_rules::BranchPattern;
use crate::config::settings::Settings;
use crate::spec::SpecId;
use crate::store::queue::Queue;
use crate::store::record::{BRANCH_PREFIX, Publication};

/// How the id of a branch of lessons begins, in a project's own pattern.
const LESSONS: &str = "lessons-";

pub fn of_spec(pattern: Option<&BranchPattern>, id: &SpecId) -> BranchName {
    match pattern {
        Some(pattern) => pattern.name(&id.slug()),
        None => BranchName::new(format!("{BRANCH_PREFIX}pr.{}", id.slug())),
    }
}

/// With a pattern, the id has only the letters that a spec's has, so that a rule which takes one takes both.
pub fn of_lessons(pattern: Option<&BranchPattern>, spec: &SpecId, run_id: &RunId) -> BranchName {
    match pattern {
        Some(pattern) => pattern.name(&format!("{LESSONS}{}-{}", spec.slug(), slug::slugify(run_id.as_str()))),
        None => BranchName::new(format!("{BRANCH_PREFIX}lessons.{}.{run_id}", spec.slug())),
    }
}

/// Whether the factory pushed this branch, from this clone or another.
///
/// People use a pattern such as `feat/{id}` too, so a name that fits it counts only with the id of an open spec.
pub fn is_factory_branch(project: &Project, branch: &str) -> bool {
    let mut published = Publication::all(project).into_iter().flatten();
    if branch.contains(BRANCH_PREFIX) || published.any(|publication| publication.proposal.branch.as_str() == branch) {
        return true;
    }
    let pattern = Settings::load(project).ok().and_then(|settings| settings.publish.branch);
    let Some(id) = pattern.and_then(|pattern| pattern.id_in(branch)) else { return false };
    let is_for = |slug: String| id == slug || id.starts_with(&format!("{LESSONS}{slug}-"));
    Queue::load(project).open().iter().any(|entry| is_for(entry.spec.id.slug()))
}
