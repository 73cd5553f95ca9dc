//! Says when a changed queue is worth a run, so that a run's own writes never start another for ever.

use crate::base::text;
use crate::factory::lifecycle;
use crate::store::queue::{Entry, Queue, State};
use crate::store::record::Trace;

#[derive(Default)]
pub struct NewWork {
    /// The queue as the last run found it.
    tried: String,
}

impl NewWork {
    /// True once for each state of the queue in which a spec is ready or has been sent back.
    pub fn has_new_work(&mut self, queue: &Queue, stacks: bool) -> bool {
        let standing = |entry: &Entry| {
            let trace =
                (entry.state == State::Active).then(|| Trace::read(&queue.project, &entry.spec.id).ok()).flatten();
            let is_ready = entry.state == State::Inbox && lifecycle::blockers_if(entry, queue, stacks).is_empty();
            let waits = is_ready || trace.as_ref().is_some_and(Trace::was_sent_back);
            let asked = waits.then(|| {
                (entry.spec.intent().digest, entry.spec.agent.clone(), trace.map(|trace| trace.rejections().len()))
            });
            (entry.path.clone(), asked)
        };
        let all: Vec<_> = queue.open().iter().map(standing).collect();
        let now = text::sha256(serde_json::to_vec(&all).unwrap_or_default());
        std::mem::replace(&mut self.tried, now) != self.tried && all.iter().any(|(_, asked)| asked.is_some())
    }
}
