//! Comments and attributes that tell a linter or a type checker to look away.

use super::tree::Tree;

pub struct Suppression {
    /// The tools that obey it.
    pub tools: &'static [&'static str],
    pub extent: Extent,
    pub rules: Rules,
    pub text: String,
    pub line: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    /// A line, a statement or a definition.
    Local,
    /// The file, or the rest of it.
    File,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Rules {
    All,
    Named,
}

/// A comment's words, without spaces and in lower case; its extent; and the tools that obey it.
pub type Directive = (&'static str, Extent, &'static [&'static str]);

/// Each comment that holds a directive. Of two that begin alike, the longer must come first.
pub fn in_comments(tree: &Tree, directives: &[Directive]) -> Vec<Suppression> {
    let mut found = Vec::new();
    for comment in &tree.comments {
        // One comment may hold several, as in `# type: ignore # noqa`.
        for part in comment.text.split('#') {
            let words: String = part.trim_start_matches(['/', '*']).split_whitespace().collect();
            let words = words.to_lowercase();
            for &(opening, extent, tools) in directives {
                if let Some(rest) = words.strip_prefix(opening) {
                    let text = comment.text.trim().to_owned();
                    found.push(Suppression { tools, extent, rules: rules_in(rest), text, line: comment.line });
                    break;
                }
            }
        }
    }
    found
}

/// Reads what follows a directive. An explanation comes after `--` or `//`.
fn rules_in(rest: &str) -> Rules {
    let list = rest.split("--").next().unwrap_or_default().split('/').next().unwrap_or_default();
    let mut names =
        list.split(|letter: char| !letter.is_alphanumeric() && letter != '-').filter(|name| !name.is_empty());
    if names.clone().next().is_none() || names.any(|name| name == "all") { Rules::All } else { Rules::Named }
}
