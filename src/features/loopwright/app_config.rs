//! A GitHub App's config. It names the variables that hold the secrets, and never holds one.

use std::net::IpAddr;
use std::path::Path;

use serde::Deserialize;

use super::document::Document;
use crate::base::error::Result;
use crate::config::project::Project;
use crate::host::http::Url;
use crate::host::mask;
use crate::remote::forge::App;

const USUAL_API: &str = "https://api.github.com";

pub struct AppConfig {
    pub app: App,
    pub webhook_secret: String,
    pub listen: Listen,
    pub max_payload_bytes: Option<u32>,
    /// The logins that may command the factory. If any are named, nobody else's comments count.
    pub operators: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Listen {
    enabled: Option<bool>,
    pub host: Option<IpAddr>,
    pub port: Option<u16>,
    pub webhook_path: Option<String>,
}

#[derive(Deserialize)]
struct File {
    #[serde(rename = "metadata")]
    _label: Option<super::document::Metadata>,
    spec: Given,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Given {
    app_id: String,
    webhook_secret_env: String,
    private_key_env: String,
    api_base_url: Option<Url>,
    #[serde(default)]
    listen: Listen,
    token_ttl_seconds: Option<u32>,
    max_payload_bytes: Option<u32>,
    #[serde(default)]
    operator_allowlist: Vec<String>,
}

impl AppConfig {
    pub fn load(file: &Path, project: &Project) -> Result<Self> {
        let document = Document::open_trusted(file, "GitHubAppConfig", project)?;
        let given = document.read::<File>()?.spec;
        given.listen.require_servable(&document)?;
        let api = match given.api_base_url {
            Some(url) => url,
            None => Url::try_from(USUAL_API.to_owned()).map_err(|why| document.invalid("spec.apiBaseUrl", &why))?,
        };
        let key = secret(&document, "spec.privateKeyEnv", &given.private_key_env)?;
        let Some(app) = App::new(given.app_id, &key, api, given.token_ttl_seconds.unwrap_or(600)) else {
            return Err(document.invalid("spec.privateKeyEnv", "that variable holds no RSA key in PEM"));
        };
        Ok(Self {
            app,
            webhook_secret: secret(&document, "spec.webhookSecretEnv", &given.webhook_secret_env)?,
            listen: given.listen,
            max_payload_bytes: given.max_payload_bytes,
            operators: given.operator_allowlist,
        })
    }
}

impl Listen {
    fn require_servable(&self, document: &Document) -> Result<()> {
        if self.enabled == Some(false) {
            return Err(document.invalid("spec.listen.enabled", "it forbids serving"));
        }
        if self.webhook_path.as_deref().is_some_and(|path| !is_webhook_path(path)) {
            let why = "it starts with /webhook, and holds letters, digits, `/`, `-` and `_`";
            return Err(document.cannot_honour("spec.listen.webhookPath", why));
        }
        Ok(())
    }
}

fn is_webhook_path(path: &str) -> bool {
    path.starts_with("/webhook") && path.chars().all(|c| c.is_ascii_alphanumeric() || "/-_".contains(c))
}

/// Reads the variable that a field names.
fn secret(document: &Document, field: &str, variable: &str) -> Result<String> {
    mask::secret_variable(variable).ok_or_else(|| document.invalid(field, &format!("{variable} is not set")))
}
