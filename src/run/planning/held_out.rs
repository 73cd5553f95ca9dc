//! Held-out checks: programs outside the repository, which the implementing agent never sees.

use std::path::{Path, PathBuf};

use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::text;
use crate::config::project::Project;
use crate::host::fs;
use crate::host::git::Repository;
use crate::spec::{Check, SpecId};
use crate::store::record::Trace;

#[derive(Default)]
pub struct HeldOut {
    /// The folder of every spec's held-out checks. It is hidden from all other commands.
    pub root: Option<PathBuf>,
    /// This spec's folder in it, if it has one.
    pub folder: Option<PathBuf>,
    pub checks: Vec<Check>,
}

impl HeldOut {
    pub fn find(root: &Path, id: &SpecId, project: &Project, repository: &Repository) -> Result<Self> {
        let root = fs::canonical(root)?;
        if root.starts_with(&repository.root) {
            let why = format!("{} is inside the repository, where the agent may read it", root.display());
            return Err(Error::usage(Code::BadHoldout, why).hint("move the held-out checks outside"));
        }
        // The folder is the user's, so a rename of the spec leaves its name alone.
        let ids: Vec<SpecId> = [id.clone()].into_iter().chain(Trace::read(project, id)?.former_ids()).collect();
        let Some(folder) = ids.iter().map(|id| root.join(id.as_str())).find(|folder| folder.is_dir()) else {
            return Ok(Self { root: Some(root), ..Self::default() });
        };
        let mut checks = Vec::new();
        for name in fs::names_in(&folder) {
            if fs::is_runnable(&folder.join(&name)) {
                checks.push(check_for(&folder, &name));
            }
        }
        if checks.is_empty() {
            return Err(Error::usage(Code::BadHoldout, format!("{} holds nothing executable", folder.display()))
                .hint("make each check executable with `chmod +x`"));
        }
        Ok(Self { root: Some(root), folder: Some(folder), checks })
    }
}

/// Names the program through a variable, since a receipt is tracked and holds no path of this machine's.
fn check_for(folder: &Path, name: &str) -> Check {
    Check {
        env: [("HELD_OUT".to_owned(), folder.display().to_string())].into(),
        ..Check::shell(format!("held-out:{name}"), format!("\"$HELD_OUT\"/{}", text::shell_word(name)))
    }
}
