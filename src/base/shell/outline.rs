//! What is left of a script without its comments and its layout.

use super::grammar;
use super::grammar::{Budget, children, descendants};

/// Two scripts with one outline do the same. `None` if the script cannot be parsed.
pub fn outline(script: &str) -> Option<Vec<String>> {
    let script = script.replace("\r\n", "\n");
    let parsed = grammar::parse(&script, &mut Budget::new());
    let mut outline = Vec::from_iter(script.lines().next().filter(|line| line.starts_with("#!")).map(str::to_owned));
    let counts = |kind: &str| !["comment", ";"].contains(&kind);
    for (node, _) in descendants(parsed.tree.as_ref()?.root_node()).filter(|(node, _)| counts(node.kind())) {
        let size = children(node).iter().filter(|child| counts(child.kind())).count();
        if node.child_count() == 0 || ["string", "concatenation", "expansion"].contains(&node.kind()) {
            outline.push(script.get(node.byte_range())?.to_owned());
        } else {
            // A `!` before a compound command is in no node.
            let is_negated = script.get(..node.start_byte())?.ends_with("! ");
            outline.push(format!("{} {size} {is_negated}", node.kind()));
        }
    }
    outline.extend(parsed.documents.into_values().map(|document| document.text));
    Some(outline)
}
