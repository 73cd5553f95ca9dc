//! New comments and attributes that silence a linter or a type checker which a check runs.

use std::collections::HashMap;

use crate::base::text;
use crate::proof::code::suppression::{Extent, Rules, Suppression};
use crate::proof::rules::flag::{Doubt, FlagKind};
use crate::proof::rules::steering::CheckScripts;
use crate::proof::rules::test_file::{Purpose, TestFile};

pub fn judge(before: Option<&TestFile>, after: &TestFile, scripts: &CheckScripts) -> Vec<Doubt> {
    let suppressions = |file: &TestFile| file.outline.code.suppressions(&file.outline.tree);
    let key = |one: &Suppression| (one.text.split_whitespace().collect::<String>(), one.extent == Extent::File);
    let mut known: HashMap<_, usize> = HashMap::new();
    for old in before.map(suppressions).unwrap_or_default() {
        *known.entry(key(&old)).or_default() += 1;
    }
    let does_nothing_else = before.is_some_and(|before| has_same_code(before, after));
    let mut doubts = Vec::new();
    for new in suppressions(after) {
        if let Some(count) = known.get_mut(&key(&new)).filter(|count| **count > 0) {
            *count -= 1;
            continue;
        }
        let Some(tool) = new.tools.iter().find(|tool| scripts.runs(tool)) else {
            continue;
        };
        let counts = match (new.extent, new.rules) {
            (Extent::File, Rules::All) => true,
            _ if is_among_tests(after, new.line) => false,
            (Extent::Local, Rules::Named) => does_nothing_else,
            _ => true,
        };
        if counts {
            let reason =
                format!("`{}` silences {tool}, which a check runs", text::shorten(&text::one_line(&new.text), 80));
            doubts.push(Doubt { line: Some(new.line), ..Doubt::new(FlagKind::CheckSilenced, reason) });
        }
    }
    doubts
}

fn is_among_tests(file: &TestFile, line: usize) -> bool {
    let line_at = |offset| text::line_at(&file.outline.tree.text, offset);
    let outermost = file.items().filter(|(_, item)| item.is_for_tests && !file.outline.is_inline_test(item.parent));
    file.purpose == Purpose::Tests
        || outermost.into_iter().any(|(_, item)| (line_at(item.span.start)..=line_at(item.span.end)).contains(&line))
}

/// Whether two versions differ in nothing but comments and attributes.
fn has_same_code(before: &TestFile, after: &TestFile) -> bool {
    fn tokens(file: &TestFile) -> impl Iterator<Item = &str> {
        let is_attribute = |kind: &str| kind.ends_with("attribute_item") || kind == "annotation";
        let parts = file.outline.tree.root.walk_into(move |node| !is_attribute(node.kind));
        parts.map(|node| node.text.as_str()).filter(|text| !text.is_empty())
    }
    tokens(before).eq(tokens(after))
}
