//! How Java tests are written.

use crate::proof::code::{Code, Syntax};

pub struct Source;

impl Code for Source {
    fn syntax(&self) -> Syntax {
        Syntax {
            skips: &["@(Disabled|Ignore)"],
            imports: &[r"^import\b"],
            groups: &["^(pub |public )?class "],
            definitions: &["class", "interface", "enum", "static", "void"],
            modifiers: &["public", "private", "static", "void"],
            ..Syntax::default()
        }
    }
}
