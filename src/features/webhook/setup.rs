//! What a server is told about the webhook that it takes.

use std::sync::Arc;

use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::config::project::Project;
use crate::remote::forge::{App, Forge, Installation};
use crate::run::RunOptions;
use crate::run::publishing::RemoteHost;

pub struct Setup {
    pub secret: String,
    pub app: Option<Arc<App>>,
    pub remote: String,
    /// The label that turns an issue into a spec.
    pub label: String,
    /// The logins that may command the factory. If any are named, nobody else's comments count.
    pub operators: Vec<String>,
    pub options: RunOptions,
}

impl Setup {
    /// Opens the forge behind the remote.
    pub(super) fn forge(&self, project: &Project, installation: Option<Arc<Installation>>) -> Result<Forge> {
        RemoteHost::open(project, &self.remote, installation)?.forge.ok_or_else(|| {
            Error::usage(Code::NoForge, format!("the remote {} is a folder, so it sends no webhook", self.remote))
                .hint("name another with `--remote`")
        })
    }

    pub(super) fn is_operator(&self, login: &str) -> bool {
        self.operators.is_empty() || self.operators.iter().any(|name| name.eq_ignore_ascii_case(login))
    }
}
