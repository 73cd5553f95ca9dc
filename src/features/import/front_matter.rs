//! The keys at the top of another tool's markdown file.

use crate::base::yaml::{Node, Value};

/// A source's front matter, if it has any.
pub struct Keys(pub Option<Node>);

impl Keys {
    pub fn text(&self, key: &str) -> Option<String> {
        self.list(key).into_iter().next()
    }

    pub fn list(&self, key: &str) -> Vec<String> {
        let items = self.0.iter().filter_map(|keys| keys.get(key)).flat_map(Node::items);
        items.filter_map(Node::text).map(str::to_owned).collect()
    }

    /// A remark on each other key that says something.
    pub fn all_but(&self, known: &[&str]) -> Vec<String> {
        let Some(Node { value: Value::Map(fields), .. }) = &self.0 else { return Vec::new() };
        let others = fields.iter().filter(|field| !known.iter().any(|key| key.eq_ignore_ascii_case(&field.key)));
        let remark = |key: &String| format!("`{key}` has no place in a spec: {}", self.list(key).join(", "));
        others.filter(|field| !field.node.items().is_empty()).map(|field| remark(&field.key)).collect()
    }
}
