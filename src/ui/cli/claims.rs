//! `runs claims` and `runs release`

use std::sync::Arc;

use serde_json::json;

use super::Context;
use super::console::{DIM, GOOD, PLAIN};
use crate::base::error::Result;
use crate::base::ids::BranchName;
use crate::base::text;
use crate::run::publishing::{Claims, RemoteHost};
use crate::store::queue::Queue;

#[derive(clap::Args)]
pub struct RemoteName {
    /// The remote that holds the claims
    #[arg(long, value_name = "REMOTE", default_value = "origin")]
    remote: String,
}

impl RemoteName {
    fn claims(&self, context: &Context) -> Result<Claims> {
        let project = context.project()?;
        Claims::on(Arc::new(RemoteHost::for_git(&project, &self.remote)?), &project)
    }
}

pub fn list_claims(remote: &RemoteName, context: &Context) -> Result<()> {
    let read = remote.claims(context)?.list()?.into_iter();
    let claims: Vec<_> =
        read.filter_map(|claim| claim.map_err(|error| context.console.warn(error.message)).ok()).collect();
    context.console.result(&json!({"claims": claims}), |page| {
        if claims.is_empty() {
            page.line("no claims");
        }
        for claim in &claims {
            page.put(PLAIN, format!("{:10} {}", text::name_of(&claim.state), claim.id));
            page.put(
                DIM,
                format!(
                    "  {}, fence {}  {}",
                    claim.owner,
                    claim.fence,
                    claim.branch.as_ref().map_or("", BranchName::as_str)
                ),
            )
            .line("");
        }
    });
    context.console.next(format!("`loop-factory run --all --claim {}`", text::shell_word(&remote.remote)));
    Ok(())
}

pub fn release(name: &str, remote: &RemoteName, context: &Context) -> Result<()> {
    let id = Queue::load(&context.project()?).resolve(name, &context.cwd)?.spec.id;
    let claim = remote.claims(context)?.release(&id)?;
    context.console.result(&claim, |page| _ = page.labelled(GOOD, "released", id.as_str()));
    let first = claim.branch.iter().map(|branch| format!("delete {branch} on the remote, then ")).collect::<String>();
    context
        .console
        .next(format!("{first}`{}`", id.command(&format!("run --claim {}", text::shell_word(&remote.remote)))));
    Ok(())
}
