//! Where plans are saved: under the git directory, so that a repository cannot bring one, or an agent's command, along.

use std::path::PathBuf;

use super::state::{Plan, Subject};
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::text;
use crate::config::project::Project;
use crate::host::{fs, git};
use crate::spec::SpecId;
use crate::store::record;

const FILE: &str = "plan.json";
const MAX_BYTES: u64 = 16 * fs::MIB;

/// The plans of one project in one work tree, or the grills of its specs.
#[derive(Clone)]
pub struct Shelf {
    folder: PathBuf,
}

/// A plan that no other command can change while this is held.
pub struct Held {
    pub plan: Plan,
    folder: PathBuf,
    _lock: fs::Lock,
}

impl Shelf {
    pub fn of_ideas(project: &Project) -> Option<Self> {
        Self::named("plans", project)
    }

    pub fn of_specs(project: &Project) -> Option<Self> {
        Self::named("grills", project)
    }

    /// `None` outside a repository.
    fn named(name: &str, project: &Project) -> Option<Self> {
        let (state, prefix) = git::work_tree_state_above(&project.root)?;
        Some(Self { folder: state.join(name).join(&text::sha256(prefix.as_str())[..8]) })
    }

    pub fn folder_of(&self, id: &str) -> PathBuf {
        self.folder.join(SpecId::parse(id).unwrap_or_else(|_| SpecId::from_title(id)).slug())
    }

    pub fn has(&self, id: &str) -> bool {
        self.folder_of(id).join(FILE).exists()
    }

    pub fn read(&self, id: &str) -> Result<Option<Plan>> {
        let path = self.folder_of(id).join(FILE);
        let shown = path.to_string_lossy();
        let Some(text) = fs::read_text(&path, MAX_BYTES).map_err(|finding| finding.at(&shown))? else {
            return Ok(None);
        };
        serde_json::from_str(&text.content).map(Some).map_err(|cause| {
            Error::usage(Code::BadRecord, format!("{shown}:{}: cannot read this plan: {cause}", cause.line().max(1)))
                .hint("mend that file, or delete it to begin again")
        })
    }

    /// Each plan by its id, or the reason why it cannot be read.
    pub fn all(&self) -> Vec<(String, Result<Plan>)> {
        let read = |id: String| Some((id.clone(), self.read(&id).transpose()?));
        fs::names_in(&self.folder).into_iter().filter_map(read).collect()
    }

    /// Takes sole use of a plan, which is `or_new` if none is saved.
    pub fn hold(&self, id: &str, or_new: Option<Plan>) -> Result<Held> {
        let folder = self.folder_of(id);
        let lock = self.lock(id)?;
        let plan = self.read(id)?.or(or_new).ok_or_else(|| no_such_plan(id))?;
        Ok(Held { plan, folder, _lock: lock })
    }

    pub fn discard(&self, id: &str) -> Result<()> {
        let _lock = self.lock(id)?;
        fs::remove(&self.folder_of(id))
    }

    fn lock(&self, id: &str) -> Result<fs::Lock> {
        let folder = self.folder_of(id);
        fs::make_dir(&folder)?;
        fs::try_lock(&folder).ok_or_else(|| {
            Error::refused(Code::Running, format!("another command is working on {id}")).hint("wait for it to end")
        })
    }
}

impl Held {
    pub fn save(&self) -> Result<()> {
        let stored = Plan { options: self.plan.options.without_secrets(), ..self.plan.clone() };
        fs::write(&self.folder.join(FILE), record::to_json(&stored)?)
    }

    /// The name of its lease and its log.
    pub fn job_name(&self) -> String {
        let verb = if self.plan.subject == Subject::Spec { "grill" } else { "plan" };
        format!("{verb} {}", text::shorten(&self.plan.id, 36))
    }
}

pub fn no_such_plan(id: &str) -> Error {
    Error::usage(Code::NoSuchPlan, format!("there is no plan `{}`", text::shorten(id, 80)))
        .hint("start one with `loop-factory plan \"What should change, in a few sentences\"`")
}
