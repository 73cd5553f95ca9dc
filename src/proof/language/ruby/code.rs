//! How Ruby tests are written.

use crate::proof::code::{Code, Syntax};

pub struct Source;

impl Code for Source {
    fn syntax(&self) -> Syntax {
        Syntax {
            groups: &[r"^(RSpec\.)?(describe|context|suite)\b"],
            definitions: &["def", "class"],
            ..Syntax::default()
        }
    }
}
