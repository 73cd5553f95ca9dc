//! Ends a job's commands as soon as someone rejects, amends or withdraws its spec.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use crate::base::error::Error;
use crate::config::project::Project;
use crate::factory::Mandate;
use crate::store::record::Trace;

/// How often the trace is read.
const POLL: Duration = Duration::from_millis(200);

/// A cause for an abort. It only saves time and money: whether a result counts is decided later, under the lock.
pub fn watch(project: &Project, mandate: &Mandate) -> impl Fn() -> Option<Error> + Send + Sync + 'static {
    let project = project.clone();
    let mandate = mandate.clone();
    let last_look: Mutex<(Instant, Option<Error>)> = Mutex::new((Instant::now(), None));
    move || {
        let (looked_at, found) = &mut *last_look.lock().unwrap_or_else(PoisonError::into_inner);
        if found.is_none() && looked_at.elapsed() >= POLL {
            *looked_at = Instant::now();
            let trace = Trace::read(&project, mandate.id()).ok()?;
            *found = mandate.overruled_in(&trace).map(|overruled| overruled.error(mandate.id()));
        }
        found.clone()
    }
}
