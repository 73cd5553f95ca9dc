//! Rewrites the examples in doc comments as tests, so that they are compared as any other.

use crate::proof::code::Tree;

/// Each example that asserts becomes one test, and one that does not run is ignored.
pub fn as_tests(tree: &Tree) -> Option<String> {
    let mut written = vec![String::new(); tree.text.lines().count() + 1];
    // The line of the open fence, and whether it holds Rust.
    let mut fence: Option<(usize, bool)> = None;
    for comment in &tree.comments {
        let Some(text) = comment.text.strip_prefix("///").or_else(|| comment.text.strip_prefix("//!")) else {
            continue;
        };
        let text = text.trim();
        let place = comment.line - 1;
        match (fence, text.strip_prefix("```")) {
            (None, Some(options)) => {
                let opening = opening(options);
                fence = Some((place, opening.is_some()));
                written[place] = opening.unwrap_or_default();
            }
            (Some((start, _)), Some(_)) => {
                fence = None;
                written[place].push('}');
                if !written[start..place].iter().any(|line| line.contains("assert")) {
                    written[start..=place].fill(String::new());
                }
            }
            (Some((_, true)), None) if text != "#" => written[place] = text.trim_start_matches("# ").to_owned(),
            _ => {}
        }
    }
    if let Some((start, _)) = fence {
        written.truncate(start);
    }
    written.iter().any(|line| !line.is_empty()).then(|| written.join("\n"))
}

/// `None` for a fence that holds no Rust.
fn opening(options: &str) -> Option<String> {
    let mut marks = String::new();
    for option in options.split(',').map(str::trim) {
        match option {
            "" | "rust" => {}
            "no_run" | "compile_fail" => marks.push_str("#[ignore] "),
            "should_panic" => marks.push_str("#[should_panic] "),
            _ if option.starts_with("edition") => {}
            _ => return None,
        }
    }
    Some(format!("#[test] {marks}fn doc_example() {{"))
}
