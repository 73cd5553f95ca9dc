//! How Go tests are written.

use crate::proof::code::{Code, Syntax};

pub struct Source;

impl Code for Source {
    fn syntax(&self) -> Syntax {
        Syntax {
            skips: &[r"\.(Skip|SkipNow)\b", "go:build"],
            exits: &[r"\bos\.Exit\b"],
            reaches_neighbours: &[r"^(def|fn|func) (init\(|TestMain)"],
            imports: &[r"^import\b"],
            definitions: &["func", "type", "const", "var"],
            ..Syntax::default()
        }
    }
}
