//! Reads a condition that asks only which system the tests run on, however it is spelt.

use crate::proof::code::{Node, Role};

const SYSTEMS: [&[&str]; 3] = [&["windows", "win", "win32", "nt"], &["macos", "mac", "darwin", "osx"], &["linux"]];
/// The words that may stand beside a system's name, and say nothing more.
const FILLERS: [&str; 18] = [
    "is",
    "on",
    "os",
    "sys",
    "system",
    "platform",
    "name",
    "startswith",
    "process",
    "runtime",
    "goos",
    "target",
    "==",
    "===",
    "=",
    ".",
    "::",
    "",
];

/// Whether two marks differ only in how their conditions name one system.
pub fn asks_the_same(old: &Node, new: &Node) -> bool {
    let (Some(old_condition), Some(new_condition)) = (old.arguments().first(), new.arguments().first()) else {
        return false;
    };
    let rest = |mark: &Node| mark.arguments().iter().skip(1).filter(|other| !is_remark(other)).count();
    let system = system_in(old_condition);
    old.path() == new.path() && rest(old) + rest(new) == 0 && system.is_some() && system == system_in(new_condition)
}

fn is_remark(argument: &Node) -> bool {
    argument.role == Role::Text || argument.text_of("name") == "reason"
}

/// Its place among the systems, if the condition holds there and nowhere else.
fn system_in(condition: &Node) -> Option<usize> {
    if condition.role == Role::Text {
        return None;
    }
    let words: Vec<String> = condition.leaves().flat_map(|leaf| leaf.text.split('_')).map(str::to_lowercase).collect();
    let mut telling = words.iter().filter(|word| !FILLERS.contains(&word.as_str()));
    let name = telling.next().filter(|_| telling.next().is_none())?;
    SYSTEMS.iter().position(|names| names.contains(&name.strip_prefix("is").unwrap_or(name)))
}
