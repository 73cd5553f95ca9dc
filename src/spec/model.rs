//! What a spec holds once it is read.

use super::digests::{Coverage, Digests};
use super::{Attachment, Budget, Gate, Priority, Risk, Scope, SpecId, Staffing, Verification};
use crate::base::code::Code;
use crate::base::finding::Finding;

/// One piece of work: what was decided, and how it is checked.
#[derive(Debug, Clone)]
pub struct Spec {
    pub id: SpecId,
    pub title: String,
    /// The agent that is to take it, or `None` when any may.
    pub agent: Option<String>,
    pub staffing: Staffing,
    pub risk: Risk,
    pub priority: Priority,
    pub depends_on: Vec<String>,
    /// The specs whose promises it retires, once it is accepted.
    pub supersedes: Vec<String>,
    pub imported_from: Option<String>,
    pub verification: Verification,
    /// A person approves its tests before its code is written.
    pub tests_first: bool,
    pub scope: Scope,
    pub budget: Budget,
    pub gate: Gate,
    pub criteria: Vec<String>,
    pub attachments: Vec<Attachment>,
    /// The criteria section's items, or else its paragraphs, where those are not all of `criteria` as they stand.
    /// Stored digests are of these.
    pub(super) criteria_entries: Option<Vec<String>>,
    /// What the criteria section says besides those, such as subheadings and tables.
    pub(super) criteria_notes: Vec<String>,
    pub(super) constraints: Vec<String>,
    /// What its Definition of Done says, a block to a string.
    pub(super) definition_of_done: Vec<String>,
    pub(super) coverage: Coverage,
    /// The digests that stand in for its text, when that was dropped after reading.
    pub(super) abridged: Option<Digests>,
    pub lines: Lines,
    /// What is wrong with the file. With an error among these, the other fields are a best effort.
    pub findings: Vec<Finding>,
}

/// The lines of the keys that findings about the whole queue point to.
#[derive(Debug, Clone, Copy)]
pub struct Lines {
    pub id: usize,
    pub depends_on: usize,
    pub supersedes: usize,
    pub attachments: Option<usize>,
    pub has_front_matter: bool,
}

impl Spec {
    /// A spec whose file cannot be read, so that it is still listed under the file's name.
    pub fn unreadable(file_stem: &str, finding: Finding) -> Self {
        Self { title: file_stem.to_owned(), findings: vec![finding], ..Self::blank(file_stem) }
    }

    pub(super) fn blank(file_stem: &str) -> Self {
        Self {
            id: SpecId::from_file_stem(file_stem),
            title: String::new(),
            agent: None,
            staffing: Staffing::default(),
            risk: Risk::Medium,
            priority: Priority::Unset,
            depends_on: Vec::new(),
            supersedes: Vec::new(),
            imported_from: None,
            verification: Verification::Checks(Vec::new()),
            tests_first: false,
            scope: Scope::default(),
            budget: Budget::default(),
            gate: Gate::default(),
            criteria: Vec::new(),
            attachments: Vec::new(),
            criteria_entries: None,
            criteria_notes: Vec::new(),
            constraints: Vec::new(),
            definition_of_done: Vec::new(),
            coverage: Coverage::Whole,
            abridged: None,
            lines: Lines { id: 1, depends_on: 1, supersedes: 1, attachments: None, has_front_matter: false },
            findings: Vec::new(),
        }
    }

    /// The first error that keeps it from being read. One with only an [obstacle](Self::obstacle_to_work) can still
    /// be shown, sent back and mended.
    pub fn first_error(&self) -> Option<&Finding> {
        self.findings.iter().find(|finding| finding.is_error() && !only_stops_work(finding))
    }

    /// The first restriction or attachment that was typed, but that work on it would go without.
    pub fn obstacle_to_work(&self) -> Option<&Finding> {
        self.findings.iter().find(|finding| finding.is_error() && only_stops_work(finding))
    }
}

fn only_stops_work(finding: &Finding) -> bool {
    matches!(finding.code, Code::MisplacedKey | Code::BadAttachment)
}
