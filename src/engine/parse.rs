//! Reads a definition from YAML, and holds it to the rules.

use super::{Definition, validate};
use crate::base::code::Code;
use crate::base::finding::Finding;
use crate::base::yaml;

impl Definition {
    pub fn parse(source: &str) -> Result<Self, Finding> {
        let node = yaml::parse(source, 1)?;
        let definition = node.read()?;
        validate::findings(&definition, &node).into_iter().find(Finding::is_error).map_or(Ok(definition), Err)
    }

    /// All that is wrong with a user's definition, which needs an id too.
    pub fn examine(source: &str) -> Vec<Finding> {
        let examined = yaml::parse(source, 1).and_then(|node| {
            let definition: Self = node.read()?;
            let nameless = definition.id.trim().is_empty().then(|| {
                Finding::error(Code::BadValue, node.line, "missing field `id`").hint("give the definition an id")
            });
            Ok(nameless.into_iter().chain(validate::findings(&definition, &node)).collect())
        });
        examined.unwrap_or_else(|finding| vec![finding])
    }
}
