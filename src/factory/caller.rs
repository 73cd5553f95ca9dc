//! Works out who is acting, from `--actor` and the environment.

use clap::ValueEnum;

use crate::agent::Session;
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::engine::Actor;
use crate::factory::lifecycle::Caller;
use crate::host::env;
use crate::store::conversation::ConversationId;

/// Agent CLIs set these for the commands that they run.
const AGENT_MARKS: [&str; 7] = [
    "CLAUDECODE",
    "CLAUDE_CODE_SESSION_ID",
    "AI_AGENT",
    "CODEX_THREAD_ID",
    "CODEX_SESSION_ID",
    "CODEX_CI",
    "CODEX_SANDBOX",
];

/// The chat whose agent runs this command, by the id that its hooks are given too.
pub fn conversation() -> Option<ConversationId> {
    ConversationId::of(
        &["CODEX_SESSION_ID", "CODEX_THREAD_ID", "CLAUDE_CODE_SESSION_ID"].into_iter().find_map(env::var)?,
    )
}

pub fn identify(flag: Option<Actor>) -> Result<Caller> {
    let from_variable = |name: String| {
        Actor::from_str(&name, true).map_err(|_| {
            Error::usage(Code::Usage, format!("LOOP_FACTORY_ACTOR is `{name}`"))
                .hint("use human, automation, ai-agent, webhook or system")
        })
    };
    let stated = flag.map(Ok).or_else(|| env::var("LOOP_FACTORY_ACTOR").map(from_variable)).transpose()?;
    let inside_a_run = env::var(Session::RUN_VARIABLE).is_some();
    let mark = AGENT_MARKS.into_iter().chain([Session::RUN_VARIABLE]).find(|name| env::var(name).is_some());
    let under_ci = env::var("CI").is_some_and(|value| !["false", "0"].contains(&value.to_lowercase().as_str()));
    let actor = match (mark, stated) {
        (Some(mark), Some(Actor::Human)) => {
            return Err(Error::refused(Code::Actor, format!("an agent cannot act as a human ({mark} is set)"))
                .hint("ask a person to run the command in their own terminal"));
        }
        (Some(_), _) => Actor::AiAgent,
        (None, Some(stated)) => stated,
        (None, None) if under_ci => Actor::Automation,
        (None, None) => Actor::Human,
    };
    Ok(Caller { actor, inside_a_run })
}
