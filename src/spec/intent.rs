//! Intent: a digest of what was decided, which ticks, wrapping and other sections leave alone.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Spec;
use super::digests::{Digests, digest};
use crate::base::text::sha256;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Intent {
    /// `v1:` and a SHA-256.
    #[serde(rename = "intent")]
    pub digest: String,
    /// A short digest of each part, only to say which one changed.
    #[serde(rename = "intent_parts", default)]
    parts: BTreeMap<String, String>,
}

impl Intent {
    pub fn changed_parts(&self, now: &Self) -> String {
        let names: BTreeSet<&String> = self.parts.keys().chain(now.parts.keys()).collect();
        names
            .into_iter()
            .filter(|name| self.parts.get(*name) != now.parts.get(*name))
            .map(String::as_str)
            .collect::<Vec<_>>()
            .join(", ")
    }
}

const PARTS: [&str; 7] = ["grill answers", "criteria", "constraints", "checks", "scope", "risk", "supersedes"];

impl Spec {
    pub fn intent(&self) -> Intent {
        let parts: Vec<String> =
            self.abridged.clone().unwrap_or_else(|| self.digests()).0.iter().map(hex::encode).collect();
        Intent {
            digest: format!("v1:{}", sha256(parts.concat())),
            parts: PARTS
                .iter()
                .zip(&parts)
                .map(|(name, digest)| ((*name).to_owned(), digest[..8].to_owned()))
                .collect(),
        }
    }

    /// Stored records hold these: a change to what goes into them needs a new version.
    pub(super) fn digests(&self) -> Digests {
        #[derive(Serialize)]
        #[serde(untagged)]
        enum Listed<Fields, Report> {
            Alone(Fields),
            WithReport(Fields, Report),
        }
        let checks = self.verification.checks().iter().map(|check| {
            let milliseconds = check.timeout.map(|limit| limit.0.as_millis() as u64);
            let fields = (&check.id, &check.run, &check.needs, milliseconds, &check.env);
            check.junit.as_ref().map_or(Listed::Alone(fields), |report| Listed::WithReport(fields, report))
        });
        let parts = [
            digest(&(&self.gate.decisions, &self.gate.notes)),
            digest(&(&self.criteria, &self.criteria_notes)),
            digest(&self.constraints),
            digest(&(self.verification.is_manual(), checks.collect::<Vec<_>>())),
            digest(&(&self.scope.writable, &self.scope.protected)),
            digest(&self.risk),
        ];
        Digests(parts.into_iter().chain((!self.supersedes.is_empty()).then(|| digest(&self.supersedes))).collect())
    }
}
