//! Reads a definition from YAML, and holds it to the rules.

use super::{Definition, validate};
use crate::base::code::Code;
use crate::base::finding::Finding;
use crate::base::yaml;

impl Definition {
    /// Reads a definition, and refuses it at its first error.
    pub fn parse(source: &str) -> Result<Self, Finding> {
        let node = yaml::parse(source, 1)?;
        let definition = node.read()?;
        match validate::findings(&definition, &node).into_iter().find(Finding::is_error) {
            Some(error) => Err(error),
            None => Ok(definition),
        }
    }

    /// Lists all that is wrong with a user's definition, which needs an id too.
    pub fn examine(source: &str) -> Vec<Finding> {
        findings_if_readable(source).unwrap_or_else(|unreadable| vec![unreadable])
    }
}

fn findings_if_readable(source: &str) -> Result<Vec<Finding>, Finding> {
    let node = yaml::parse(source, 1)?;
    let definition: Definition = node.read()?;
    let mut findings = Vec::new();
    if definition.id.trim().is_empty() {
        findings
            .push(Finding::error(Code::BadValue, node.line, "missing field `id`").hint("give the definition an id"));
    }
    findings.extend(validate::findings(&definition, &node));
    Ok(findings)
}
