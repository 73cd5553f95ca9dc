//! How Rust tests are written.

use crate::base::text::file_name;
use crate::proof::blocks::Block;
use crate::proof::code::{Code, Syntax};
use crate::proof::file_names::without_extension;

pub struct Source;

impl Code for Source {
    fn syntax(&self) -> Syntax {
        Syntax {
            skips: &[r"#!?\[(ignore|cfg\((any\(\)|false))"],
            exits: &[r"\b(process|libc)(\.|::)[eE]xit\b"],
            acts_as_runner: &["test result: ok"],
            knows_of_tests: &[r"cfg!\(test\)", r"cfg\(not\(test\)\)"],
            reaches_neighbours: &["^macro_rules"],
            imports: &[r"^(pub )?(use |mod \w+;)"],
            groups: &["^(pub |public )?mod "],
            test_calls: &[r"^#\[test\]"],
            definitions: &["fn", "mod", "struct", "enum", "type", "const", "let", "static"],
            modifiers: &[r"pub(?:\(\w+\))?", "async"],
            inline_tests: &["#[cfg(test)]", "#[cfg(all(test,", "#[test]", "::test]"],
            doc_comment: Some("///"),
            ..Syntax::default()
        }
    }

    fn runs_before_tests(
        &self,
        path: &str,
        _before: &str,
        _after: &str,
        _is_import: fn(&Block<'_>) -> bool,
    ) -> Option<&'static str> {
        let is_build_script = file_name(path) == "build.rs" && !path.contains("src/");
        is_build_script.then_some("Cargo runs it before any test")
    }

    fn skips_inline_tests(&self, added: &[&str], before: &str) -> bool {
        before.contains("#[test]")
            && added.iter().any(|line| line.starts_with("#[ignore") || line.starts_with("#![cfg("))
    }

    fn module_name<'p>(&self, path: &'p str) -> Option<&'p str> {
        let mut names = without_extension(path).rsplit('/');
        let name = names.next()?;
        // A crate's root would not build if it were left empty.
        let is_root = ["main", "lib", "build"].contains(&name)
            || ["/bin/", "examples/", "benches/"].iter().any(|folder| path.contains(folder));
        if is_root {
            return None;
        }
        if name == "mod" { names.next() } else { Some(name) }
    }

    fn declares_module(&self, line: &str, name: &str) -> bool {
        line.ends_with(&format!("mod {name};"))
    }
}
