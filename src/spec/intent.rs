//! Intent: a digest of what was decided, which ticks, wrapping and other sections leave alone.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Spec;
use crate::text::sha256;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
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

impl Spec {
    /// Stored records hold this digest: a change to what goes into it needs a new version.
    pub fn intent(&self) -> Intent {
        let check = |check: &super::Check| {
            let milliseconds = check.timeout.map(|limit| limit.0.as_millis() as u64);
            let fields = json!([check.id, check.run, check.needs, milliseconds, check.env]);
            check.junit.as_ref().map_or(fields.clone(), |report| json!([fields, report]))
        };
        let checks: Vec<_> = self.verification.checks().iter().map(check).collect();
        let parts = [
            ("grill answers", json!([self.gate.decisions, self.gate.notes])),
            ("criteria", json!([self.criteria, self.criteria_notes])),
            ("constraints", json!(self.constraints)),
            ("checks", json!([self.verification.is_manual(), checks])),
            ("scope", json!([self.scope.writable, self.scope.protected])),
            ("risk", json!(self.risk)),
        ]
        .into_iter()
        .chain((!self.supersedes.is_empty()).then(|| ("supersedes", json!(self.supersedes))));
        let parts: Vec<_> = parts.map(|(name, content)| (name, sha256(content.to_string()))).collect();
        let all: String = parts.iter().map(|(_, digest)| digest.as_str()).collect();
        Intent {
            digest: format!("v1:{}", sha256(all)),
            parts: parts.iter().map(|(name, digest)| ((*name).to_owned(), digest[..8].to_owned())).collect(),
        }
    }
}
