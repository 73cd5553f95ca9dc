//! Intent: a digest of what was decided, which ticks, wrapping and other sections leave alone.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::digests::{Coverage, Digests};
use super::{Check, InnerPath, Spec};
use crate::base::code::Code;
use crate::base::text::sha256;

#[derive(Debug, Clone, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Intent {
    /// The digest of the whole: `v1:` and a SHA-256.
    #[serde(rename = "intent")]
    pub digest: String,
    /// A short digest of each part, only to say which one changed.
    #[serde(rename = "intent_parts", default)]
    parts: BTreeMap<String, String>,
}

impl PartialEq for Intent {
    fn eq(&self, other: &Self) -> bool {
        self.digest == other.digest
    }
}

impl Intent {
    fn coverage(&self) -> Coverage {
        if self.parts.contains_key(DEFINITION_OF_DONE) { Coverage::Whole } else { Coverage::Original }
    }

    fn differs_in(&self, other: &Self, part: &str) -> bool {
        let is_covered_by_both = part != DEFINITION_OF_DONE || self.coverage() == other.coverage();
        is_covered_by_both && self.parts.get(part) != other.parts.get(part)
    }

    /// Names the parts that differ, with commas between. `None` if the intent is the same.
    pub fn changed_parts(&self, now: &Self) -> Option<String> {
        if self.digest == now.digest {
            return None;
        }
        let names: BTreeSet<&str> = self.parts.keys().chain(now.parts.keys()).map(String::as_str).collect();
        let changed: Vec<&str> = names.into_iter().filter(|name| self.differs_in(now, name)).collect();
        Some(changed.join(", "))
    }

    /// Whether it asks for other work, and does not only judge the same work in another way.
    pub fn asks_for_other_work(&self, earlier: &Self) -> bool {
        ["grill answers", "criteria", "constraints", DEFINITION_OF_DONE, ATTACHMENTS]
            .iter()
            .any(|name| self.differs_in(earlier, name))
    }
}

/// The name of each part, in the order in which they are digested.
const PARTS: [&str; 7] = ["grill answers", "criteria", "constraints", "checks", "scope", "risk", "supersedes"];
/// Named among the parts even of a spec that has none, which tells a record that covers it from one that does not.
const DEFINITION_OF_DONE: &str = "definition of done";
const ATTACHMENTS: &str = "attachments";

impl Spec {
    pub fn intent(&self) -> Intent {
        let mut digests = match &self.abridged {
            Some(kept) => kept.to_hex(),
            None => self.digests().to_hex(),
        };
        let mut parts = BTreeMap::new();
        for (name, digest) in PARTS.into_iter().zip(&digests) {
            parts.insert(name.to_owned(), digest[..8].to_owned());
        }
        if self.coverage == Coverage::Whole {
            parts.insert(DEFINITION_OF_DONE.to_owned(), "none".to_owned());
            for (name, digest) in self.later_parts() {
                parts.insert(name.to_owned(), digest[..8].to_owned());
                digests.push(digest);
            }
        }
        Intent { digest: format!("v1:{}", sha256(digests.concat())), parts }
    }

    /// The digest of each part that version 0.1 did not read. One that the spec lacks leaves its intent as it was.
    fn later_parts(&self) -> Vec<(&'static str, String)> {
        let mut parts = Vec::new();
        if !self.definition_of_done.is_empty() {
            parts.push((DEFINITION_OF_DONE, sha256(json!([DEFINITION_OF_DONE, self.definition_of_done]).to_string())));
        }
        if !self.attachments.is_empty() {
            let files: BTreeSet<_> = self.attachments.iter().map(|file| (file.name(), &file.digest)).collect();
            parts.push((ATTACHMENTS, sha256(json!([ATTACHMENTS, files]).to_string())));
        }
        parts
    }

    /// Whether it has anything that an older record may not cover.
    pub fn has_later_parts(&self) -> bool {
        !self.definition_of_done.is_empty() || self.lines.attachments.is_some()
    }

    /// Has its intent cover no more than a recorded one does, so that an unchanged file still matches that.
    pub fn cover_only(&mut self, recorded: &Intent) {
        self.coverage = recorded.coverage();
        if self.coverage == Coverage::Original {
            // The key was the user's own then.
            self.attachments.clear();
            self.findings.retain(|finding| finding.code != Code::BadAttachment);
        }
    }

    /// Whether this is its intent, as far as that covers it.
    pub fn has_intent(&self, recorded: &Intent) -> bool {
        let mut covered = self.clone();
        covered.cover_only(recorded);
        covered.intent() == *recorded
    }

    /// Digests each part. Stored records hold these, so a change to what goes into them needs a new version.
    pub(super) fn digests(&self) -> Digests {
        let checks: Vec<DigestedCheck<'_>> = self.verification.checks().iter().map(DigestedCheck::of).collect();
        let mut digests = Digests::with_capacity(PARTS.len());
        digests.add(&(&self.gate.decisions, &self.gate.notes));
        digests.add(&(self.criteria_entries.as_ref().unwrap_or(&self.criteria), &self.criteria_notes));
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
