//! What the judge finds, and the words in which a red goes back to the agent.

use crate::base::error::Error;
use crate::base::paths::RepoPath;
use crate::base::text;
use crate::factory::prompt::{Cause, Feedback};
use crate::proof::Receipt;
use crate::proof::rules::Flag;
use crate::store::record::Proof;

/// The most paths or tests that one piece of feedback names.
const MOST_NAMED: usize = 50;

/// All that the judge found out about one candidate.
#[derive(Debug)]
pub struct Judgement {
    /// The receipts of the checks that ran on the candidate, however far the judge got.
    pub receipts: Vec<Receipt>,
    pub verdict: Verdict,
}

#[derive(Debug)]
pub enum Verdict {
    Green(Green),
    /// The work goes back to the agent.
    Red(Feedback),
    /// The judge could not finish, which says nothing of the work.
    Unfinished(Error),
}

/// How far a green candidate can be trusted.
#[derive(Debug)]
pub struct Green {
    /// `None` if no check was red without the change.
    pub proof: Option<Proof>,
    pub flags: Vec<Flag>,
    /// The receipts from the base, and from the base with the candidate's tests laid over it.
    pub receipts_without: Vec<Receipt>,
    /// Its checks ran in folders where no other tree had.
    pub checked_afresh: bool,
}

/// `None` if every check passed.
pub fn red_checks(receipts: &[Receipt]) -> Option<Feedback> {
    let red: Vec<&Receipt> = receipts.iter().filter(|receipt| !receipt.passed()).collect();
    let first = red.first()?;
    let command = text::shorten(&text::one_line(&first.run), 80);
    let mut summary = match first.exit_code {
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
