//! Learns the secrets in what the `copy` setting brings into workspaces, so that they are masked.

use std::path::Path;

use crate::base::text::Text;
use crate::host::{fs, mask};

/// How deep in a copied folder, and among how many of its entries, files with secrets are looked for.
const FOLDER_DEPTH: usize = 2;
const FOLDER_ENTRIES: usize = 200;

/// In a folder, only the files with a likely name are read.
pub fn learn(path: &Path) {
    if !path.is_dir() {
        return learn_from_file(path);
    }
    for entry in walkdir::WalkDir::new(path).max_depth(FOLDER_DEPTH).into_iter().flatten().take(FOLDER_ENTRIES) {
        let name = entry.file_name().to_string_lossy();
        if name.split('.').any(|part| part == "env") || mask::is_secret_name(&name) {
            learn_from_file(entry.path());
        }
    }
}

fn learn_from_file(path: &Path) {
    // What is large holds no settings.
    let Ok(Some(bytes)) = fs::read(path, fs::MIB) else { return };
    // One stray byte must not unmask the rest of the file.
    let content =
        Text::decode(bytes.clone()).map_or_else(|_| String::from_utf8_lossy(&bytes).into(), |text| text.content);
    mask::learn_from_file(&content);
    // A file such as `master.key` is the secret as a whole.
    let is_named_so = path.file_name().is_some_and(|name| mask::is_secret_name(&name.to_string_lossy()));
    if (is_named_so && content.split_whitespace().count() == 1) || content.contains(" PRIVATE KEY-----") {
        for line in content.lines().filter(|line| !line.contains(char::is_whitespace)) {
            mask::learn(line);
        }
    }
}
