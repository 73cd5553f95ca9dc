//! JUnit XML, as Maven, Gradle and many other tools write it.

use roxmltree::Node;

use super::run::{Case, Run, Status};
use crate::host::fs;

pub const MAX_BYTES: u64 = 64 * fs::MIB;

/// Reads a report. `folder` goes before each class's name. Gives `None` unless it is well-formed.
pub fn read(xml: &str, folder: &str) -> Option<Run> {
    let document = roxmltree::Document::parse(xml.trim_start_matches('\u{feff}').trim_start()).ok()?;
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
