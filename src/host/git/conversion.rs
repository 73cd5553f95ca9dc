//! The user's settings that decide what a checkout's files look like, and which of them git ignores.

use std::path::{Path, PathBuf};

use super::Repository;
use crate::base::error::Result;
use crate::base::text;
use crate::host::{env, fs};

const WANTED: &str =
    r"^(core\.(autocrlf|eol|excludesfile|attributesfile)|filter\..+\.(clean|smudge|process|required))$";

#[derive(Default)]
pub(super) struct Conversion {
    /// Config for line ends.
    pub line_ends: String,
    /// Config for filters. Each runs in the user's own checkout, where a script that it names is theirs and not an
    /// agent's, and where its key is.
    pub filters: String,
    /// The user's global ignore patterns, then those of `info/exclude`, which outrank them.
    pub excludes: Vec<u8>,
    pub global_attributes: Vec<u8>,
    /// Those of `info/attributes`, which outrank any in the files.
    pub own_attributes: Vec<u8>,
}

impl Conversion {
    pub fn of(repository: &Repository) -> Result<Self> {
        let root = repository.root.to_string_lossy().replace('%', "%%");
        let go_home = format!(
            "cd {} || exit; unset GIT_DIR GIT_WORK_TREE GIT_OBJECT_DIRECTORY GIT_INDEX_FILE; ",
            text::shell_word(&root)
        );
        let defaults = env::folder("XDG_CONFIG_HOME", ".config").map(|config| config.join("git"));
        let mut excludes_file = defaults.as_ref().map(|folder| folder.join("ignore"));
        let mut attributes_file = defaults.map(|folder| folder.join("attributes"));
        let mut conversion = Self::default();
        for setting in repository.git(["config", "-z", "--get-regexp", WANTED]).also_exits(1).fields()? {
            let (name, value) = setting.split_once('\n').unwrap_or((&setting, "true"));
            let Some((section, key)) = name.rsplit_once('.') else { continue };
            match (section.strip_prefix("filter."), key) {
                (Some(filter), _) => conversion.filters += &filter_section(filter, key, value, &go_home),
                (None, "excludesfile") => excludes_file = named_file(&repository.root, value),
                (None, "attributesfile") => attributes_file = named_file(&repository.root, value),
                (None, _) => conversion.line_ends += &format!("[core]\n{key} = {}\n", quoted(value)),
            }
        }
        conversion.excludes = lines_of(excludes_file);
        conversion.excludes.extend(lines_of(Some(repository.common_dir.join("info/exclude"))));
        conversion.global_attributes = lines_of(attributes_file);
        conversion.own_attributes = lines_of(Some(repository.common_dir.join("info/attributes")));
        Ok(conversion)
    }
}

fn filter_section(filter: &str, key: &str, value: &str, go_home: &str) -> String {
    // Git LFS runs nothing from the files, and looks at the one that it is given.
    let runs_at_home = filter != "lfs" && key != "required" && !value.is_empty();
    let value = if runs_at_home { format!("{go_home}{value}") } else { value.to_owned() };
    format!("[filter {}]\n{key} = {}\n", quoted(filter), quoted(&value))
}

fn named_file(root: &Path, value: &str) -> Option<PathBuf> {
    match value.strip_prefix("~/") {
        Some(in_home) => Some(env::home()?.join(in_home)),
        None => Some(root.join(value)),
    }
}

/// A file's lines, each with its end. Like git, it does without a file that cannot be read.
fn lines_of(file: Option<PathBuf>) -> Vec<u8> {
    let mut lines = file.and_then(|file| fs::read(&file, 16 * fs::MIB).ok()?).unwrap_or_default();
    lines.push(b'\n');
    lines
}

/// Text as a value in a config file.
fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
}
