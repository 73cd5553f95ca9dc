//! A spec: a markdown file with YAML front matter, read as people really type it.

mod check;
pub mod edit;
mod fields;
mod front_matter;
mod gate;
mod id;
mod inner_path;
mod intent;
mod limits;
mod outline;
mod plain;
mod repair;
#[cfg(test)]
mod tests;

pub use check::{Check, Verification};
pub use fields::{Priority, Risk, Scope};
pub use gate::{Declared, Gate, Topic, is_placeholder};
pub use id::SpecId;
pub use inner_path::InnerPath;
pub use intent::Intent;
pub use limits::{Amount, Budget, TimeLimit};
#[cfg(fuzzing)]
pub use outline::short_cut_agrees;
use outline::{Outline, Section};

use crate::base::code::Code;
use crate::base::finding::Finding;
use crate::base::text;

pub const MAX_BYTES: u64 = crate::host::fs::MIB;

#[derive(Debug, Clone)]
pub struct Spec {
    pub id: SpecId,
    pub title: String,
    /// `None` when any agent may take it.
    pub agent: Option<String>,
    pub risk: Risk,
    pub priority: Priority,
    pub depends_on: Vec<String>,
    /// The specs whose promises it retires, once it is accepted.
    pub supersedes: Vec<String>,
    pub imported_from: Option<String>,
    pub verification: Verification,
    pub scope: Scope,
    pub budget: Budget,
    pub gate: Gate,
    pub criteria: Vec<String>,
    /// What the criteria section says besides its items, such as subheadings and tables.
    criteria_notes: Vec<String>,
    constraints: Vec<String>,
    /// Stands in for the text that was let go of.
    abridged: Option<intent::Digests>,
    pub lines: Lines,
    /// What is wrong with the file. With an error among these, the other fields are a best effort.
    pub findings: Vec<Finding>,
}

/// How much of a spec its reader needs. A whole queue is far smaller and quicker without its text.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Need {
    Everything,
    /// Readiness, findings and the digest of its intent.
    Intent,
    /// Its intent then matches no record.
    Readiness,
    /// Its front matter and its errors, for one that is past the inbox.
    Heading,
}

/// Where findings about the whole queue point to.
#[derive(Debug, Clone, Copy)]
pub struct Lines {
    pub id: usize,
    pub depends_on: usize,
    pub supersedes: usize,
    pub has_front_matter: bool,
}

impl Spec {
    /// Never fails: a spec that cannot be read is still listed, and keeps its id.
    pub fn parse(content: &str, file_stem: &str) -> Self {
        Self::parse_for(Need::Everything, content, file_stem)
    }

    pub fn parse_for(need: Need, content: &str, file_stem: &str) -> Self {
        let mut spec = Self::blank(file_stem);
        spec.findings.extend(conflict_marker(content));
        let mut body = 0;
        match front_matter::locate(content) {
            Ok(Some(front)) => {
                body = front.body;
                spec.lines.has_front_matter = true;
                fields::read(&content[front.yaml.clone()], front.first_line, &mut spec);
            }
            Ok(None) => {}
            Err(unclosed) => {
                fields::salvage(content, &mut spec);
                spec.findings.push(unclosed);
            }
        }
        if need != Need::Heading || spec.title.is_empty() || !spec.gate.is_passed() {
            spec.read_body(content, &Outline::of(content, body));
        }
        if need != Need::Everything {
            spec.abridge(if need == Need::Intent { spec.digests() } else { Default::default() });
        }
        if let Err(reason) = SpecId::parse(spec.id.as_str()) {
            spec.findings.push(id::invalid(1, &reason));
        }
        spec
    }

    pub fn unreadable(file_stem: &str, finding: Finding) -> Self {
        Self { title: file_stem.to_owned(), findings: vec![finding], ..Self::blank(file_stem) }
    }

    fn blank(file_stem: &str) -> Self {
        Self {
            id: SpecId::from_file_stem(file_stem),
            title: String::new(),
            agent: None,
            risk: Risk::Medium,
            priority: Priority::Unset,
            depends_on: Vec::new(),
            supersedes: Vec::new(),
            imported_from: None,
            verification: Verification::Checks(Vec::new()),
            scope: Scope::default(),
            budget: Budget::default(),
            gate: Gate::default(),
            criteria: Vec::new(),
            criteria_notes: Vec::new(),
            constraints: Vec::new(),
            abridged: None,
            lines: Lines { id: 1, depends_on: 1, supersedes: 1, has_front_matter: false },
            findings: Vec::new(),
        }
    }

    fn read_body(&mut self, content: &str, outline: &Outline) {
        (self.gate.decisions, self.gate.notes) = outline.entries(content, Section::GrillGate);
        (self.criteria, self.criteria_notes) = outline.entries(content, Section::Criteria);
        self.criteria.retain(|criterion| !is_placeholder(criterion));
        let (items, notes) = outline.entries(content, Section::Constraints);
        self.constraints = items;
        self.constraints.extend(notes);
        if self.title.is_empty() {
            self.title = outline.first_heading.clone().unwrap_or_else(|| self.id.to_string());
        }
        if let Some(offset) = outline.open_fence {
            let message = "this code fence is never closed, so all that follows is read as code";
            self.findings
                .push(Finding::warning(Code::OpenFence, text::line_at(content, offset), message).hint("close it"));
        }
    }

    /// Keeps only whether it is grilled, and whether it has a criterion and a check.
    fn abridge(&mut self, digests: intent::Digests) {
        self.gate = Gate { declared: self.gate.is_passed().then_some(Declared::Completed), ..Gate::default() };
        self.criteria = Vec::from_iter(self.criteria.first().map(|_| String::new()));
        (self.criteria_notes, self.constraints, self.abridged) = (Vec::new(), Vec::new(), Some(digests));
        if let Verification::Checks(checks) = &mut self.verification {
            *checks = Vec::from_iter(checks.first().map(|_| Check::shell("", "")));
        }
    }

    pub fn first_error(&self) -> Option<&Finding> {
        self.findings.iter().find(|finding| finding.is_error())
    }
}

/// For other files that have front matter: its keys, and the text after it.
pub fn split_front_matter(content: &str) -> Result<Option<(crate::base::yaml::Node, &str)>, Finding> {
    let Some(front) = front_matter::locate(content)? else { return Ok(None) };
    Ok(Some((crate::base::yaml::parse(&content[front.yaml], front.first_line)?, &content[front.body..])))
}

/// All of it, if it has no front matter that can be read.
pub fn body_of(content: &str) -> &str {
    split_front_matter(content).ok().flatten().map_or(content, |(_, body)| body)
}

/// A conflict that git left, unless it is quoted whole inside a code fence.
pub fn conflict_marker(content: &str) -> Option<Finding> {
    memchr::memchr(b'<', content.as_bytes()).filter(|&first| content[first..].contains("<<<<<<< "))?;
    let mut fenced = false;
    let mut opened = None;
    for (number, line) in (1..).zip(content.lines()) {
        if opened.is_none() && (line.starts_with("```") || line.starts_with("~~~")) {
            fenced = !fenced;
        } else if line.starts_with("<<<<<<< ") && !fenced {
            opened = opened.or(Some(number));
        } else if let Some(first) = opened.filter(|_| line.starts_with(">>>>>>> ")) {
            let finding = Finding::error(Code::ConflictMarker, first, "a merge conflict is not resolved");
            return Some(finding.hint("keep one side, and delete the marker lines"));
        }
    }
    None
}
