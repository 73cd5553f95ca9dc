//! JUnit XML, as Maven, Gradle and many other tools write it.

use roxmltree::{Document, Node};

use super::run::{Case, Run, Status};
use crate::host::fs;

pub const MAX_BYTES: u64 = 64 * fs::MIB;
/// The parser takes a stack frame for each level.
const MAX_DEPTH: usize = 100;

/// Parses any runner's XML. Gives `None` unless it is well-formed, and within the limit on nesting.
pub fn parse(xml: &str) -> Option<Document<'_>> {
    let xml = xml.trim_start_matches('\u{feff}').trim_start();
    let mut depth: usize = 0;
    let mut rest = xml;
    while let Some((_, tag)) = rest.split_once('<') {
        let ends = [("![CDATA[", "]]>"), ("!--", "-->"), ("?", "?>")];
        if let Some((_, end)) = ends.iter().find(|(start, _)| tag.starts_with(start)) {
            rest = tag.split_once(end)?.1;
            continue;
        }
        let length = length_of_tag(tag)?;
        if tag.starts_with('/') {
            depth = depth.checked_sub(1)?;
        } else if !tag[..length].ends_with('/') {
            depth += 1;
        }
        if depth > MAX_DEPTH {
            return None;
        }
        rest = &tag[length..];
    }
    Document::parse(xml).ok()
}

/// Up to its `>`, which an attribute may hold too.
fn length_of_tag(tag: &str) -> Option<usize> {
    let mut quote = None;
    tag.bytes().position(|byte| {
        match quote {
            Some(opening) if opening == byte => quote = None,
            None if byte == b'"' || byte == b'\'' => quote = Some(byte),
            _ => {}
        }
        quote.is_none() && byte == b'>'
    })
}

/// Reads a report. `folder` goes before each class's name. Gives `None` unless it is well-formed.
pub fn read(xml: &str, folder: &str) -> Option<Run> {
    let document = parse(xml)?;
    let mut run = Run::default();
    for node in document.descendants().filter(|node| node.has_tag_name("testcase")) {
        let class = node.attribute("classname").unwrap_or_default();
        let name = node.attribute("name").unwrap_or_default();
        let old_name: Vec<&str> = ["classname", "name"].iter().filter_map(|key| node.attribute(*key)).collect();
        run.cases.push(Case::new(format!("{folder}{class}"), name, status_of(node)).once_called(old_name.join("::")));
    }
    run.counts = Some(run.named());
    Some(run)
}

fn status_of(case: Node<'_, '_>) -> Status {
    let child = |tag: &str| case.children().find(|child| child.has_tag_name(tag));
    if let Some(failure) = child("failure") {
        // Gradle calls every red a failure, and only the class of what was thrown tells them apart.
        let thrown = failure.attribute("type").unwrap_or_default();
        let is_error = thrown.contains('.')
            && (thrown.ends_with("Exception") || thrown.ends_with("Error"))
            && !["Assert", "Failure", "Comparison"].iter().any(|word| thrown.contains(word));
        return if is_error { Status::ERROR } else { Status::ASSERTION };
    }
    if child("error").is_some() {
        Status::ERROR
    } else if child("skipped").is_some() {
        Status::Skipped
    } else if child("flakyFailure").or(child("flakyError")).is_some() {
        Status::Flaky
    } else {
        Status::Passed
    }
}
