//! Finds all that an agent is to be lent. It writes nothing, and runs nothing.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::borrower::Borrower;
use super::facts::{Folder, Login};
use super::loan::{Loan, Obstacle, Terms};
use super::settings::SettingsFile;
use crate::config::policy::AgentGrants;
use crate::host::{env, mask};

/// The keys of the usual model providers that have no built-in agent of their own.
const OTHER_PROVIDERS: [&str; 2] = ["OPENROUTER_API_KEY", "GEMINI_API_KEY"];
/// Parts of the names of variables that belong to the conversation that started the factory, if one did.
const CONVERSATION_MARKS: [&str; 6] = ["SESSION", "THREAD_ID", "TOOL_CALL", "SANDBOX", "_PID", "PROJECT_DIR"];
const USUAL_KEY_LIFE: Duration = Duration::from_secs(300);

impl Loan {
    /// An agent that is not built in gets the keys of the providers of the `others`, and what host policy names.
    pub(in crate::agent) fn gather(agent: Option<Borrower>, others: &[&'static Login], terms: &Terms<'_>) -> Self {
        let mut loan = Self { key_life: USUAL_KEY_LIFE, ..Self::default() };
        for name in &terms.grants.env {
            loan.lend_variable(name);
        }
        match agent {
            Some(agent) => loan.lend_to_built_in(agent, terms),
            None => {
                let built_in = others.iter().flat_map(|login| &login.provider_variables);
                loan.lend_variables(built_in.map(String::as_str).chain(OTHER_PROVIDERS));
            }
        }
        loan.lend_granted_files(terms);
        let secrets = loan.variables.iter().filter(|(name, value)| is_a_key(name, value));
        let names: Vec<String> = secrets.map(|(name, _)| name.clone()).collect();
        loan.sources.splice(0..0, names);
        loan
    }

    fn lend_to_built_in(&mut self, agent: Borrower, terms: &Terms<'_>) {
        let login = agent.login;
        self.lend_variables(login.provider_variables.iter().chain(&login.own_variables).map(String::as_str));
        self.variables.extend(login.fixed_variables.clone());
        self.providers.extend(terms.model.map(str::to_owned));
        for folder in &login.folders {
            self.lend_folder(agent, folder, terms);
        }
        self.lend_settings_in_variables(agent, terms);
        if let Some(quirks) = agent.quirks {
            quirks.extend_loan(self, terms);
        }
        for name in &login.helper_variables {
            if let Some(line) = self.variables.get(name).cloned().and_then(|line| self.add_shell_helper(&line, terms)) {
                self.variables.insert(name.clone(), line);
            }
        }
        for name in &login.file_variables {
            self.lend_file_named_by(name);
        }
        for name in login.login_variables.iter().filter(|name| env::var(name).is_some()) {
            self.note_source(name);
        }
        if !terms.grants.connectors {
            self.variables.extend(login.without_connectors.variables.clone());
        }
        self.lend_clouds(login, terms);
        for name in self.required.iter().filter(|name| !self.variables.contains_key(*name)) {
            let what = format!("its provider takes its key from {name}, which is not set");
            self.obstacles.push(Obstacle { what, way_out: format!("set {name}") });
        }
        let is_its_own = |name: &str| {
            login.provider_variables.iter().chain(&login.own_variables).any(|start| name.starts_with(start))
        };
        let in_settings = self.set_by_settings.iter().filter(|(name, value)| is_its_own(name) && is_a_key(name, value));
        self.sources.extend(in_settings.map(|(name, _)| name.clone()));
        for server in terms.grants.mcp.iter().filter(|server| !self.servers.contains(*server)) {
            let what =
                format!("host policy grants it the MCP server `{server}`, and its own settings have none of that name");
            self.obstacles.push(Obstacle { what, way_out: "correct the name in host policy".into() });
        }
    }

    fn lend_folder(&mut self, agent: Borrower, folder: &'static Folder, terms: &Terms<'_>) {
        let Some(theirs) = folder.of_the_user() else { return };
        let place_of = |name: &str| format!("{}/{name}", folder.place());
        self.folders.push(folder.place());
        let moved_to: PathBuf = terms.home.join(&folder.default).components().collect();
        self.variables.insert(folder.variable.clone(), moved_to.to_string_lossy().into_owned());
        for name in &folder.settings {
            if let Some(text) = self.settings_to_lend(agent, &theirs.join(name), terms) {
                self.add_file(&place_of(name), text);
            }
        }
        for name in &folder.copies {
            if let Some(text) = self.read(&theirs.join(name)) {
                self.add_file(&place_of(name), text);
            }
        }
        for name in folder.credentials.iter().filter(|_| terms.with_stored_login) {
            self.lend_credentials(&theirs.join(name), &place_of(name), &agent.login.withheld);
        }
        for (name, prefixes) in folder.variable_files.iter().filter(|_| terms.with_stored_login) {
            self.lend_variable_file(&theirs.join(name), &place_of(name), prefixes);
        }
        for name in folder.libraries.iter().filter(|name| theirs.join(name).is_dir()) {
            self.links.push((theirs.join(name), place_of(name)));
            self.readable.push(theirs.join(name));
        }
    }

    /// Such a file often holds the secrets of other tools too.
    fn lend_variable_file(&mut self, path: &Path, place: &str, prefixes: &[String]) {
        let Some(text) = self.read(path) else { return };
        let mut lent = String::new();
        for line in text.lines() {
            let Some((name, value)) = line.split_once('=') else { continue };
            let name = name.trim().trim_start_matches("export ").trim();
            if self.asked_for.contains(name) || prefixes.iter().any(|prefix| name.starts_with(prefix)) {
                if self.required.remove(name) || is_a_key(name, value.trim()) {
                    self.note_source(path.display().to_string());
                }
                lent += line;
                lent.push('\n');
            }
        }
        self.add_file(place, lent);
    }

    fn lend_settings_in_variables(&mut self, agent: Borrower, terms: &Terms<'_>) {
        let Login { settings_file_variable, settings_text_variable, folders, .. } = agent.login;
        if let (Some(name), Some(folder)) = (settings_file_variable, folders.first())
            && let Some(path) = env::var(name)
            && let Some(text) = self.settings_to_lend(agent, &env::expand(&path), terms)
        {
            let place = format!("{}/from-{name}.json", folder.place());
            self.variables.insert(name.clone(), terms.home.join(&place).to_string_lossy().into_owned());
            self.add_file(&place, text);
        }
        if let Some(name) = settings_text_variable
            && let Some(text) = env::var(name)
            && let Some(file) = self.unless_unreadable(SettingsFile::parse(Path::new(name), text))
            && let Some(text) = self.adapted(agent, file, terms)
        {
            self.variables.insert(name.clone(), text);
        }
    }

    fn lend_granted_files(&mut self, terms: &Terms<'_>) {
        let AgentGrants { login, settings, .. } = terms.grants;
        for path in login.iter().filter(|_| terms.with_stored_login).chain(settings) {
            let home = env::home();
            let place = home.as_ref().and_then(|home| path.strip_prefix(home).ok()?.to_str());
            let Some(place) = place.filter(|place| path.is_file() && !place.contains("..")) else {
                let what = format!("host policy names {}, which is no file in your home", path.display());
                self.obstacles.push(Obstacle { what, way_out: "correct it, or grant it under `[agent] read`".into() });
                continue;
            };
            if login.contains(path) {
                self.lend_credentials(path, place, &[]);
            } else if let Some(text) = self.read(path) {
                self.add_file(place, text);
            }
        }
    }

    /// Lends the variables whose names start with one of the prefixes, but for those of a conversation.
    fn lend_variables<'p>(&mut self, prefixes: impl Iterator<Item = &'p str> + Clone) {
        for (name, value) in env::vars() {
            let is_of_a_conversation = CONVERSATION_MARKS.iter().any(|mark| name.contains(mark));
            if !is_of_a_conversation && prefixes.clone().any(|prefix| name.starts_with(prefix)) {
                self.variables.insert(name, value);
            }
        }
    }
}

/// Whether a variable holds what a model's provider takes as a login, and not a count such as `MAX_OUTPUT_TOKENS`.
fn is_a_key(name: &str, value: &str) -> bool {
    mask::is_secret_name(name) && !value.is_empty() && value.parse::<u64>().is_err() && !name.ends_with("_COMMAND")
}
