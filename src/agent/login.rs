//! Lends an agent its own login and settings, as copies in a private home.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use super::configured::{Agent, Kind};
use crate::base::error::Result;
use crate::host::{env, fs};

pub struct Login {
    /// Names the agent's folder.
    pub variable: &'static str,
    pub folder: &'static str,
    pub credentials: &'static str,
    pub settings: &'static [&'static str],
    /// Folders of the user's skills and the like, which are lent read-only.
    pub libraries: &'static [&'static str],
    pub variable_prefixes: &'static [&'static str],
}

/// An agent that is some other command gets the keys of the usual model providers.
const MODEL_VARIABLES: [&str; 5] = ["ANTHROPIC_", "OPENAI_", "OPENROUTER_API_KEY", "GEMINI_API_KEY", "CODEX_API_KEY"];
/// Of the conversation that started the factory, if one did.
const CONVERSATION_MARKS: [&str; 6] = ["SESSION", "THREAD_ID", "TOOL_CALL", "SANDBOX", "_PID", "PROJECT_DIR"];

/// Ends when dropped: the copies go, and a login that the agent renewed goes back to the user.
#[derive(Default)]
pub struct BorrowedLogin {
    pub variables: BTreeMap<String, String>,
    pub readable: Vec<PathBuf>,
    /// The login's own text, for the mask to learn.
    pub credentials: String,
    lent: Option<(&'static Login, PathBuf, PathBuf)>,
}

impl Agent {
    /// Without `stored_login`, it gets only its variables and settings.
    pub fn lend_login(&self, home: &Path, stored_login: bool) -> Result<BorrowedLogin> {
        let login = match self.kind {
            Kind::Claude => Some(&super::claude::LOGIN),
            Kind::Codex => Some(&super::codex::LOGIN),
            Kind::Command(_) | Kind::Line(_) | Kind::Unknown => None,
        };
        let prefixes = login.map_or(&MODEL_VARIABLES[..], |login| login.variable_prefixes);
        let is_its_own = |name: &str| {
            prefixes.iter().any(|prefix| name.starts_with(prefix))
                && !CONVERSATION_MARKS.iter().any(|mark| name.contains(mark))
        };
        let mut borrowed = BorrowedLogin::default();
        borrowed.variables = env::vars().filter(|(name, _)| is_its_own(name)).collect();
        let Some((login, theirs)) = login.and_then(|login| Some((login, env::folder(login.variable, login.folder)?)))
        else {
            return Ok(borrowed);
        };
        let ours = fs::clear_path(home, login.folder)?;
        fs::make_private_dir(&ours)?;
        for name in login.settings.iter().chain(stored_login.then_some(&login.credentials)) {
            let Ok(Some(bytes)) = fs::read(&theirs.join(name), 8 * fs::MIB) else { continue };
            fs::write_nofollow(&ours, name, &bytes)?;
            let text = String::from_utf8_lossy(&bytes);
            borrowed.variables.extend(
                super::codex::key_variables(&text)
                    .into_iter()
                    .filter_map(|name| Some((name.clone(), env::var(&name)?))),
            );
            if *name == login.credentials {
                borrowed.credentials = text.into_owned();
            }
        }
        for name in login.libraries.iter().filter(|name| theirs.join(name).is_dir()) {
            fs::link(&theirs.join(name), &ours.join(name))?;
            borrowed.readable.push(theirs.join(name));
        }
        borrowed.variables.insert(login.variable.into(), ours.to_string_lossy().into_owned());
        borrowed.lent = Some((login, theirs, home.to_owned()));
        Ok(borrowed)
    }
}

impl Drop for BorrowedLogin {
    fn drop(&mut self) {
        let Some((login, theirs, home)) = &self.lent else { return };
        let original = theirs.join(login.credentials);
        let keys = |text: &str| {
            Some(
                serde_json::from_str::<Map<String, Value>>(text)
                    .ok()?
                    .into_iter()
                    .map(|(key, _)| key)
                    .collect::<std::collections::BTreeSet<_>>(),
            )
        };
        let untouched =
            fs::read(&original, fs::MIB).ok().flatten().is_some_and(|now| now == self.credentials.as_bytes());
        // Renewing a subscription's token revokes the old one, which would log the user out.
        if let Some(renewed) = fs::read_nofollow(home, &format!("{}/{}", login.folder, login.credentials), fs::MIB)
            && untouched
            && renewed != self.credentials
            && keys(&renewed).is_some_and(|renewed| keys(&self.credentials) == Some(renewed))
        {
            let _ = fs::write(&original, renewed);
        }
        let _ = fs::remove(&home.join(login.folder));
    }
}
