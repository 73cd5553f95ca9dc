//! Runs the checks of drifted specs again, each distinct command once. It records nothing.

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::Drift;
use crate::base::error::Result;
use crate::factory::Factory;
use crate::proof::{Receipt, SigningKey};
use crate::spec::Check;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "Standing")]
pub enum RecheckStatus {
    Kept,
    Broken,
    /// It is verified by hand, has no check, or cannot be read.
    Unchecked,
}

pub fn recheck(factory: &Factory, drift: &mut Drift<'_>, starting: &mut dyn FnMut(&Check)) -> Result<()> {
    let (tree, key) = (factory.project.snapshot(&factory.project.repository()?)?, SigningKey::load_or_create()?);
    let mut seen: HashMap<_, Receipt> = HashMap::new();
    for drifted in &mut drift.specs {
        let spec = &drifted.entry.spec;
        for check in spec.verification.checks().iter().filter(|_| spec.first_error().is_none()) {
            let passed =
                |need: &String| drifted.receipts.iter().any(|receipt| receipt.check == *need && receipt.passed());
            if !check.needs.iter().all(passed) {
                continue;
            }
            let command = (&check.run, &check.env);
            if !seen.contains_key(&command) {
                let alone = [Check { needs: Vec::new(), ..check.clone() }];
                seen.extend(
                    factory
                        .check_in_place(spec, &alone, &tree, &key, starting)?
                        .pop()
                        .map(|receipt| (command, receipt)),
                );
            }
            drifted
                .receipts
                .extend(seen.get(&command).map(|receipt| Receipt { check: check.id.clone(), ..receipt.clone() }));
        }
        drifted.promise = Some(match drifted.receipts.iter().all(Receipt::passed) {
            _ if drifted.receipts.is_empty() => RecheckStatus::Unchecked,
            true => RecheckStatus::Kept,
            false => RecheckStatus::Broken,
        });
    }
    drift.ok = drift.specs.iter().all(|drifted| drifted.promise != Some(RecheckStatus::Broken));
    Ok(())
}
