//! Runs the checks of drifted specs again, each distinct command once. It records nothing.

use std::collections::HashMap;

use super::report::{Drift, RecheckStatus};
use crate::base::error::Result;
use crate::factory::Factory;
use crate::proof;
use crate::proof::{Receipt, SigningKey};
use crate::spec::Check;

/// Gives each listed spec its receipts and its status. `starting` is told of each command as it starts.
pub fn recheck(factory: &Factory, drift: &mut Drift<'_>, starting: &mut dyn FnMut(&Check)) -> Result<()> {
    let tree = factory.project.snapshot(&factory.project.repository()?)?;
    let key = SigningKey::load_or_create()?;
    let mut seen: HashMap<_, Receipt> = HashMap::new();
    for drifted in &mut drift.specs {
        let spec = &drifted.entry.spec;
        let checks = if spec.first_error().is_none() { spec.verification.checks() } else { &[] };
        for check in checks {
            if !proof::needs_passed(check, &drifted.receipts) {
                continue;
            }
            let command = (&check.run, &check.env);
            if let Some(receipt) = seen.get(&command) {
                drifted.receipts.push(Receipt { check: check.id.clone(), ..receipt.clone() });
                continue;
            }
            let alone = [Check { needs: Vec::new(), ..check.clone() }];
            if let Some(receipt) = factory.check_in_place(spec, &alone, &tree, &key, starting)?.pop() {
                seen.insert(command, receipt.clone());
                drifted.receipts.push(receipt);
            }
        }
        drifted.promise = Some(status_of(&drifted.receipts));
    }
    drift.ok = drift.specs.iter().all(|drifted| drifted.promise != Some(RecheckStatus::Broken));
    Ok(())
}

fn status_of(receipts: &[Receipt]) -> RecheckStatus {
    if receipts.is_empty() {
        RecheckStatus::Unchecked
    } else if receipts.iter().all(Receipt::passed) {
        RecheckStatus::Kept
    } else {
        RecheckStatus::Broken
    }
}
