//! Intent: a digest of what was decided, which ticks, wrapping and other sections leave alone.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::digests::Digests;
use super::{Check, InnerPath, Spec};
use crate::base::text::sha256;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Intent {
    /// The digest of the whole: `v1:` and a SHA-256.
    #[serde(rename = "intent")]
    pub digest: String,
    /// A short digest of each part, only to say which one changed.
    #[serde(rename = "intent_parts", default)]
    parts: BTreeMap<String, String>,
}

impl Intent {
    /// Names the parts that differ, with commas between. `None` if the intent is the same.
    pub fn changed_parts(&self, now: &Self) -> Option<String> {
        if self.digest == now.digest {
            return None;
        }
        let names: BTreeSet<&str> = self.parts.keys().chain(now.parts.keys()).map(String::as_str).collect();
        let changed: Vec<&str> =
            names.into_iter().filter(|name| self.parts.get(*name) != now.parts.get(*name)).collect();
        Some(changed.join(", "))
    }

    /// Whether it asks for other work, and does not only judge the same work in another way.
    pub fn asks_for_other_work(&self, earlier: &Self) -> bool {
        ["grill answers", "criteria", "constraints"]
            .iter()
            .any(|name| self.parts.get(*name) != earlier.parts.get(*name))
    }
}

/// The name of each part, in the order in which they are digested.
const PARTS: [&str; 7] = ["grill answers", "criteria", "constraints", "checks", "scope", "risk", "supersedes"];

impl Spec {
    pub fn intent(&self) -> Intent {
        let digests = match &self.abridged {
            Some(kept) => kept.to_hex(),
            None => self.digests().to_hex(),
        };
        let mut parts = BTreeMap::new();
        for (name, digest) in PARTS.into_iter().zip(&digests) {
            parts.insert(name.to_owned(), digest[..8].to_owned());
        }
        Intent { digest: format!("v1:{}", sha256(digests.concat())), parts }
    }

    /// Digests each part. Stored records hold these, so a change to what goes into them needs a new version.
    pub(super) fn digests(&self) -> Digests {
        let checks: Vec<DigestedCheck<'_>> = self.verification.checks().iter().map(DigestedCheck::of).collect();
        let mut digests = Digests::with_capacity(PARTS.len());
        digests.add(&(&self.gate.decisions, &self.gate.notes));
        digests.add(&(&self.criteria, &self.criteria_notes));
        digests.add(&self.constraints);
        if self.tests_first {
            digests.add(&(self.verification.is_manual(), checks, "tests first"));
        } else {
            digests.add(&(self.verification.is_manual(), checks));
        }
        digests.add(&(&self.scope.writable, &self.scope.protected));
        digests.add(&self.risk);
        if !self.supersedes.is_empty() {
            digests.add(&self.supersedes);
        }
        digests
    }
}

/// A check's `id`, `run`, `needs`, `timeout` in milliseconds and `env`. It is a tuple because it is digested as a
/// JSON array.
type CheckFields<'a> = (&'a str, &'a str, &'a [String], Option<u64>, &'a BTreeMap<String, String>);

/// A check in the form that is digested.
#[derive(Serialize)]
#[serde(untagged)]
enum DigestedCheck<'a> {
    Alone(CheckFields<'a>),
    WithReport(CheckFields<'a>, &'a InnerPath),
}

impl<'a> DigestedCheck<'a> {
    fn of(check: &'a Check) -> Self {
        let timeout_ms = check.timeout.map(|limit| limit.0.as_millis() as u64);
        let fields: CheckFields<'a> = (&check.id, &check.run, &check.needs, timeout_ms, &check.env);
        match &check.junit {
            Some(report) => Self::WithReport(fields, report),
            None => Self::Alone(fields),
        }
    }
}
