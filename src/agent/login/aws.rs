//! Lends the one AWS profile that is in use. The user's other profiles may open far more than a model.

use std::path::PathBuf;

use super::loan::{Loan, Terms};
use crate::base::text;
use crate::host::{env, fs};

/// The variables that move the two files.
pub(super) const FILE_VARIABLES: [&str; 2] = ["AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"];
const FILES: [&str; 2] = [".aws/config", ".aws/credentials"];
const NAMED_FILES: [&str; 3] =
    ["AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE", "AWS_CA_BUNDLE"];
/// With any of these, no profile is needed.
const LOGINS: [&str; 6] = [
    "AWS_BEARER_TOKEN_BEDROCK",
    "AWS_ACCESS_KEY_ID",
    "AWS_WEB_IDENTITY_TOKEN_FILE",
    "AWS_CONTAINER_CREDENTIALS_FULL_URI",
    "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
    "CLAUDE_CODE_SKIP_BEDROCK_AUTH",
];
const SSO_TOKENS: &str = ".aws/sso/cache";

/// A `[heading]` and the lines below it.
#[derive(Debug, Clone, PartialEq)]
struct Section {
    /// With single spaces, and without `profile `.
    name: String,
    lines: Vec<String>,
}

impl Section {
    fn value(&self, key: &str) -> Option<&str> {
        self.lines.iter().rev().find_map(|line| value_in(line, key))
    }
}

fn value_in<'l>(line: &'l str, key: &str) -> Option<&'l str> {
    let (name, value) = line.split_once('=')?;
    name.trim().eq_ignore_ascii_case(key).then(|| value.trim())
}

fn sections(file: &str) -> Vec<Section> {
    let mut sections: Vec<Section> = Vec::new();
    for line in file.lines().filter(|line| !line.trim_start().starts_with(['#', ';'])) {
        if let Some((heading, _)) = line.trim_start().strip_prefix('[').and_then(|rest| rest.split_once(']')) {
            let name = text::one_line(heading).trim_start_matches("profile ").trim_matches('"').to_owned();
            sections.push(Section { name, lines: Vec::new() });
        }
        if let Some(section) = sections.last_mut() {
            section.lines.push(line.to_owned());
        }
    }
    sections
}

/// The names of a profile's sections, and of those that it builds on.
fn needed_by(profile: &str, files: &[Vec<Section>]) -> Vec<String> {
    let mut needed = vec![profile.to_owned()];
    let mut done = 0;
    while let Some(name) = needed.get(done).cloned() {
        for section in files.iter().flatten().filter(|section| section.name == name) {
            for (key, kind) in [("source_profile", ""), ("sso_session", "sso-session "), ("services", "services ")] {
                let other = section.value(key).map(|other| format!("{kind}{other}"));
                needed.extend(other.filter(|other| !needed.contains(other)));
            }
        }
        done += 1;
    }
    needed
}

impl Loan {
    pub(super) fn lend_aws(&mut self, terms: &Terms<'_>) {
        self.lend_all_starting_with(&["AWS_"]);
        let paths = [0, 1].map(|which| self.users_aws_file(which));
        self.variables.retain(|name, _| !FILE_VARIABLES.contains(&name.as_str()));
        if !terms.with_stored_login {
            return;
        }
        for name in NAMED_FILES {
            self.lend_file_named_by(name);
        }
        let has_login = self.logs_in_by_any(&LOGINS) || !self.helpers.is_empty();
        let named = self.variable("AWS_PROFILE");
        let wants_only_its_region = has_login && named.is_none();
        let profile = named.unwrap_or_else(|| "default".to_owned());
        let files =
            paths.map(|path| path.and_then(|path| self.read(&path)).map_or_else(Vec::new, |file| sections(&file)));
        let needed = needed_by(&profile, &files);

        self.folders.push(".aws".to_owned());
        let mut has_profile = false;
        for (place, file) in FILES.into_iter().zip(files) {
            let mut lines = Vec::new();
            for mut section in file.into_iter().filter(|section| needed.contains(&section.name)) {
                if wants_only_its_region {
                    section.lines.retain(|line| line.contains('[') || value_in(line, "region").is_some());
                }
                has_profile |= self.lend_what_it_logs_in_with(&mut section, terms);
                lines.append(&mut section.lines);
            }
            self.add_file(place, lines.join("\n") + "\n");
        }
        if has_profile {
            self.note_source(format!("the AWS profile {profile}"));
        } else if !has_login {
            self.lacks("AWS", "set AWS_PROFILE to a profile with keys, SSO or a `credential_process`, or set AWS_BEARER_TOKEN_BEDROCK");
        }
    }

    fn users_aws_file(&self, which: usize) -> Option<PathBuf> {
        self.variable(FILE_VARIABLES[which])
            .map(|path| env::expand(&path))
            .or_else(|| Some(env::home()?.join(FILES[which])))
    }

    /// Says whether the section has a way to log in.
    fn lend_what_it_logs_in_with(&mut self, section: &mut Section, terms: &Terms<'_>) -> bool {
        let mut has_login = section.value("aws_access_key_id").is_some();
        if let Some(file) = section.value("web_identity_token_file") {
            self.lend_in_place(env::expand(file));
            has_login = true;
        }
        if let Some(portal) = section.value("sso_start_url") {
            has_login |= self.lend_sso_token(portal);
        }
        for line in &mut section.lines {
            if let Some(reads_the_key) =
                value_in(line, "credential_process").and_then(|it| self.add_shell_helper(it, terms))
            {
                *line = format!("credential_process = {reads_the_key}");
                has_login = true;
            }
        }
        has_login
    }

    fn lend_sso_token(&mut self, portal: &str) -> bool {
        let Some(cache) = env::home().map(|home| home.join(SSO_TOKENS)) else { return false };
        let mut has_token = false;
        for name in fs::names_in(&cache).iter().filter(|name| name.ends_with(".json")) {
            if self.read_settings(&cache.join(name)).is_some_and(|token| token["startUrl"] == portal) {
                self.lend_credentials(&cache.join(name), &format!("{SSO_TOKENS}/{name}"), &[]);
                has_token = true;
            }
        }
        if !has_token {
            self.lacks("AWS single sign-on", "run `aws sso login`");
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_profile_needs_what_it_builds_on_and_nothing_else() {
        let config = "[default]\r\nregion=a\r\n[profile  ai] ; mine\r\n# source_profile = prod\r\nSource_Profile = base\r\n\
            [profile base]\r\nsso_session = corp\r\nsource_profile=ai\r\n[profile prod]\r\n[sso-session corp]\r\n";
        assert_eq!(needed_by("ai", &[sections(config)]), ["ai", "base", "sso-session corp"]);
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn no_line_stands_in_the_section_before_its_own(lines in prop::collection::vec("\\[(profile )?[ab]\\]|source_profile=[ab]|[ #é]", 0..9)) {
            let read = sections(&lines.join("\n"));
            prop_assert_eq!(read.len(), lines.iter().filter(|line| line.starts_with('[')).count());
            for section in &read {
                prop_assert!(section.lines[1..].iter().all(|line| !line.starts_with('[')));
            }
            prop_assert!(needed_by("a", &[read]).len() <= 2);
        }
    }
}
