//! Reads a file's text into a spec, keeping as much of it as the reader needs.

use super::digests::Digests;
use super::outline::{Outline, Section, SectionText};
use super::{
    Check, Declared, Gate, Spec, SpecId, Verification, conflict_marker, criteria, fields, front_matter, id,
    is_placeholder, unread,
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
    /// Readiness and findings. Its intent then matches no record.
    Readiness,
    /// Its front matter and its errors, for one that is past the inbox.
    Heading,
}

impl Spec {
    /// Reads a whole spec. It never fails: a spec that cannot be read is still listed, and keeps its id.
    pub fn parse(content: &str, file_stem: &str) -> Self {
        Self::parse_for(Need::Everything, content, file_stem)
    }

    /// Reads a spec, and keeps only what is needed of it.
    pub fn parse_for(need: Need, content: &str, file_stem: &str) -> Self {
        let mut spec = Self::blank(file_stem);
        spec.findings.extend(conflict_marker(content));
        let body_start = spec.read_front_matter(content);
        if need != Need::Heading || spec.title.is_empty() || !spec.gate.is_passed() {
            let outline = Outline::of(content, body_start);
            spec.read_body(content, &outline);
            spec.findings.extend(unread::finding(content, body_start, &outline));
        }
        match need {
            Need::Everything => {}
            Need::Intent => spec.abridge(spec.digests()),
            Need::Readiness | Need::Heading => spec.abridge(Digests::default()),
        }
        if let Err(reason) = SpecId::parse(spec.id.as_str()) {
            spec.findings.push(id::invalid(1, &reason));
        }
        spec
    }

    /// Reads the keys, and returns the offset at which the markdown starts.
    fn read_front_matter(&mut self, content: &str) -> usize {
        match front_matter::locate(content) {
            Ok(Some(front)) => {
                self.lines.has_front_matter = true;
                fields::read(&content[front.yaml], front.first_line, self);
                front.body
            }
            Ok(None) => 0,
            Err(unclosed) => {
                fields::salvage(content, self);
                self.findings.push(unclosed);
                0
            }
        }
    }

    fn read_body(&mut self, content: &str, outline: &Outline) {
        let grill = outline.text_of(content, Section::GrillGate);
        self.gate.decisions = grill.entries;
        self.gate.notes = grill.notes;

        self.read_criteria(content, outline);

        let constraints = outline.text_of(content, Section::Constraints);
        self.constraints = constraints.entries;
        self.constraints.extend(constraints.notes);

        if self.title.is_empty() {
            self.title = outline.first_heading.clone().unwrap_or_else(|| self.id.to_string());
        }
        if let Some(offset) = outline.open_fence {
            let line = text::line_at(content, offset);
            let message = "this code fence is never closed, so all that follows is read as code";
            self.findings.push(Finding::warning(Code::OpenFence, line, message).hint("close it"));
        }
    }

    fn read_criteria(&mut self, content: &str, outline: &Outline) {
        let SectionText { mut entries, notes } = outline.text_of(content, Section::Criteria);
        entries.retain(|entry| !is_placeholder(entry));
        self.criteria_notes = notes;
        let definition = &outline.definition_of_done;
        if definition.is_empty() && criteria::are_plain_items(content, outline.blocks(Section::Criteria)) {
            self.criteria = entries;
            return;
        }
        self.criteria_entries = Some(entries);
        self.definition_of_done = definition.iter().map(|block| block.flattened(content)).collect();
        self.criteria = criteria::read(content, outline.blocks(Section::Criteria));
        self.criteria.extend(criteria::read(content, definition.iter()));
        self.criteria.retain(|criterion| !is_placeholder(criterion));
    }

    /// Drops its text, and keeps only whether it is grilled, and whether it has a criterion and a check.
    fn abridge(&mut self, digests: Digests) {
        let declared = if self.gate.is_passed() { Some(Declared::Completed) } else { None };
        self.gate = Gate { declared, ..Gate::default() };
        self.criteria = if self.criteria.is_empty() { Vec::new() } else { vec![String::new()] };
        self.criteria_entries = None;
        self.criteria_notes = Vec::new();
        self.constraints = Vec::new();
        if let Verification::Checks(checks) = &mut self.verification {
            *checks = if checks.is_empty() { Vec::new() } else { vec![Check::shell("", "")] };
        }
        self.abridged = Some(digests);
    }
}
