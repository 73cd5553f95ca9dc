//! The copy of an agent's settings that it is lent: without what is withheld, and with what they refer to.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use super::borrower::Borrower;
use super::facts::{Login, remove};
use super::loan::{Loan, Obstacle, Terms};
use crate::base::text;
use crate::host::{env, fs, mask};

/// A file of settings in TOML, or in JSON with or without comments.
pub(super) struct SettingsFile {
    path: PathBuf,
    text: String,
    values: Value,
}

impl SettingsFile {
    /// Fails with the line and the cause.
    pub fn parse(path: &Path, text: String) -> Result<Self, String> {
        let parsed = if is_toml(path) {
            toml::from_str::<Value>(&text).map_err(|error| {
                let line = text::line_at(&text, error.span().map_or(0, |span| span.start.min(text.len())));
                (line, error.message().trim().to_owned())
            })
        } else {
            jsonc_parser::parse_to_serde_value(&text, &Default::default())
                .map_err(|error| (error.line_display(), error.kind().to_string()))
        };
        let values = match parsed {
            Ok(Value::Null) => Value::Object(Map::new()),
            Ok(values @ Value::Object(_)) => values,
            Ok(_) => return Err(format!("{}:1: it is not a set of keys", path.display())),
            Err((line, cause)) => return Err(format!("{}:{line}: {cause}", path.display())),
        };
        Ok(Self { path: path.to_owned(), text, values })
    }

    /// The text for these values, which is the user's own if they are unchanged.
    fn with(self, values: &Value) -> Result<String, String> {
        if *values == self.values {
            Ok(self.text)
        } else if is_toml(&self.path) {
            toml::to_string(values).map_err(|cause| format!("{}: {cause}", self.path.display()))
        } else {
            Ok(values.to_string())
        }
    }
}

fn is_toml(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "toml")
}

impl Loan {
    /// The values in one of the user's files, which are not lent by being read.
    pub(in crate::agent) fn read_settings(&mut self, path: &Path) -> Option<Value> {
        let text = self.read(path)?;
        Some(self.unless_unreadable(SettingsFile::parse(path, text))?.values)
    }

    pub(super) fn settings_to_lend(&mut self, agent: Borrower, path: &Path, terms: &Terms<'_>) -> Option<String> {
        let text = self.read(path)?;
        let file = self.unless_unreadable(SettingsFile::parse(path, text))?;
        self.adapted(agent, file, terms)
    }

    /// What cannot be read may hold anything, so none of it is lent.
    pub(super) fn unless_unreadable<T>(&mut self, file: Result<T, String>) -> Option<T> {
        let note = |cause: String| {
            let what = format!("its settings are not lent, since they cannot be read: {cause}");
            self.obstacles.push(Obstacle { what, way_out: "correct that line".into() });
        };
        file.map_err(note).ok()
    }

    /// The text to lend. All that it refers to is lent with it.
    pub(super) fn adapted(&mut self, agent: Borrower, file: SettingsFile, terms: &Terms<'_>) -> Option<String> {
        let login = agent.login;
        let mut values = file.values.clone();
        let connectors = login.without_connectors.settings.iter().filter(|_| !terms.grants.connectors);
        for pointer in login.withheld.iter().chain(connectors) {
            remove(&mut values, pointer);
        }
        if let Some(Value::Object(servers)) = values.pointer_mut(&login.mcp_setting) {
            self.keep_granted_servers(servers, terms);
        }
        self.note_what_is_set(login, &mut values, &file.path);
        if let Some(quirks) = agent.quirks {
            quirks.adapt_settings(&mut values, self, terms);
        }
        for pointer in &login.helper_settings {
            if let Some(Value::String(line)) = values.pointer_mut(pointer)
                && let Some(reads_the_key) = self.add_shell_helper(line, terms)
            {
                *line = reads_the_key;
            }
        }
        self.lend_what_is_named(login, &mut values, false, file.path.parent().unwrap_or(&file.path));
        mask::learn_from_file(&values.to_string());
        self.unless_unreadable(file.with(&values))
    }

    /// Drops each MCP server that host policy does not name, and lends what the others need.
    pub(in crate::agent) fn keep_granted_servers(&mut self, servers: &mut Map<String, Value>, terms: &Terms<'_>) {
        servers.retain(|name, _| terms.grants.mcp.contains(name));
        for (name, server) in servers.iter() {
            self.servers.insert(name.clone());
            let program = server["command"].as_str().or(server["command"][0].as_str());
            self.programs.extend(program.map(str::to_owned));
            for after_sign in server.to_string().split('$').skip(1) {
                let mut words = after_sign.trim_start_matches('{').split(|c: char| !c.is_alphanumeric() && c != '_');
                self.lend_variable(words.next().unwrap_or_default());
            }
        }
    }

    fn note_what_is_set(&mut self, login: &Login, values: &mut Value, path: &Path) {
        if let Some(Value::Object(variables)) = login.variables_setting.as_ref().and_then(|at| values.pointer_mut(at)) {
            for (name, value) in variables.iter() {
                self.set_by_settings.insert(name.clone(), value.as_str().map_or_else(|| value.to_string(), Into::into));
            }
            // The agent finds its copies of those files in their usual places.
            variables.retain(|name, _| !super::aws::FILE_VARIABLES.contains(&name.as_str()));
        }
        let providers = login.provider_settings.iter().filter_map(|pointer| values.pointer(pointer)?.as_str());
        self.providers.extend(providers.map(str::to_owned));
        if login.login_settings.iter().any(|pointer| values.pointer(pointer).is_some()) {
            self.note_source(path.display().to_string());
        }
    }

    /// Lends the variables and files that these values name. `are_names` says that a key above them holds such names.
    fn lend_what_is_named(&mut self, login: &Login, values: &mut Value, are_names: bool, folder: &Path) {
        match values {
            Value::String(name) if are_names => self.lend_secret(name),
            Value::String(text) if login.has_references => *text = self.follow_references(text, folder),
            Value::Array(items) => {
                for item in items {
                    self.lend_what_is_named(login, item, are_names, folder);
                }
            }
            Value::Object(fields) => {
                for (key, value) in fields {
                    self.lend_what_is_named(login, value, are_names || login.variable_keys.contains(key), folder);
                }
            }
            _ => {}
        }
    }

    /// Lends each `{env:NAME}` and `{file:PATH}`, and gives the text with each path as it is from anywhere.
    fn follow_references(&mut self, text: &str, folder: &Path) -> String {
        let mut followed = text.to_owned();
        for (reference, _) in text.split('{').skip(1).filter_map(|rest| rest.split_once('}')) {
            if let Some(name) = reference.strip_prefix("env:") {
                self.lend_variable(name);
            } else if let Some(typed) = reference.strip_prefix("file:") {
                let path = fs::without_dots(&folder.join(env::expand(typed)));
                followed = followed.replace(&format!("{{{reference}}}"), &format!("{{file:{}}}", path.display()));
                // A file of one word is a key, and any other is a prompt.
                if let Some(word) = self.read(&path).filter(|text| text.split_whitespace().count() == 1) {
                    mask::learn(word.trim());
                }
                self.readable.push(path);
            }
        }
        followed
    }
}
