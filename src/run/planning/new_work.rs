//! Says when a changed queue is worth a run, so that a run's own writes never start another for ever.

use crate::base::paths::ProjectPath;
use crate::factory::lifecycle;
use crate::store::queue::{Entry, Queue, State};
use crate::store::record::Trace;

#[derive(Default)]
pub struct NewWork {
    /// Each open spec as the last look found it, with what it asked for if it was waiting.
    last_seen: Vec<(ProjectPath, Option<Asked>)>,
}

/// What a waiting spec asks of a run. If none of it changes, another run would end the same way.
#[derive(PartialEq)]
struct Asked {
    intent: String,
    agent: Option<String>,
    rejections: usize,
}

impl NewWork {
    /// True once for each state of the queue in which a spec is ready or has been sent back.
    pub fn has_new_work(&mut self, queue: &Queue, stacks: bool) -> bool {
        let now: Vec<_> =
            queue.open().iter().map(|entry| (entry.path.clone(), asked_by(entry, queue, stacks))).collect();
        let has_changed = now != self.last_seen;
        self.last_seen = now;
        has_changed && self.last_seen.iter().any(|(_, asked)| asked.is_some())
    }
}

/// `None` for a spec that waits for no run.
fn asked_by(entry: &Entry, queue: &Queue, stacks: bool) -> Option<Asked> {
    let rejections = match entry.state {
        State::Inbox if lifecycle::blockers_if(entry, queue, stacks).is_empty() => 0,
        State::Active => {
            let trace = Trace::read(&queue.project, &entry.spec.id).ok().filter(Trace::was_sent_back)?;
            trace.rejections().len()
        }
        _ => return None,
    };
    Some(Asked { intent: entry.spec.intent().digest, agent: entry.spec.agent.clone(), rejections })
}
