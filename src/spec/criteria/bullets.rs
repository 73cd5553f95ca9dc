//! Bullets that markdown does not know, as word processors and chats leave them: `•`, or `-` and a no-break space.

use crate::spec::outline::{flatten, without_checkbox};

const GLYPHS: [char; 12] = ['•', '◦', '‣', '⁃', '▪', '▫', '●', '○', '·', '☐', '☑', '\u{f0b7}'];

/// A list item, and the bullets on the lines after it that markdown has taken into it. An indented one is a part of it.
pub fn in_item(source: &str) -> Vec<String> {
    let (item, mut bullets) = split(source, 0);
    bullets.insert(0, flatten(&item));
    bullets
}

/// The bullets in a paragraph, without any words that lead in to them. `None` if it has none.
pub fn in_text(source: &str) -> Option<Vec<String>> {
    let first = source.lines().find(|line| after_bullet(line).is_some())?;
    let (_, bullets) = split(source, indent_of(first));
    Some(bullets)
}

/// Whether the text starts with such a bullet.
pub fn opens(source: &str) -> bool {
    source.lines().next().and_then(after_bullet).is_some()
}

/// Splits text at each bullet that is indented no further than this. Gives what is before the first, and each bullet.
fn split(source: &str, indent: usize) -> (String, Vec<String>) {
    let mut before = String::new();
    let mut bullets: Vec<String> = Vec::new();
    for line in source.split_inclusive('\n') {
        match after_bullet(line) {
            Some(words) if indent_of(line) <= indent => bullets.push(words.to_owned()),
            _ => bullets.last_mut().unwrap_or(&mut before).push_str(line),
        }
    }
    (before, bullets.iter().map(|bullet| flatten(bullet)).collect())
}

fn indent_of(line: &str) -> usize {
    line.chars().take_while(|letter| letter.is_whitespace()).count()
}

/// The rest of a line that opens with such a bullet.
fn after_bullet(line: &str) -> Option<&str> {
    let unindented = line.trim_start();
    let rest = match unindented.strip_prefix(GLYPHS) {
        Some(rest) => rest,
        None => {
            let (marker, rest) = unindented.split_once(char::is_whitespace)?;
            let with_its_spaces = &line[..line.len() - rest.len()];
            if !is_marker(marker) || with_its_spaces.is_ascii() {
                return None;
            }
            rest
        }
    };
    Some(without_checkbox(rest.trim_start()).trim_start())
}

fn is_marker(word: &str) -> bool {
    match word.strip_suffix(['.', ')']) {
        Some(number) => !number.is_empty() && number.bytes().all(|byte| byte.is_ascii_digit()),
        None => ["-", "*", "+"].contains(&word),
    }
}
