//! Runs again the checks of every spec that was archived since a git revision, and judges what agents accepted.

use schemars::JsonSchema;
use serde::Serialize;

use crate::base::error::{Error, Result};
use crate::factory::{Factory, Verified, archived_since};
use crate::run::{self, AcceptanceAudit, Hearing, Unearned};
use crate::spec::SpecId;
use crate::store::queue::Queue;

/// How the checks of the newly archived specs came out.
#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
pub struct VerifiedSince {
    pub ok: bool,
    pub specs: Vec<Verified>,
    #[schemars(with = "Vec<String>")]
    pub unverifiable: Vec<SpecId>,
    /// The acceptances that needed proven, unflagged work, and do not have it.
    pub unearned: Vec<Unearned>,
}

/// Verifies each spec. One that cannot be verified fails the whole, but only a signal stops the rest.
pub fn verify_since(
    factory: &Factory,
    queue: &Queue,
    revision: &str,
    hearing: Hearing<'_>,
    complain: &dyn Fn(&Error),
) -> Result<VerifiedSince> {
    let archived = archived_since(queue, revision)?;
    let audit = AcceptanceAudit::open(&factory.project, revision, &archived)?;
    let mut result = VerifiedSince { ok: false, specs: Vec::new(), unverifiable: Vec::new(), unearned: Vec::new() };
    for entry in &archived {
        let mut verify = || -> Result<()> {
            let verified = run::verify_in_checkout(factory, entry, hearing)?;
            let is_green = verified.ok;
            result.specs.push(verified);
            if is_green {
                result.unearned.extend(audit.judge(entry, hearing)?);
            }
            Ok(())
        };
        match verify() {
            Ok(()) => {}
            Err(error) if error.is_interruption() => return Err(error),
            Err(error) => {
                complain(&error);
                result.unverifiable.push(entry.spec.id.clone());
            }
        }
    }
    let are_green = result.specs.iter().all(|verified| verified.ok);
    result.ok = are_green && result.unverifiable.is_empty() && result.unearned.is_empty();
    Ok(result)
}
