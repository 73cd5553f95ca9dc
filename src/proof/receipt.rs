//! A receipt says: this command, on this tree, for this intent, in this place, ended this way.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Signature, SigningKey, TestReport};
use crate::base::ids::TreeId;
use crate::spec::{Check, Spec};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Passed,
    /// Red, but only in tests that are recorded as failing already.
    KnownFailures,
    Failed,
    TimedOut,
    /// The shell could not find or start the program.
    Missing,
    /// A check that it needs did not pass.
    Skipped,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Place {
    InPlace,
    Isolated,
}

/// What receipts are about.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Subject {
    pub spec: String,
    pub intent: String,
    pub tree: TreeId,
}

impl Subject {
    pub fn of(spec: &Spec, tree: &TreeId) -> Self {
        Self { spec: spec.id.to_string(), intent: spec.intent().digest, tree: tree.to_owned() }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Receipt {
    pub version: u32,
    #[serde(flatten)]
    pub subject: Subject,
    pub check: String,
    pub run: String,
    pub place: Place,
    pub outcome: Outcome,
    pub exit_code: Option<i32>,
    pub started_at: String,
    pub duration_ms: u64,
    /// The masked end of what a check printed, if it did not pass.
    pub output: String,
    #[serde(default, rename = "tally", skip_serializing_if = "TestReport::is_empty")]
    pub test_report: TestReport,
    /// It was red, and then ended another way on the same tree.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub flaky: bool,
    pub signature: Signature,
}

impl Receipt {
    pub fn passed(&self) -> bool {
        matches!(self.outcome, Outcome::Passed | Outcome::KnownFailures)
    }

    /// With nothing of what the check printed.
    pub fn without_output(self, key: &SigningKey) -> Self {
        Self { output: String::new(), test_report: TestReport::default(), ..self }.signed_by(key)
    }

    pub(super) fn signed_by(mut self, key: &SigningKey) -> Self {
        self.signature = key.sign(&self.signed_bytes());
        self
    }

    pub fn is_trusted(&self, key: &SigningKey) -> bool {
        key.signed(&self.signed_bytes(), &self.signature)
    }

    fn signed_bytes(&self) -> Vec<u8> {
        serde_json::to_vec(&Self { signature: Signature::default(), ..self.clone() }).unwrap_or_default()
    }

    /// Such as `exit 101 after 4.2 s`.
    pub fn ending(&self) -> String {
        let seconds = format!("{:.1} s", self.duration_ms as f64 / 1000.0);
        let code = self.exit_code.unwrap_or_default();
        match self.outcome {
            Outcome::Passed => format!("passed in {seconds}"),
            Outcome::KnownFailures => format!("passed in {seconds}, but for known failures"),
            Outcome::Failed => format!("exit {code} after {seconds}"),
            Outcome::TimedOut => format!("timed out after {seconds}"),
            Outcome::Missing => format!("exit {code}: the program is missing or not executable"),
            Outcome::Skipped => "skipped: a check that it needs did not pass".into(),
        }
    }

    /// The command, its ending and its last lines, indented.
    pub fn report(&self, lines: usize) -> String {
        let all: Vec<&str> = self.output.lines().collect();
        let last: String = all[all.len().saturating_sub(lines)..].iter().map(|line| format!("\n  | {line}")).collect();
        let unseen =
            self.test_report.failures.iter().filter(|name| lines > 0 && !self.passed() && !last.contains(*name));
        let names: String = unseen.take(10).map(|name| format!("\n  failed: {name}")).collect();
        format!("  {}   {}{last}{names}", crate::base::text::one_line(&self.run), self.ending())
    }
}

/// What a set of receipts shows for one subject.
#[derive(Debug, PartialEq, Eq)]
pub enum Verdict<'a> {
    Green,
    /// The first check that did not pass, counted from 1.
    Red {
        number: usize,
        of: usize,
        receipt: &'a Receipt,
    },
    /// Some check has no receipt that counts: none, another tree's or intent's, or another key's.
    Unknown,
}

impl<'a> Verdict<'a> {
    pub fn of(receipts: &'a [Receipt], checks: &[Check], subject: &Subject, key: &SigningKey) -> Self {
        for (number, check) in (1..).zip(checks) {
            let counts = |receipt: &&Receipt| {
                receipt.check == check.id
                    && receipt.run == check.run
                    && receipt.subject == *subject
                    && receipt.is_trusted(key)
            };
            match receipts.iter().rfind(counts) {
                Some(receipt) if receipt.passed() => {}
                Some(receipt) => return Self::Red { number, of: checks.len(), receipt },
                None => return Self::Unknown,
            }
        }
        if checks.is_empty() { Self::Unknown } else { Self::Green }
    }
}
