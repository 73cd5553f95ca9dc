//! Why work fell short, in the words in which it goes back to an agent.

use serde::{Deserialize, Serialize};

use super::{LINKS_EXAMPLE, LINKS_VARIABLE, Unpinned};
use crate::base::paths::RepoPath;
use crate::base::text;
use crate::proof::Receipt;
use crate::proof::rules::Flag;

/// The most paths or tests that one piece of feedback names.
const MOST_NAMED: usize = 50;

/// Why an iteration fell short.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Feedback {
    pub cause: Cause,
    /// One line, with nothing in it that changes from one time to the next.
    pub summary: String,
    pub details: Vec<String>,
    pub agent_fault: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    Scope,
    Conflict,
    NoChange,
    Setup,
    Checks,
    HeldOut,
    Review,
    Gate,
    /// It is green, and some of it is not tested.
    Gaps,
}

impl Feedback {
    pub fn new(cause: Cause, summary: impl Into<String>, details: Vec<String>) -> Self {
        Self { cause, summary: summary.into(), details, agent_fault: None }
    }
}

/// `None` if every check passed.
pub fn red_checks(receipts: &[Receipt]) -> Option<Feedback> {
    let red: Vec<&Receipt> = receipts.iter().filter(|receipt| !receipt.passed()).collect();
    let first = red.first()?;
    let command = text::shorten(&text::one_line(&first.run), 80);
    let mut summary = match first.exit_code {
        Some(0) => format!("`{command}` reported failed tests, though it exited 0"),
        Some(code) => format!("`{command}` failed with exit {code}"),
        None => format!("`{command}` timed out"),
    };
    if red.len() > 1 {
        summary += &format!(", and {} more did not pass", red.len() - 1);
    }
    Some(Feedback::new(Cause::Checks, summary, red.into_iter().map(transcript).collect()))
}

fn transcript(receipt: &Receipt) -> String {
    let mut transcript = format!("$ {}\n{}\n[{}]", receipt.run, receipt.output, receipt.ending());
    for name in receipt.test_report.failures.iter().take(MOST_NAMED) {
        transcript += &format!("\nfailed: {name}");
    }
    transcript
}

/// `None` if there is no violation.
pub fn out_of_scope(violations: &[String]) -> Option<Feedback> {
    let summary = format!("it changed what it may not: {}", violations.first()?);
    let listed = violations[..violations.len().min(MOST_NAMED)].join("\n");
    Some(Feedback::new(Cause::Scope, summary, vec![listed]))
}

/// `None` if there is no such file.
pub fn conflict_markers(paths: &[RepoPath]) -> Option<Feedback> {
    if paths.is_empty() {
        return None;
    }
    let summary = format!("conflict markers are left in {}", text::count(paths.len(), "file"));
    let listed: Vec<&str> = paths.iter().map(RepoPath::as_str).collect();
    Some(Feedback::new(Cause::Conflict, summary, vec![listed.join("\n")]))
}

/// `None` if there is neither a line that no test holds nor a criterion that none stands for.
pub(super) fn gaps(unpinned: &[Unpinned], uncovered: &[Flag]) -> Option<Feedback> {
    let mut parts = Vec::new();
    let mut details = Vec::new();
    if !unpinned.is_empty() {
        parts.push(format!("no test holds {}", text::count(unpinned.len(), "line")));
        let lines: Vec<String> = unpinned.iter().take(MOST_NAMED).map(ToString::to_string).collect();
        details.push(format!("Every test still passed after each of these:\n{}", lines.join("\n")));
    }
    if !uncovered.is_empty() {
        parts.push("not every criterion has a test".to_owned());
        let lines: Vec<&str> = uncovered.iter().take(MOST_NAMED).map(|flag| flag.message.as_str()).collect();
        let how = format!("Name each criterion's tests in the file ${LINKS_VARIABLE}, as in {LINKS_EXAMPLE}");
        details.push(format!("{}\n{how}", lines.join("\n")));
    }
    (!parts.is_empty()).then(|| Feedback::new(Cause::Gaps, parts.join(", and "), details))
}
