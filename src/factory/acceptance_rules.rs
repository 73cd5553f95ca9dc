//! The settings that govern an acceptance, as one version of the project has them.

use crate::base::error::{Error, Result};
use crate::base::ids::TreeIsh;
use crate::base::paths::RepoPrefix;
use crate::base::text::{self, Text};
use crate::config::project::{FACTORY, KNOWN_FAILURES, Project, SETTINGS, TEAM_GUARDS};
use crate::config::settings::{Settings, parse_toml};
use crate::host::fs::MIB;
use crate::host::git::Repository;
use crate::host::mask;
use crate::proof::rules::{Flag, FlagKind};
use crate::proof::{KnownFailures, Suite};
use crate::spec::Check;

#[derive(Debug, Default)]
pub struct AcceptanceRules {
    pub settings: Settings,
    known_failures: KnownFailures,
    /// The lines of the team's guards, less comments and blank ones.
    guards: Vec<String>,
}

/// One rule, in a form that layout and comments leave alone.
#[derive(PartialEq)]
struct Rule {
    file: &'static str,
    name: &'static str,
    value: String,
}

impl AcceptanceRules {
    pub fn in_checkout(project: &Project) -> Result<Self> {
        Self::read(&|path| Ok(project.read_text(path, 8 * MIB)?))
    }

    /// As a commit or a tree has them. It has no file that git ignores or that lies behind a link, so the checkout's
    /// stands in for that.
    pub fn at(project: &Project, repository: &Repository, revision: &impl TreeIsh) -> Result<Self> {
        let prefix = repository.prefix_of(&project.root);
        let was_the_same_link = |path: &str| -> Result<bool> {
            let Ok(target) = project.path(path).read_link() else { return Ok(false) };
            let stored = repository.bytes_at(revision, &prefix.join(path))?;
            Ok(stored.as_deref() == Some(target.as_os_str().as_encoded_bytes()))
        };
        let read = |path: &str| {
            if was_the_same_link(path)? || was_the_same_link(FACTORY)? {
                return Ok(project.read_text(path, 8 * MIB)?);
            }
            let in_repository = prefix.join(path);
            if let Some(bytes) = repository.bytes_at(revision, &in_repository)? {
                return Ok(Some(Text::decode(bytes).map_err(|finding| finding.at(path))?));
            }
            let is_ignored = project.path(path).exists() && !repository.ignored_among(&[in_repository])?.is_empty();
            if is_ignored { Ok(project.read_text(path, 8 * MIB)?) } else { Ok(None) }
        };
        Self::read(&read).map_err(|error| Error { message: format!("before the change, {}", error.message), ..error })
    }

    fn read(text_of: &dyn Fn(&str) -> Result<Option<Text>>) -> Result<Self> {
        let mut rules = Self::default();
        if let Some(text) = text_of(SETTINGS)? {
            rules.settings = parse_toml(&text.content).map_err(|finding| finding.at(SETTINGS))?;
        }
        if let Some(text) = text_of(KNOWN_FAILURES)? {
            rules.known_failures = parse_toml(&text.content).map_err(|finding| finding.at(KNOWN_FAILURES))?;
        }
        if let Some(text) = text_of(TEAM_GUARDS)? {
            let lines = text.content.lines().map(str::trim_end);
            let is_content = |line: &&str| !line.is_empty() && !line.trim_start().starts_with('#');
            rules.guards = lines.filter(is_content).map(str::to_owned).collect();
        }
        Ok(rules)
    }

    /// These checks, then the regression checks and the linters.
    pub fn suite(&self, own: Vec<Check>) -> Suite {
        Suite::new(own, &self.settings, self.known_failures.clone())
    }

    fn each(&self) -> Vec<Rule> {
        fn rule(file: &'static str, name: &'static str, value: &impl serde::Serialize) -> Rule {
            Rule { file, name, value: serde_json::json!(value).to_string() }
        }
        let settings = &self.settings;
        vec![
            rule(SETTINGS, "accept", &settings.accept),
            rule(SETTINGS, "regression", &settings.regression.0),
            rule(SETTINGS, "tests", &settings.tests),
            rule(SETTINGS, "setup", &settings.setup),
            rule(SETTINGS, "copy", &settings.copy),
            rule(SETTINGS, "keep", &settings.keep),
            rule(SETTINGS, "check_timeout", &settings.check_timeout),
            rule(SETTINGS, "network", &settings.network),
            rule(SETTINGS, "proof", &settings.proof),
            rule(SETTINGS, "lint", &settings.lint.0),
            rule(SETTINGS, "commit", &settings.commit),
            rule(KNOWN_FAILURES, "tests", &self.known_failures.tests),
            rule(TEAM_GUARDS, "transitions", &self.guards),
        ]
    }

    pub fn digest(&self) -> String {
        // Stored digests were taken without the later settings.
        let defaults = Self::default().each();
        let is_digested = |rule: &Rule| !["proof", "lint", "commit"].contains(&rule.name) || !defaults.contains(rule);
        let values: Vec<String> = self.each().into_iter().filter(is_digested).map(|rule| rule.value).collect();
        text::sha256(values.join("\n"))[..16].to_owned()
    }

    /// A flag for each rule that differs from its earlier version.
    pub fn flags_since(&self, before: &Self, prefix: &RepoPrefix) -> Vec<Flag> {
        let quoted = |value: &str| Some(text::shorten(&mask::stored(value), 300));
        let mut flags = Vec::new();
        for (now, then) in self.each().into_iter().zip(before.each()) {
            if now == then {
                continue;
            }
            let path = prefix.join(now.file);
            let message = format!("{path}: its `{}` changed, which governs how work is checked and accepted", now.name);
            flags.push(Flag {
                path: Some(path),
                before: quoted(&then.value),
                after: quoted(&now.value),
                ..Flag::new(FlagKind::RunnerSettings, message)
            });
        }
        flags
    }

    /// How these rules let more through than earlier ones did, if they do.
    pub fn loosening_of(&self, before: &Self) -> Option<String> {
        let now = &self.settings;
        let then = &before.settings;
        let are_kept = |before: &[Check], after: &[Check]| {
            before.iter().all(|old| after.iter().any(|new| new.run == old.run && new.env == old.env))
        };
        let unmarks_more = now.tests.iter().any(|pattern| pattern.starts_with('!') && !then.tests.contains(pattern));
        if now.accept < then.accept {
            Some(format!("`accept` in {SETTINGS} lets more through"))
        } else if !are_kept(&then.regression.0, &now.regression.0) {
            Some(format!("a regression check is gone from {SETTINGS}"))
        } else if !are_kept(&then.lint.0, &now.lint.0) {
            Some(format!("a lint check is gone from {SETTINGS}"))
        } else if unmarks_more || then.tests.iter().any(|old| !old.starts_with('!') && !now.tests.contains(old)) {
            Some(format!("`tests` in {SETTINGS} covers less"))
        } else if now.proof.are_looser_than(&then.proof) {
            Some(format!("`proof` in {SETTINGS} asks for less"))
        } else if !self.known_failures.tests.is_subset(&before.known_failures.tests) {
            Some(format!("{KNOWN_FAILURES} excuses more"))
        } else if !before.guards.is_empty() && self.guards != before.guards {
            Some(format!("{TEAM_GUARDS} has other guards"))
        } else {
            None
        }
    }
}
