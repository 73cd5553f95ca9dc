//! A receipt says: this command, on this tree, for this intent, in this place, ended this way.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::results::Pattern;
use super::{Signature, SigningKey, TestReport};
use crate::base::ids::TreeId;
use crate::base::text;
use crate::spec::{Check, Spec};

const MAX_NAMES_SHOWN: usize = 10;

/// What dash, Python, Node.js, Ruby, Perl, make and npm say when the file or the task that they are to run is missing.
static MISSING_FILE: [Pattern; 7] = [
    Pattern::new(" open ", r"^\S*sh: 0: (?:cannot|Can't) open ([^:]+)"),
    Pattern::new("can't open file", r": can't open file '(.+)': \[Errno 2\]"),
    Pattern::new("Cannot find module", r"^Error: Cannot find module '(.+)'$"),
    Pattern::new("(LoadError)", r"^ruby\S*: No such file or directory -- (.+) \(LoadError\)$"),
    Pattern::new("perl script", r#"^Can't open perl script "(.+)""#),
    Pattern::new("No rule to make", r"No rule to make target [`'](.+)'\.  Stop\.$"),
    Pattern::new("Missing script", r#"Missing script: "?([^"]+)"#),
];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Passed,
    /// Red, but only in tests that are recorded as failing already, or as a linter is without the change.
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

    /// For a check that no spec asks for. A receipt has every key, so what is absent is empty, and matches no spec.
    pub fn without_spec(tree: Option<TreeId>) -> Self {
        Self { spec: String::new(), intent: String::new(), tree: tree.unwrap_or_else(|| TreeId::new("")) }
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

    /// Whether it is red in a way that is evidence: the check ran, found tests if it has a runner, and failed steadily.
    pub fn is_real_red(&self) -> bool {
        self.outcome == Outcome::Failed && !self.flaky && !self.test_report.ran_no_test() && !self.lacks_its_script()
    }

    /// Whether its last words are an interpreter's, that a file which the check names is not there.
    fn lacks_its_script(&self) -> bool {
        // Node.js and npm follow that with a stack of calls, or with advice.
        let runs_on = self.output.contains("requireStack: []") || self.output.starts_with("npm ");
        let last_lines = self.output.lines().rev().take(if runs_on { 20 } else { 1 });
        let mut missing = last_lines.filter_map(|line| MISSING_FILE.iter().find_map(|pattern| pattern.parts(line)));
        missing.any(|[path]| self.run.contains(text::file_name(path)))
    }

    /// The same receipt, signed again, with nothing of what the check printed.
    pub fn without_output(self, key: &SigningKey) -> Self {
        Self { output: String::new(), test_report: TestReport::default(), ..self }.signed_by(key)
    }

    /// The same receipt, signed again, for a linter that finds only what it found without the change.
    pub fn excused(self, key: &SigningKey) -> Self {
        Self { outcome: Outcome::KnownFailures, ..self }.without_output(key)
    }

    pub(super) fn signed_by(mut self, key: &SigningKey) -> Self {
        self.signature = key.sign(&self.signed_bytes());
        self
    }

    pub fn is_trusted(&self, key: &SigningKey) -> bool {
        key.signed(&self.signed_bytes(), &self.signature)
    }

    /// What the signature is over. A change to these bytes makes every stored receipt untrusted.
    fn signed_bytes(&self) -> Vec<u8> {
        serde_json::to_vec(&Self { signature: Signature::default(), ..self.clone() }).unwrap_or_default()
    }

    /// Says how the check ended, such as `exit 101 after 4.2 s`.
    pub fn ending(&self) -> String {
        let seconds = format!("{:.1} s", self.duration_ms as f64 / 1000.0);
        let code = self.exit_code.unwrap_or_default();
        match self.outcome {
            Outcome::Passed => format!("passed in {seconds}"),
            Outcome::KnownFailures => format!("passed in {seconds}, but for known failures"),
            Outcome::Failed if code == 0 => format!("exit 0 after {seconds}, but its output reports failed tests"),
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
        let mut names = String::new();
        if lines > 0 && !self.passed() {
            let unseen = self.test_report.failures.iter().filter(|name| !last.contains(*name));
            names = unseen.take(MAX_NAMES_SHOWN).map(|name| format!("\n  failed: {name}")).collect();
        }
        format!("  {}   {}{last}{names}", text::one_line(&self.run), self.ending())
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

#[cfg(test)]
mod tests {
    use super::*;

    const SECRET: &str = "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef";
    const SIGNED: &str = concat!(
        r#"{"version":1,"spec":"add-login","intent":"1f2e","tree":"4b825dc6","check":"check-1","run":"cargo test","#,
        r#""place":"isolated","outcome":"known-failures","exit_code":101,"started_at":"2026-01-02T03:04:05Z","#,
        r#""duration_ms":4200,"output":"left: \"é\"\nright","#,
        r#""tally":{"ran":7,"failed":2,"failures":["a::one","b::two"],"unfinished":1},"flaky":true,"#,
        r#""signature":{"algorithm":"","key_id":"","value":""}}"#,
    );
    const STORED: &str = r#"{
  "version": 1,
  "spec": "add-login",
  "intent": "1f2e",
  "tree": "4b825dc6",
  "check": "check-1",
  "run": "cargo test",
  "place": "isolated",
  "outcome": "known-failures",
  "exit_code": 101,
  "started_at": "2026-01-02T03:04:05Z",
  "duration_ms": 4200,
  "output": "left: \"é\"\nright",
  "tally": {
    "ran": 7,
    "failed": 2,
    "failures": [
      "a::one",
      "b::two"
    ],
    "unfinished": 1
  },
  "flaky": true,
  "signature": {
    "algorithm": "hmac-sha256",
    "key_id": "5501176447225e83",
    "value": "84a8d1171eacc63c4e1773c9fbea076cb8fd228f637575faa1d5e9658e3317af"
  }
}"#;

    /// A receipt in which no field is left out of the JSON.
    fn full_receipt() -> Receipt {
        Receipt {
            version: 1,
            subject: Subject { spec: "add-login".into(), intent: "1f2e".into(), tree: TreeId::new("4b825dc6") },
            check: "check-1".into(),
            run: "cargo test".into(),
            place: Place::Isolated,
            outcome: Outcome::KnownFailures,
            exit_code: Some(101),
            started_at: "2026-01-02T03:04:05Z".into(),
            duration_ms: 4200,
            output: "left: \"é\"\nright".into(),
            test_report: TestReport {
                ran: Some(7),
                failed: 2,
                failures: ["b::two".into(), "a::one".into()].into(),
                unfinished: 1,
                ..TestReport::default()
            },
            flaky: true,
            signature: Signature::default(),
        }
    }

    #[test]
    fn the_signed_bytes_and_the_stored_json_never_change() {
        let key = SigningKey::from_secret(SECRET);
        let receipt = full_receipt().signed_by(&key);
        assert_eq!(String::from_utf8(receipt.signed_bytes()).unwrap(), SIGNED);
        assert_eq!(serde_json::to_string_pretty(&receipt).unwrap(), STORED);

        let read: Receipt = serde_json::from_str(STORED).unwrap();
        assert_eq!(read, receipt);
        assert!(read.is_trusted(&key));
    }

    #[test]
    fn a_missing_file_or_program_a_time_out_a_flaky_red_and_no_tests_are_no_real_reds() {
        let red = |run: &str, output: &str| Receipt {
            outcome: Outcome::Failed,
            flaky: false,
            run: run.into(),
            output: output.into(),
            test_report: crate::proof::reading::read_output(output),
            ..full_receipt()
        };
        assert!(red("pytest", "1 failed in 0.1s").is_real_red());
        assert!(red("sh test.sh", "sh: 0: cannot open slug.sh: No such file").is_real_red());
        for receipt in [
            red("pytest -k new", "3 deselected in 0.1s"),
            red("sh tests/new.sh", "sh: 0: cannot open tests/new.sh: No such file"),
            red("python3 new.py", "python3: can't open file './new.py': [Errno 2] No such file or directory"),
            red("node new.js", "Error: Cannot find module './new.js'\n  requireStack: []\n}\n\nNode.js v20.20.2"),
            red("make new", "make: *** No rule to make target 'new'.  Stop."),
            Receipt { flaky: true, ..red("false", "") },
            Receipt { outcome: Outcome::TimedOut, ..red("sleep 9", "") },
            Receipt { outcome: Outcome::Missing, ..red("gone", "") },
        ] {
            assert!(!receipt.is_real_red(), "{}", receipt.run);
        }
    }

    #[test]
    fn an_empty_test_report_and_a_steady_result_are_not_among_the_signed_bytes() {
        let receipt = Receipt { test_report: TestReport::default(), flaky: false, ..full_receipt() };
        let left_out = SIGNED.find(r#""tally""#).unwrap()..SIGNED.find(r#""signature""#).unwrap();
        assert_eq!(String::from_utf8(receipt.signed_bytes()).unwrap(), SIGNED.replace(&SIGNED[left_out], ""));
    }
}
