//! Runs again the checks of every spec that was archived since a git revision.

use schemars::JsonSchema;
use serde::Serialize;

use crate::base::error::{Error, Result};
use crate::factory::{Factory, Verified, archived_since};
use crate::spec::{Check, SpecId};
use crate::store::queue::Queue;

/// How the checks of the newly archived specs came out.
#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
pub struct VerifiedSince {
    pub ok: bool,
    pub specs: Vec<Verified>,
    #[schemars(with = "Vec<String>")]
    pub unverifiable: Vec<SpecId>,
}

pub enum VerifyProgress<'a> {
    Starting(&'a Check),
    /// A spec's checks could not be run.
    Unverifiable(&'a Error),
}

/// Verifies each spec. One that cannot be verified fails the whole, but only a signal stops the rest.
pub fn verify_since(
    factory: &Factory,
    queue: &Queue,
    revision: &str,
    observe: &dyn Fn(VerifyProgress<'_>),
) -> Result<VerifiedSince> {
    let mut specs = Vec::new();
    let mut unverifiable = Vec::new();
    for entry in archived_since(queue, revision)? {
        match factory.verify(entry, &mut |check| observe(VerifyProgress::Starting(check))) {
            Ok(verified) => specs.push(verified),
            Err(error) if error.is_interruption() => return Err(error),
            Err(error) => {
                observe(VerifyProgress::Unverifiable(&error));
                unverifiable.push(entry.spec.id.clone());
            }
        }
    }
    let ok = unverifiable.is_empty() && specs.iter().all(|verified| verified.ok);
    Ok(VerifiedSince { ok, specs, unverifiable })
}
