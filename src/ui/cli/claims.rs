//! `runs claims` and `runs release` list and free the claims on a remote.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;

use super::Context;
use super::console::{DIM, GOOD, PLAIN};
use crate::base::error::{Exit, Result};
use crate::base::ids::BranchName;
use crate::base::text;
use crate::run::publishing::{Claims, RemoteHost, Terms};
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

#[derive(Serialize, JsonSchema)]
pub struct ListOutput<'a> {
    claims: &'a [Terms],
}

pub fn list(remote: &RemoteName, context: &Context) -> Result<Exit> {
    let mut claims = Vec::new();
    for read in remote.claims(context)?.list()? {
        match read {
            Ok(claim) => claims.push(claim),
            Err(error) => context.console.warn(error.message),
        }
    }
    context.console.result(&ListOutput { claims: &claims }, |page| {
        if claims.is_empty() {
            page.line("no claims");
        }
        for claim in &claims {
            let branch = claim.branch.as_ref().map_or("", BranchName::as_str);
            page.put(PLAIN, format!("{:10} {}", text::name_of(&claim.state), claim.id));
            page.styled_line(DIM, format!("  {}, fence {}  {branch}", claim.owner, claim.fence));
        }
    });
    context.console.next(format!("`loop-factory run --all --claim {}`", text::shell_word(&remote.remote)));
    Ok(Exit::Done)
}

pub fn release(name: &str, remote: &RemoteName, context: &Context) -> Result<Exit> {
    let id = Queue::load(&context.project()?).resolve(name, &context.cwd)?.spec.id;
    let claim = remote.claims(context)?.release(&id)?;
    context.console.result(&claim, |page| {
        page.labelled(GOOD, "released", id.as_str());
    });
    let run_again = id.command(&format!("run --claim {}", text::shell_word(&remote.remote)));
    context.console.next(match &claim.branch {
        Some(branch) => format!("delete {branch} on the remote, then `{run_again}`"),
        None => format!("`{run_again}`"),
    });
    Ok(Exit::Done)
}
