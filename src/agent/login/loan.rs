//! All that an agent is to be lent, and the ways to add to that.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::de::IgnoredAny;

use super::helper::KeyHelper;
use super::renewal::Original;
use crate::base::text;
use crate::config::policy::AgentGrants;
use crate::host::{env, fs, mask, process};

/// How the names start of variables that the sandbox has its own values for, whatever a setting refers to.
const THE_SANDBOX_S: [&str; 3] = ["XDG_", "LOOP_FACTORY_", "TMP"];
const MAX_FILE_BYTES: u64 = 64 * fs::MIB;

/// What a login is lent for.
pub struct Terms<'a> {
    /// The agent's private home.
    pub home: &'a Path,
    /// A folder for the keys that helpers print, which the agent can read and not write.
    pub keys: &'a Path,
    /// The project's folder in the user's checkout.
    pub project: &'a Path,
    pub model: Option<&'a str>,
    /// Without it, the agent gets only its variables and its settings.
    pub with_stored_login: bool,
    pub grants: &'a AgentGrants,
}

/// Something that works outside the sandbox, and will not inside.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Obstacle {
    pub what: String,
    pub way_out: String,
}

#[derive(Default)]
pub struct Loan {
    pub variables: BTreeMap<String, String>,
    /// The user's own files and folders that it may read.
    pub readable: Vec<PathBuf>,
    /// The programs of the MCP servers that it is granted.
    pub programs: Vec<String>,
    /// Where its login comes from, in words.
    pub sources: Vec<String>,
    pub obstacles: Vec<Obstacle>,
    /// How long a helper's key is used before the helper runs again.
    pub(in crate::agent) key_life: Duration,
    /// The folders of the private home that hold nothing but what is lent.
    pub(super) folders: Vec<String>,
    pub(super) files: Vec<LentFile>,
    /// The user's folders, each with the place of the link to it.
    pub(super) links: Vec<(PathBuf, String)>,
    pub(super) helpers: Vec<KeyHelper>,
    /// The variables that the agent's settings set.
    pub(super) set_by_settings: BTreeMap<String, String>,
    /// The names of the variables that its settings or host policy ask for.
    pub(super) asked_for: BTreeSet<String>,
    /// Those of them that it cannot log in without.
    pub(in crate::agent) required: BTreeSet<String>,
    /// The values that name the providers in use.
    pub(super) providers: Vec<String>,
    /// The granted MCP servers that its settings have.
    pub(super) servers: BTreeSet<String>,
}

pub(super) struct LentFile {
    /// From the private home.
    pub place: String,
    pub text: String,
    /// The user's file that a renewal goes back to.
    pub original: Option<Original>,
}

impl Loan {
    pub(super) fn lend_credentials(&mut self, path: &Path, place: &str, withheld: &'static [String]) {
        let Some(text) = self.read(path) else { return };
        let original = Original { path: path.canonicalize().unwrap_or_else(|_| path.to_owned()), withheld };
        let text = original.lendable(text);
        // As when all that it holds is the logins of MCP servers.
        if text.trim() == "{}" {
            return;
        }
        let is_cut_short = text.trim_start().starts_with('{') && serde_json::from_str::<IgnoredAny>(&text).is_err();
        if !is_cut_short && !text.trim().is_empty() {
            self.note_source(path.display().to_string());
        }
        mask::learn_from_file(&text);
        self.files.push(LentFile { place: place.to_owned(), text, original: Some(original) });
    }

    pub(in crate::agent) fn add_file(&mut self, place: &str, text: String) {
        mask::learn_from_file(&text);
        self.files.push(LentFile { place: place.to_owned(), text, original: None });
    }

    pub(in crate::agent) fn note_source(&mut self, source: impl Into<String>) {
        self.sources.push(source.into());
    }

    /// Reads one of the user's files. `None` if it is absent or cannot be read.
    pub(super) fn read(&mut self, path: &Path) -> Option<String> {
        match fs::read_text(path, MAX_FILE_BYTES) {
            Ok(text) => text.map(|text| text.content),
            Err(finding) => {
                let what = format!("{} is not lent: {}", path.display(), finding.message);
                self.obstacles.push(Obstacle { what, way_out: finding.hint });
                None
            }
        }
    }

    /// A variable as the agent will see it, if it is lent. Its settings outrank the user's shell.
    pub(in crate::agent) fn variable(&self, name: &str) -> Option<String> {
        let known = self.set_by_settings.get(name).or(self.variables.get(name)).cloned();
        known.or_else(|| env::var(name)).filter(|value| !value.is_empty())
    }

    /// Lends a variable that something names as holding a secret.
    pub(super) fn lend_secret(&mut self, name: &str) {
        if self.lend_variable(name) {
            mask::secret_variable(name);
        }
    }

    /// Says whether it is lent.
    pub(super) fn lend_variable(&mut self, name: &str) -> bool {
        self.asked_for.insert(name.to_owned());
        let is_the_sandbox_s =
            ["HOME", "PATH", "PWD"].contains(&name) || THE_SANDBOX_S.iter().any(|start| name.starts_with(start));
        let Some(value) = env::var(name).filter(|_| !is_the_sandbox_s) else { return false };
        self.variables.insert(name.to_owned(), value);
        true
    }

    /// Lets it read the file that a variable names, where that file is. Says whether there is one.
    pub(super) fn lend_file_named_by(&mut self, name: &str) -> bool {
        let Some(path) = self.variable(name).and_then(|path| std::path::absolute(env::expand(&path)).ok()) else {
            return false;
        };
        if !path.is_file() {
            let what = format!("{name} names {}, which is no file", path.display());
            self.obstacles.push(Obstacle { what, way_out: format!("correct {name}, or unset it") });
            return false;
        }
        self.variables.insert(name.to_owned(), path.to_string_lossy().into_owned());
        self.lend_in_place(path);
        true
    }

    pub(super) fn lend_in_place(&mut self, path: PathBuf) {
        if let Ok(Some(text)) = fs::read_text(&path, fs::MIB) {
            mask::learn_from_file(&text.content);
        }
        self.readable.push(path);
    }

    /// Has the factory run a command that prints a key, and gives the file that will hold it.
    pub(in crate::agent) fn add_helper(
        &mut self,
        command: Vec<String>,
        folder: Option<PathBuf>,
        terms: &Terms<'_>,
    ) -> Option<PathBuf> {
        if !terms.with_stored_login {
            return None;
        }
        let key_file = terms.keys.join(self.helpers.len().to_string());
        let variables = self.set_by_settings.clone();
        self.helpers.push(KeyHelper { command, folder, variables, key_file: key_file.clone() });
        self.note_source("a key helper");
        Some(key_file)
    }

    /// The same for a shell line, and gives the line that takes its place.
    pub(super) fn add_shell_helper(&mut self, line: &str, terms: &Terms<'_>) -> Option<String> {
        let key_file = self.add_helper(process::shell(line), None, terms)?;
        Some(format!("cat {}", text::shell_word(&key_file.to_string_lossy())))
    }
}
