//! A patch, split into its files.

use serde::Serialize;

#[derive(Debug, Default, PartialEq, Eq, Serialize)]
pub struct FileDiff {
    pub path: String,
    /// The header's lines that tell a person something, such as `new file mode 100644` or `rename from a.rs`.
    pub remarks: Vec<String>,
    pub added: usize,
    pub removed: usize,
    /// The lines from the first `@@` on.
    pub lines: Vec<String>,
}

pub fn files(patch: &str) -> Vec<FileDiff> {
    let mut files: Vec<FileDiff> = Vec::new();
    for line in patch.lines() {
        if let Some(names) = line.strip_prefix("diff --git ") {
            files.push(FileDiff { path: path_in(names).to_owned(), ..FileDiff::default() });
        } else if let Some(file) = files.last_mut() {
            file.read(line);
        }
    }
    files
}

/// The path in `a/PATH b/PATH`. Both names are the same, unless a later line says that it is a rename.
fn path_in(names: &str) -> &str {
    let second = names.get(names.len() / 2..).unwrap_or(names).trim().trim_matches('"');
    second.strip_prefix("b/").unwrap_or(second)
}

impl FileDiff {
    fn read(&mut self, line: &str) {
        if !self.lines.is_empty() || line.starts_with("@@") {
            self.added += usize::from(line.starts_with('+'));
            self.removed += usize::from(line.starts_with('-'));
            self.lines.push(line.to_owned());
        } else if let Some(path) = line.strip_prefix("rename to ") {
            self.path = path.to_owned();
        } else if !["index ", "--- ", "+++ ", "similarity "].iter().any(|start| line.starts_with(start)) {
            self.remarks.push(line.to_owned());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_of_a_file_is_never_taken_for_a_header() {
        let patch = "diff --git a/é b/x b/é b/x\nindex 1..2\n--- a/é b/x\n+++ b/é b/x\n@@ -1 +1 @@\n--- a\n+diff --git a/y b/y\n\
            diff --git a/old b/newer\nsimilarity index 100%\nrename from old\nrename to newer\n";
        let seen: Vec<_> =
            files(patch).into_iter().map(|file| (file.path, file.added, file.removed, file.remarks)).collect();
        assert_eq!(seen, [("é b/x".into(), 1, 1, vec![]), ("newer".into(), 0, 0, vec!["rename from old".into()])]);
    }

    proptest::proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn every_header_opens_one_file(names in proptest::collection::vec("\\PC{0,12}", 0..6)) {
            let patch: String = names.iter().map(|name| format!("diff --git {name}\n@@\n+{name}\n")).collect();
            proptest::prop_assert_eq!(files(&patch).iter().filter(|file| file.added == 1).count(), names.len());
        }
    }
}
