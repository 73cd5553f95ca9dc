//! `mcp` starts the MCP server.

use super::Context;
use crate::base::error::{Exit, Result};
use crate::engine::Actor;
use crate::factory::caller;
use crate::ui::mcp::Server;

/// Serve the queue to any agent over MCP, on stdio; it can do all but accept
#[derive(clap::Args)]
#[command(after_help = "Example:\n  loop-factory -C /path/to/project mcp")]
pub struct Args {}

pub fn run(_: Args, context: &Context) -> Result<Exit> {
    let server = Server { cwd: context.cwd.clone(), caller: caller::identify(Some(Actor::AiAgent))? };
    server.serve_stdio()?;
    Ok(Exit::Done)
}
