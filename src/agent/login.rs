//! Lends an agent its own login and settings, as copies in a private home.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use super::built_in::BuiltIn;
use super::facts::Login;
use crate::base::error::Result;
use crate::host::{env, fs, mask};

/// The keys of the usual model providers that have no built-in agent.
const OTHER_PROVIDERS: [&str; 2] = ["OPENROUTER_API_KEY", "GEMINI_API_KEY"];
/// Parts of the names of variables that belong to the conversation that started the factory, if one did.
const CONVERSATION_MARKS: [&str; 6] = ["SESSION", "THREAD_ID", "TOOL_CALL", "SANDBOX", "_PID", "PROJECT_DIR"];

/// A login that an agent has for one session. When it is dropped the copies go, and a login that the agent
/// renewed goes back to the user.
#[derive(Default)]
pub struct BorrowedLogin {
    pub variables: BTreeMap<String, String>,
    pub readable: Vec<PathBuf>,
    /// The login's own text, as it was lent.
    credentials: String,
    copy: Option<FolderCopy>,
}

/// The copy of the user's folder for an agent.
struct FolderCopy {
    login: &'static Login,
    user_folder: PathBuf,
    /// The private home that holds the copy.
    home: PathBuf,
}

impl BorrowedLogin {
    /// An agent that is some other command gets the keys of the usual model providers.
    pub(super) fn for_plain_command() -> Self {
        let mut prefixes = Vec::from(OTHER_PROVIDERS);
        for agent in BuiltIn::ALL {
            prefixes.extend(agent.facts().login.provider_variables.iter().map(String::as_str));
        }
        Self::of_variables(&prefixes)
    }

    pub(super) fn for_built_in(agent: BuiltIn, home: &Path, stored_login: bool) -> Result<Self> {
        let login = &agent.facts().login;
        let prefixes: Vec<&str> =
            login.provider_variables.iter().chain(&login.own_variables).map(String::as_str).collect();
        let mut borrowed = Self::of_variables(&prefixes);
        let Some(user_folder) = login.user_folder() else { return Ok(borrowed) };
        let private_folder = fs::clear_path(home, &login.folder)?;
        fs::make_private_dir(&private_folder)?;

        let mut files: Vec<&String> = login.settings.iter().collect();
        if stored_login {
            files.push(&login.credentials);
        }
        for name in files {
            // The agent may well work without a file that is missing or cannot be read.
            let Ok(Some(bytes)) = fs::read(&user_folder.join(name), 8 * fs::MIB) else { continue };
            fs::write_nofollow(&private_folder, name, &bytes)?;
            let text = String::from_utf8_lossy(&bytes);
            mask::learn_from_file(&text);
            for variable in agent.driver.key_variables(&text) {
                if let Some(value) = mask::secret_variable(&variable) {
                    borrowed.variables.insert(variable, value);
                }
            }
            if *name == login.credentials {
                borrowed.credentials = text.into_owned();
            }
        }
        for name in &login.libraries {
            let library = user_folder.join(name);
            if library.is_dir() {
                fs::link(&library, &private_folder.join(name))?;
                borrowed.readable.push(library);
            }
        }
        borrowed.variables.insert(login.folder_variable.clone(), private_folder.to_string_lossy().into_owned());
        borrowed.copy = Some(FolderCopy { login, user_folder, home: home.to_owned() });
        Ok(borrowed)
    }

    /// Lends the variables whose names start with one of the prefixes.
    fn of_variables(prefixes: &[&str]) -> Self {
        let is_lent = |name: &str| {
            prefixes.iter().any(|prefix| name.starts_with(prefix))
                && !CONVERSATION_MARKS.iter().any(|mark| name.contains(mark))
        };
        let mut borrowed = Self::default();
        borrowed.variables = env::vars().filter(|(name, _)| is_lent(name)).collect();
        borrowed
    }
}

impl Drop for BorrowedLogin {
    fn drop(&mut self) {
        let Some(FolderCopy { login, user_folder, home }) = &self.copy else { return };
        let original = user_folder.join(&login.credentials);
        let is_untouched = matches!(fs::read(&original, fs::MIB), Ok(Some(now)) if now == self.credentials.as_bytes());
        let left = fs::read_nofollow(home, &format!("{}/{}", login.folder, login.credentials), fs::MIB);
        mask::learn_from_file(left.as_deref().unwrap_or_default());
        // Renewing a subscription's token revokes the old one, which would log the user out.
        if let Some(renewed) = left
            && is_untouched
            && renewed != self.credentials
            && let Some(keys) = json_keys(&renewed)
            && json_keys(&self.credentials) == Some(keys)
        {
            let _ = fs::write(&original, renewed);
        }
        let _ = fs::remove(&home.join(&login.folder));
    }
}

/// The keys of a JSON object. `None` for any other text.
fn json_keys(text: &str) -> Option<BTreeSet<String>> {
    let object: Map<String, Value> = serde_json::from_str(text).ok()?;
    Some(object.into_iter().map(|(key, _)| key).collect())
}
