//! `tell`: a person's word to the agent of a run. The trace carries it, and the runner reads it there.

use schemars::JsonSchema;
use serde::Serialize;

use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::ids::RunId;
use crate::base::text;
use crate::engine::{Actor, EventKind};
use crate::factory::Factory;
use crate::run::status::live::Live;
use crate::spec::SpecId;
use crate::store::queue::State;
use crate::store::record::Signal;

const LONGEST_MESSAGE: usize = 16 * 1024;
/// Each later prompt holds them all.
const MOST_MESSAGES: usize = 100;

#[derive(Debug, Serialize, JsonSchema)]
pub struct Told {
    pub id: SpecId,
    pub run_id: RunId,
    /// Whether an agent is at work, and gets it at once. If not, the run's next agent does.
    pub agent_is_working: bool,
}

impl Told {
    /// When an agent gets the message, in words.
    pub fn when_heard(&self) -> &'static str {
        if self.agent_is_working {
            "its agent gets it now"
        } else {
            "no agent is at work this moment, so the next gets it"
        }
    }
}

pub fn tell(factory: &Factory, name: &str, message: &str) -> Result<Told> {
    if factory.caller.actor != Actor::Human {
        return Err(Error::refused(Code::HumanOnly, "only a person may tell an agent something")
            .hint("ask a person to run the command in their own terminal"));
    }
    if message.trim().is_empty() {
        return Err(Error::usage(Code::Usage, "the message is empty").hint("say what the agent should do"));
    }
    if message.len() > LONGEST_MESSAGE {
        return Err(Error::usage(Code::Usage, format!("a message may have up to {LONGEST_MESSAGE} bytes"))
            .hint("shorten it, or put it in the spec and record that with `loop-factory amend`"));
    }
    let locked_queue = factory.locked_queue()?;
    let mut locked_spec = locked_queue.locked_spec(name)?;
    let id = locked_spec.entry.spec.id.clone();
    let state = locked_spec.entry.state;
    // The lease outlasts the run's end, which is the event `run`.
    let begun = locked_spec.trace.last_run().filter(|event| event.signal != Signal::Run && state == State::Active);
    let run_id = begun.and_then(|event| event.run_id.clone());
    let live = run_id.as_ref().and_then(|run_id| Live::of(&factory.project, &id, run_id));
    let (Some(run_id), Some(live)) = (run_id, live) else { return Err(not_running(&id, state, message)) };
    if locked_spec.trace.messages().len() >= MOST_MESSAGES {
        return Err(Error::refused(Code::Usage, format!("{id} has been told {MOST_MESSAGES} things already"))
            .hint(format!("put them in the spec, and run `{}`", id.command("amend --reason TEXT"))));
    }
    let mut event = locked_spec.event(EventKind::Signal, Signal::Tell);
    event.message = Some(message.trim().to_owned());
    locked_spec.record(event)?;
    Ok(Told { id, run_id, agent_is_working: live.phase == "agent" })
}

fn not_running(id: &SpecId, state: State, message: &str) -> Error {
    let hint = match state {
        State::Inbox => format!("write it in the spec, then run `{}`", id.command("run")),
        State::Archive => "write a new spec with `loop-factory new`".to_owned(),
        State::Active | State::Review => {
            let reject = format!("{} --reason={}", id.command("reject"), text::shell_word(message.trim()));
            format!("give it to the next one with `{reject}`, then `{}`", id.command("run"))
        }
    };
    Error::refused(Code::NotRunning, format!("no agent is working on {id}")).hint(hint)
}
