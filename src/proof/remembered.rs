//! A check's whole result, each test's included, in a form that can be stored and stand for another run on the same tree.

use serde::{Deserialize, Serialize};

use super::test_report::Details;
use super::{Receipt, SigningKey, Subject};
use crate::spec::Check;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Remembered {
    receipt: Receipt,
    details: Option<Details>,
}

impl Remembered {
    pub fn of(receipt: &Receipt) -> Self {
        Self { receipt: receipt.clone(), details: receipt.test_report.details.as_deref().cloned() }
    }

    /// The receipt for a check with the same command. `None` unless this key signed the one that was stored.
    pub fn receipt_for(self, check: &Check, subject: Subject, key: &SigningKey) -> Option<Receipt> {
        let mut receipt = Some(self.receipt).filter(|receipt| receipt.is_trusted(key))?;
        receipt.test_report.details = self.details.map(Into::into);
        Some(Receipt { subject, check: check.id.clone(), ..receipt }.signed_by(key))
    }
}
