//! Works out who is acting, from `--actor` and the environment.

use clap::ValueEnum;

use crate::agent::{BuiltIn, Session};
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::engine::Actor;
use crate::factory::lifecycle::Caller;
use crate::host::env;
use crate::store::conversation::ConversationId;

/// The chat whose agent runs this command, by the id that its hooks are given too.
///
/// Where one agent runs inside another, the one that is listed later counts.
pub fn conversation() -> Option<ConversationId> {
    let mut variables = BuiltIn::all().iter().rev().flat_map(|agent| &agent.facts().chat_variables);
    ConversationId::of(&variables.find_map(|name| env::var(name))?)
}

/// Who is acting. Inside an agent it is always the agent, whatever is stated.
pub fn identify(flag: Option<Actor>) -> Result<Caller> {
    let stated = match flag {
        Some(actor) => Some(actor),
        None => actor_in_environment()?,
    };
    let inside_a_run = env::var(Session::RUN_VARIABLE).is_some();
    let actor = match (agent_mark(), stated) {
        (Some(mark), Some(Actor::Human)) => {
            return Err(Error::refused(Code::Actor, format!("an agent cannot act as a human ({mark} is set)"))
                .hint("ask a person to run the command in their own terminal"));
        }
        (Some(_), _) => Actor::AiAgent,
        (None, Some(stated)) => stated,
        (None, None) if is_under_ci() => Actor::Automation,
        (None, None) => Actor::Human,
    };
    Ok(Caller { actor, inside_a_run })
}

fn actor_in_environment() -> Result<Option<Actor>> {
    let Some(name) = env::var("LOOP_FACTORY_ACTOR") else { return Ok(None) };
    match Actor::from_str(&name, true) {
        Ok(actor) => Ok(Some(actor)),
        Err(_) => Err(Error::usage(Code::Usage, format!("LOOP_FACTORY_ACTOR is `{name}`"))
            .hint("use human, automation, ai-agent, webhook or system")),
    }
}

/// The first variable that is set of those that show that an agent runs this command.
fn agent_mark() -> Option<&'static str> {
    let mut marks = BuiltIn::all().iter().flat_map(|agent| agent.marks()).chain([Session::RUN_VARIABLE]);
    marks.find(|name| env::var(name).is_some())
}

fn is_under_ci() -> bool {
    env::var("CI").is_some_and(|value| !["false", "0"].contains(&value.to_lowercase().as_str()))
}
