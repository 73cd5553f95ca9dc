//! Patterns for lines of output, which cost next to nothing until a line comes near to fitting.

use std::sync::OnceLock;

use regex::Regex;

pub struct Pattern {
    /// Text that every fitting line holds.
    hint: &'static str,
    source: &'static str,
    compiled: OnceLock<Regex>,
}

impl Pattern {
    pub const fn new(hint: &'static str, source: &'static str) -> Self {
        Self { hint, source, compiled: OnceLock::new() }
    }

    /// The first `N` groups, if the line fits. A group that took no part is empty.
    pub fn parts<'t, const N: usize>(&self, line: &'t str) -> Option<[&'t str; N]> {
        if !line.contains(self.hint) {
            return None;
        }
        let regex = self.compiled.get_or_init(|| Regex::new(self.source).expect("the built-in patterns are valid"));
        let found = regex.captures(line)?;
        Some(std::array::from_fn(|place| found.get(place + 1).map_or("", |part| part.as_str())))
    }

    pub fn fits(&self, line: &str) -> bool {
        self.parts::<0>(line).is_some()
    }
}

/// The number that stands right before one of these words: 2 for `passed` in `2 passed, 3 subtests passed`.
pub fn number_before(summary: &str, words: &[&str]) -> u64 {
    let pieces: Vec<&str> = summary.split(|letter: char| !letter.is_ascii_alphanumeric()).collect();
    let numbers = pieces.windows(2).filter(|pair| words.contains(&pair[1]));
    numbers.filter_map(|pair| pair[0].parse().ok()).fold(0, u64::saturating_add)
}
