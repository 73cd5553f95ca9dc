//! Lends the login of the cloud that an agent takes its models from, and of no other.

use super::facts::{CloudSwitch, Login};
use super::loan::{Loan, Obstacle, Terms};
use crate::host::env;

const GOOGLE_PREFIXES: [&str; 5] = ["CLOUD_ML_REGION", "VERTEX_", "GOOGLE_CLOUD_", "GOOGLE_VERTEX_", "GCLOUD_PROJECT"];
const GOOGLE_FILE: &str = "GOOGLE_APPLICATION_CREDENTIALS";
/// With any of these, Google's own login is not needed.
const GOOGLE_ALTERNATIVES: [&str; 2] = ["GOOGLE_API_KEY", "CLAUDE_CODE_SKIP_VERTEX_AUTH"];

/// Not all of `AZURE_`, which also names the secrets of storage and of pipelines.
const AZURE_PREFIXES: [&str; 8] = [
    "AZURE_CLIENT_",
    "AZURE_TENANT_ID",
    "AZURE_AUTHORITY_HOST",
    "AZURE_TOKEN_CREDENTIALS",
    "AZURE_API_KEY",
    "AZURE_RESOURCE_NAME",
    "AZURE_OPENAI_",
    "AZURE_COGNITIVE_SERVICES_",
];
const AZURE_FILES: [&str; 2] = ["AZURE_CLIENT_CERTIFICATE_PATH", "AZURE_FEDERATED_TOKEN_FILE"];
const AZURE_LOGINS: [&str; 6] = [
    "ANTHROPIC_FOUNDRY_API_KEY",
    "ANTHROPIC_FOUNDRY_AUTH_TOKEN",
    "CLAUDE_CODE_SKIP_FOUNDRY_AUTH",
    "AZURE_API_KEY",
    "AZURE_OPENAI_API_KEY",
    "AZURE_CLIENT_ID",
];

impl Loan {
    pub(super) fn lend_clouds(&mut self, login: &Login, terms: &Terms<'_>) {
        if self.uses(&login.clouds.aws) {
            self.lend_aws(terms);
        }
        if self.uses(&login.clouds.google) {
            self.lend_google(terms);
        }
        if self.uses(&login.clouds.azure) {
            self.lend_azure(terms);
        }
    }

    fn uses(&self, cloud: &CloudSwitch) -> bool {
        let is_switched_on = cloud.variables.iter().any(|name| self.variable(name).is_some_and(|on| env::is_on(&on)));
        is_switched_on || cloud.providers.iter().any(|start| self.providers.iter().any(|name| name.starts_with(start)))
    }

    pub(super) fn lend_all_starting_with(&mut self, prefixes: &[&str]) {
        for (name, value) in env::vars().filter(|(name, _)| prefixes.iter().any(|prefix| name.starts_with(prefix))) {
            self.variables.entry(name).or_insert(value);
        }
    }

    /// The first of these variables that is set, which then counts as the login.
    pub(super) fn logs_in_by_any(&mut self, names: &[&str]) -> bool {
        let Some(name) = names.iter().find(|name| self.variable(name).is_some()) else { return false };
        self.note_source(*name);
        true
    }

    /// Only the application's default credentials, and not gcloud's own accounts beside them.
    fn lend_google(&mut self, terms: &Terms<'_>) {
        self.lend_all_starting_with(&GOOGLE_PREFIXES);
        if self.logs_in_by_any(&GOOGLE_ALTERNATIVES) || !terms.with_stored_login {
            return;
        }
        if self.variable(GOOGLE_FILE).is_none() {
            let usual = env::folder("CLOUDSDK_CONFIG", ".config/gcloud")
                .map(|folder| folder.join("application_default_credentials.json"));
            let Some(file) = usual.filter(|file| file.is_file()) else {
                return self.lacks("Google Cloud", "run `gcloud auth application-default login`");
            };
            self.variables.insert(GOOGLE_FILE.to_owned(), file.to_string_lossy().into_owned());
        }
        if !self.lend_file_named_by(GOOGLE_FILE) {
            return;
        }
        let file = self.variables[GOOGLE_FILE].clone();
        let credentials = self.read_settings(file.as_ref()).unwrap_or_default();
        self.note_source(file);
        // A federated login takes a token from somewhere else.
        let token = &credentials["credential_source"];
        if let Some(token_file) = token["file"].as_str() {
            self.lend_in_place(token_file.into());
        }
        if token["executable"].is_object() {
            let what = "its Google Cloud login runs a program, which the sandbox would keep from your files".into();
            self.obstacles.push(Obstacle { what, way_out: "run `gcloud auth application-default login`".into() });
        }
    }

    /// The Azure CLI's own login opens every subscription of the user's, and is often in a keychain.
    fn lend_azure(&mut self, terms: &Terms<'_>) {
        self.lend_all_starting_with(&AZURE_PREFIXES);
        for name in AZURE_FILES.into_iter().filter(|_| terms.with_stored_login) {
            self.lend_file_named_by(name);
        }
        if !self.logs_in_by_any(&AZURE_LOGINS) && self.sources.is_empty() {
            self.obstacles.push(Obstacle {
                what: "it uses Azure, and a login by `az login` cannot be lent".into(),
                way_out:
                    "put the resource's key in ANTHROPIC_FOUNDRY_API_KEY or AZURE_API_KEY, or set AZURE_CLIENT_ID, \
                    AZURE_TENANT_ID and AZURE_CLIENT_SECRET"
                        .into(),
            });
        }
    }

    pub(super) fn lacks(&mut self, cloud: &str, way_out: &str) {
        let what =
            format!("it uses {cloud}, and no login for that was found; only this machine's own role could serve");
        self.obstacles.push(Obstacle { what, way_out: way_out.to_owned() });
    }
}
