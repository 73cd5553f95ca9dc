//! Reads a file's text into a spec, keeping as much of it as the reader needs.

use super::digests::Digests;
use super::outline::{Outline, Section};
use super::{
    Check, Declared, Gate, Spec, SpecId, Verification, conflict_marker, fields, front_matter, id, is_placeholder,
};
use crate::base::code::Code;
use crate::base::finding::Finding;
use crate::base::text;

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
    fn abridge(&mut self, digests: Digests) {
        self.gate = Gate { declared: self.gate.is_passed().then_some(Declared::Completed), ..Gate::default() };
        self.criteria = Vec::from_iter(self.criteria.first().map(|_| String::new()));
        (self.criteria_notes, self.constraints, self.abridged) = (Vec::new(), Vec::new(), Some(digests));
        if let Verification::Checks(checks) = &mut self.verification {
            *checks = Vec::from_iter(checks.first().map(|_| Check::shell("", "")));
        }
    }
}
