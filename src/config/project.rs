//! A folder that holds a `factory/`, and where things go inside it.

use std::path::{Path, PathBuf};

use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::finding::Finding;
use crate::base::ids::{TreeId, TreeIsh};
use crate::base::paths::{ProjectPath, RepoPath};
use crate::base::text::Text;
use crate::host::fs;
use crate::host::git::Repository;
use crate::spec::SpecId;

pub const FACTORY: &str = "factory";
pub const SETTINGS: &str = "factory/factory.toml";
pub const KNOWN_FAILURES: &str = "factory/known-failures.toml";
pub const SPECS: &str = "factory/specs";
pub const DROPPED: &str = "factory/specs/dropped";
pub const TEMPLATES: &str = "factory/templates";
pub const ATTACHMENTS: &str = "factory/attachments";
pub const PROMPTS: &str = "factory/prompts";
pub const RUNS: &str = "factory/runs";
pub const REVIEWS: &str = "factory/reviews";
pub const EVENTS: &str = "factory/events";
pub const INSTANCES: &str = "factory/instances";
pub const MEMORY: &str = "factory/memory";
pub const MAP: &str = "factory/architecture.yaml";
pub const TEAM_GUARDS: &str = "factory/loops/spec-lifecycle.yaml";
pub const LOOPS: &str = "factory/loops";

/// A folder that holds a `factory/`.
///
/// Paths given to its methods are relative to `root`, with `/`: the form that records hold.
#[derive(Debug, Clone)]
pub struct Project {
    pub root: PathBuf,
}

impl Project {
    /// The nearest project at or above `start`, within its git repository.
    pub fn find(start: &Path) -> Result<Self> {
        for folder in start.ancestors() {
            let project = Self { root: folder.to_owned() };
            if project.has_factory() {
                return Ok(project);
            }
            if folder.join(".git").exists() {
                break;
            }
        }
        Err(Error::usage(Code::NoFactory, format!("there is no factory in {} or above it", start.display()))
            .hint("run `loop-factory init`"))
    }

    pub fn has_factory(&self) -> bool {
        [SPECS, SETTINGS, "factory/templates/spec.md"].iter().any(|mark| self.root.join(mark).exists())
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        let mut path = PathBuf::with_capacity(self.root.as_os_str().len() + 1 + relative.len());
        path.extend([&self.root, Path::new(relative)]);
        path
    }

    pub fn relative(&self, path: &Path) -> String {
        fs::with_slashes(path.strip_prefix(&self.root).unwrap_or(path).to_string_lossy().into_owned())
    }

    pub fn read_text(&self, relative: &str, limit: u64) -> Result<Option<Text>, Finding> {
        fs::read_text(&self.path(relative), limit).map_err(|finding| finding.at(relative))
    }

    pub fn write_prompt(&self, path: &ProjectPath, prompt: &str) -> Result<()> {
        self.have_git_ignore_prompts()?;
        fs::write(&self.path(path), prompt)
    }

    /// A prompt can be rendered again, so none is committed. The rule ignores its own file too.
    pub fn have_git_ignore_prompts(&self) -> Result<()> {
        fs::create(&self.path(PROMPTS).join(".gitignore"), "*\n").map(drop)
    }

    pub fn repository(&self) -> Result<Repository> {
        Repository::discover(&self.root)
    }

    /// The specs and records, which are no part of the tree that checks vouch for.
    pub fn bookkeeping(&self, repository: &Repository) -> Vec<RepoPath> {
        let prefix = repository.prefix_of(&self.root);
        [SPECS, ATTACHMENTS, PROMPTS, RUNS, REVIEWS, EVENTS, INSTANCES, MEMORY].map(|folder| prefix.join(folder)).into()
    }

    /// The paths outside `factory/` that differ from HEAD.
    pub fn uncommitted_code(&self) -> Result<Vec<RepoPath>> {
        let repository = self.repository()?;
        repository.uncommitted(&repository.prefix_of(&self.root).join(FACTORY))
    }

    /// A commit's or a tree's part that a receipt is about.
    pub fn code_tree(&self, repository: &Repository, revision: &impl TreeIsh) -> Result<TreeId> {
        repository.tree_without(revision, &self.bookkeeping(repository))
    }

    /// The part of the user's checkout, as it is now, that a receipt is about.
    pub fn snapshot(&self, repository: &Repository) -> Result<TreeId> {
        repository.snapshot(&self.bookkeeping(repository))
    }
}

pub fn prompt_path(id: &SpecId, purpose: &str, agent: &str) -> ProjectPath {
    ProjectPath::new(format!("{PROMPTS}/{id}.{purpose}.{agent}.md"))
}
