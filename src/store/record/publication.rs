//! What this clone has published, or was about to. It is untracked, and written before each outside call.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Acceptance, Manifest, file};
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::finding::Finding;
use crate::base::ids::CommitId;
use crate::base::paths::ProjectPath;
use crate::base::text;
use crate::config::project::{Project, REVIEWS, RUNS};
use crate::host::{fs, git};
use crate::remote::forge::{Proposal, PullRequest, PullState};
use crate::spec::SpecId;

const FILE: &str = "publication.json";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stage {
    /// The push may or may not have happened.
    Pushing,
    /// The branch is there, and its pull request may or may not be.
    Proposing,
    Published,
    /// Another runner took the spec over, and publishes it.
    Elsewhere,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Publication {
    pub version: u32,
    /// The id of a spec, or that of its lessons.
    pub id: String,
    pub stage: Stage,
    pub remote: String,
    pub proposal: Proposal,
    /// The commit to push. `None` where another runner publishes it.
    #[serde(with = "empty_for_none")]
    pub commit: Option<CommitId>,
    /// What this clone had pushed to the branch before.
    pub replaces: Option<CommitId>,
    pub wants_pull_request: bool,
    pub pull_request: Option<PullRequest>,
    /// The spec, then its records. Lessons have none.
    pub files: Vec<ProjectPath>,
    /// Whether the files are kept beside this record, and the checkout has what HEAD does.
    pub set_aside: bool,
    /// A digest of the spec as the checkout was left with it.
    pub left: Option<String>,
}

impl Publication {
    /// The folder that holds all of a project's publications. `None` outside git.
    fn root_folder(project: &Project) -> Option<PathBuf> {
        let top = project.root.ancestors().find(|folder| folder.join(".git").exists())?;
        let prefix = project.root.strip_prefix(top).ok()?.to_string_lossy();
        Some(git::state_dir_above(top)?.join("published").join(&text::sha256(&*prefix)[..8]))
    }

    pub fn folder(&self, project: &Project) -> PathBuf {
        Self::root_folder(project).unwrap_or_default().join(&text::sha256(self.id.to_lowercase())[..16])
    }

    /// Where a file is kept while it is set aside.
    pub fn kept(&self, project: &Project, path: &str) -> PathBuf {
        self.folder(project).join(path)
    }

    /// Every publication of the project, or what is wrong with its record.
    pub fn all(project: &Project) -> Vec<Result<Self, Finding>> {
        let Some(root) = Self::root_folder(project) else { return Vec::new() };
        let mut all = Vec::new();
        for name in fs::names_in(&root) {
            match file::read_json(project, &project.relative(&root.join(name).join(FILE))) {
                Ok(Some(publication)) => all.push(Ok(publication)),
                Ok(None) => {}
                Err(finding) => all.push(Err(finding.hint("take what you need from its folder, and delete that"))),
            }
        }
        all
    }

    pub fn of(project: &Project, id: &str) -> Option<Self> {
        let id = id.to_lowercase();
        Self::all(project).into_iter().flatten().find(|publication| publication.id.to_lowercase() == id)
    }

    pub fn write(&self, project: &Project) -> Result<()> {
        fs::write(&self.folder(project).join(FILE), file::to_json(self)?)
    }

    /// Whether the checkout has the merge, even if the spec has been reopened or renamed since.
    pub fn has_arrived(&self, project: &Project) -> bool {
        SpecId::parse(&self.id).is_ok_and(|id| project.path(&Acceptance::path(&id)).exists())
            || self.was_reopened(project)
            || self.was_renamed(project)
    }

    /// Whether an acceptance of the spec was undone, besides those that it was published with.
    fn was_reopened(&self, project: &Project) -> bool {
        let start = format!("{}.reopened.", self.id);
        let mut undone = fs::unsorted_names_in(&project.path(REVIEWS)).filter(|name| name.starts_with(&start));
        undone.any(|name| self.files.iter().all(|path| text::file_name(path) != name))
    }

    /// Whether one of its manifests is now an accepted spec's of another id. A manifest keeps its time and its `id`.
    fn was_renamed(&self, project: &Project) -> bool {
        let manifest = self.files.iter().rfind(|path| path.starts_with(RUNS));
        let Some((time, _)) = manifest.and_then(|path| text::file_name(path).split_once('.')) else { return false };
        fs::unsorted_names_in(&project.path(RUNS)).any(|name| {
            let id = name.strip_prefix(time).and_then(|rest| rest.strip_prefix('.')?.strip_suffix(".json"));
            let is_accepted = |id| SpecId::parse(id).is_ok_and(|id| project.path(&Acceptance::path(&id)).exists());
            id.is_some_and(is_accepted) && Manifest::read(project, &name).is_some_and(|manifest| manifest.id == self.id)
        })
    }

    /// Whether an outside call was begun, and its result is not known.
    pub fn is_unsettled(&self) -> bool {
        matches!(self.stage, Stage::Pushing | Stage::Proposing)
    }

    /// Why the spec is not ready.
    pub fn obstacle(&self) -> Error {
        let branch = &self.proposal.branch;
        let remote = &self.remote;
        if self.is_unsettled() {
            return Error::unknown_effect(&format!("it is not known how publishing {branch} ended"));
        }
        let published = |why: String| Error::refused(Code::Published, why);
        if self.stage == Stage::Elsewhere {
            return published(format!("another runner has it on {remote}")).hint("`git pull` once that is merged");
        }
        match &self.pull_request {
            Some(pull) if pull.state == PullState::Merged => {
                published(format!("it is merged: {}", pull.url)).hint("`git pull`")
            }
            Some(pull) => published(format!("it waits in {}", pull.url)).hint("merge that, then `git pull`"),
            None => published(format!("it waits on {remote}/{branch}")).hint("merge that, then `git pull`"),
        }
    }
}

/// The stored format has an empty string where there is no commit.
mod empty_for_none {
    use serde::{Deserialize, Deserializer, Serializer};

    use crate::base::ids::CommitId;

    pub fn serialize<S: Serializer>(commit: &Option<CommitId>, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(commit.as_ref().map_or("", CommitId::as_str))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<CommitId>, D::Error> {
        let text = String::deserialize(deserializer)?;
        Ok(if text.is_empty() { None } else { Some(CommitId::new(text)) })
    }
}
