//! The keys at the top of another tool's markdown file.

use crate::base::error::Result;
use crate::base::yaml::{Node, Value};
use crate::spec;

/// A source's front matter, if it has any.
pub struct FrontMatter(Option<Node>);

impl FrontMatter {
    /// Splits a file into its front matter and its body. `shown` names the file in an error.
    pub fn split<'a>(content: &'a str, shown: &str) -> Result<(Self, &'a str)> {
        match spec::split_front_matter(content).map_err(|finding| finding.at(shown))? {
            Some((keys, body)) => Ok((Self(Some(keys)), body)),
            None => Ok((Self(None), content)),
        }
    }

    pub fn text(&self, key: &str) -> Option<String> {
        self.list(key).into_iter().next()
    }

    pub fn list(&self, key: &str) -> Vec<String> {
        let Some(node) = self.0.as_ref().and_then(|keys| keys.get(key)) else { return Vec::new() };
        node.items().iter().filter_map(Node::text).map(str::to_owned).collect()
    }

    /// A remark on each key that says something and is not among the known ones.
    pub fn unmapped(&self, known: &[&str]) -> Vec<String> {
        let Some(Node { value: Value::Map(fields), .. }) = &self.0 else { return Vec::new() };
        let mut remarks = Vec::new();
        for field in fields {
            let key = &field.key;
            let is_known = known.iter().any(|name| name.eq_ignore_ascii_case(key));
            if !is_known && !field.node.items().is_empty() {
                remarks.push(format!("`{key}` has no place in a spec: {}", self.list(key).join(", ")));
            }
        }
        remarks
    }
}
