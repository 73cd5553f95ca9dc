//! Records what the judge found of work in the user's checkout, and says whether that still holds.

use super::Factory;
use crate::base::error::Result;
use crate::config::project::Project;
use crate::engine::EventKind;
use crate::proof::{Receipt, SigningKey, Subject};
use crate::spec::Spec;
use crate::store::queue::{Entry, State};
use crate::store::record::{Acceptance, Judged, Manifest, Signal, SignedJudgement, Status, Trace, Work};

/// The spec's last judgement, if this machine signed it for exactly the present code and intent.
pub fn current_judgement(project: &Project, spec: &Spec, trace: &Trace) -> Result<Option<SignedJudgement>> {
    let Some(judgement) = trace.last_judgement(project).and_then(|manifest| manifest.judgement) else {
        return Ok(None);
    };
    if !SigningKey::load().is_some_and(|key| judgement.is_trusted(&key)) {
        return Ok(None);
    }
    // A command that only reads writes no objects, and works where there is no git.
    let Ok(repository) = project.repository() else { return Ok(None) };
    let present = Subject::of(spec, &project.snapshot(&repository.with_spare_objects()?)?);
    Ok((judgement.subject == present).then_some(judgement))
}

/// What the judge made of a spec's work, wherever that is. `None` unless exactly that work was judged.
pub fn judged(project: &Project, entry: &Entry, trace: &Trace) -> Result<Option<Judged>> {
    let spec = &entry.spec;
    Ok(match entry.state {
        State::Inbox => None,
        State::Archive => Acceptance::read(project, &spec.id)?.and_then(|acceptance| acceptance.judged()),
        State::Active | State::Review => match Work::of(project, trace) {
            Work::Candidate(work) => work.run.judged(&spec.intent().digest),
            Work::Checkout => current_judgement(project, spec, trace)?.map(|judgement| judgement.judged),
        },
    })
}

/// Whether an event goes into the trace at once, or waits for the act that may yet be refused by it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Recording {
    Saved,
    Held,
}

impl Factory {
    pub fn record_judgement(&self, judgement: &SignedJudgement, receipts: &[Receipt], how: Recording) -> Result<()> {
        let locked_queue = self.locked_queue()?;
        let mut locked_spec = locked_queue.locked_spec(&judgement.subject.spec)?;
        let judged = &judgement.judged;
        let status = if judged.outcome.is_green() { Status::Verified } else { Status::Failed };
        let entry = &locked_spec.entry;
        let mut manifest = Manifest::new(&entry.spec, &entry.path, &entry.text(&self.project)?.encode(), status)?;
        manifest.receipts = receipts.to_vec();
        manifest.judgement = Some(judgement.clone());
        let mut event = locked_spec.event(EventKind::Signal, Signal::Prove);
        event.message = Some(format!("{}: {}", judged.grade(), judged.reason));
        event.manifest = Some(manifest.create(&self.project)?);
        match how {
            Recording::Saved => locked_spec.record(event),
            Recording::Held => locked_spec.hold(event),
        }
    }
}
