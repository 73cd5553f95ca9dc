//! What a planner says of the code, and whether the places that it cites exist.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::host::mask;
use crate::spec::InnerPath;

/// The most characters of one sentence of the planner's.
pub const MAX_SENTENCE: usize = 1000;

/// Gives the number of lines in a file of the project, or `None` if there is no such file.
pub type Lines<'a> = &'a dyn Fn(&InnerPath) -> Option<usize>;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Fact {
    pub fact: String,
    pub path: String,
    pub line: usize,
}

impl Fact {
    pub fn tidy(&mut self) {
        self.fact = tidy(&self.fact);
        self.path = tidy(&self.path);
    }

    pub fn fault(&self, lines: Lines<'_>) -> Option<String> {
        fault_of_place(&self.path, self.line, lines)
    }

    pub fn in_words(&self) -> String {
        format!("{} ({}:{})", self.fact, self.path, self.line)
    }
}

/// A model's words as one masked line that cannot drive a terminal.
pub fn tidy(words: &str) -> String {
    mask::excerpt(&crate::base::text::inert(words), MAX_SENTENCE)
}

/// The faults of the places that a sentence cites in passing, such as `src/notes.py:12`.
pub fn faults_in_words(words: &str, lines: Lines<'_>) -> Vec<String> {
    let mut faults = Vec::new();
    for word in words.split(|letter: char| letter.is_whitespace() || "()`'\",;".contains(letter)) {
        let Some((path, rest)) = word.split_once(':') else { continue };
        let digits = rest.split(|letter: char| !letter.is_ascii_digit()).next().unwrap_or(rest);
        // Without a folder it may be a host and a port, and without an extension a route or an image.
        let is_a_file = path.rsplit_once('/').is_some_and(|(_, name)| name.contains('.'));
        if is_a_file && let Ok(line) = digits.parse() {
            faults.extend(fault_of_place(path, line, lines));
        }
    }
    faults
}

fn fault_of_place(path: &str, line: usize, lines: Lines<'_>) -> Option<String> {
    let count = InnerPath::try_from(path.to_owned()).ok().and_then(|path| lines(&path));
    match count {
        None => Some(format!("it cites {path}:{line}, and the project has no such file")),
        Some(count) if line == 0 || line > count => {
            Some(format!("it cites {path}:{line}, and that file has lines 1 to {count}"))
        }
        Some(_) => None,
    }
}
