//! Validates the file of a loop definition.

use std::path::Path;

use crate::base::code::Code;
use crate::base::finding::Finding;
use crate::engine::Definition;
use crate::host::fs;

/// Lists all that is wrong with the file, which the user knows as `shown_as`. A missing file is a finding too.
pub fn validate(path: &Path, shown_as: &str) -> Vec<Finding> {
    let findings = match fs::read_text(path, fs::MIB) {
        Ok(Some(text)) => Definition::examine(&text.content),
        Ok(None) => vec![Finding::error(Code::NoSuchPath, 1, "there is no such file").hint("check the path")],
        Err(finding) => vec![finding],
    };
    findings.into_iter().map(|finding| finding.at(shown_as)).collect()
}
