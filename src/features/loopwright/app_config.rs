//! A GitHub App's config. It names the variables that hold the secrets, and never holds one.

use std::net::IpAddr;
use std::path::Path;

use serde::Deserialize;

use super::document::Document;
use crate::base::error::Result;
use crate::config::project::Project;
use crate::host::env;
use crate::host::http::Url;
use crate::remote::forge::App;

pub struct AppConfig {
    pub app: App,
    pub webhook_secret: String,
    pub listen: Listen,
    pub max_payload_bytes: Option<u32>,
    /// If any are named, nobody else's comments count.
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
        let secret = |field: &str, name: &str| {
            env::var(name).ok_or_else(|| document.invalid(field, &format!("{name} is not set")))
        };
        if given.listen.enabled == Some(false) {
            return Err(document.invalid("spec.listen.enabled", "it forbids serving"));
        }
        let is_plain = |path: &String| {
            path.starts_with("/webhook") && path.chars().all(|c| c.is_ascii_alphanumeric() || "/-_".contains(c))
        };
        if !given.listen.webhook_path.iter().all(is_plain) {
            return Err(document.cannot_honour(
                "spec.listen.webhookPath",
                "it starts with /webhook, and holds letters, digits, `/`, `-` and `_`",
            ));
        }
        let api = given.api_base_url.map_or_else(|| Url::try_from("https://api.github.com".to_owned()), Ok);
        let (api, key) = (
            api.map_err(|why| document.invalid("spec.apiBaseUrl", &why))?,
            secret("spec.privateKeyEnv", &given.private_key_env)?,
        );
        let app = App::new(given.app_id, &key, api, given.token_ttl_seconds.unwrap_or(600));
        Ok(Self {
            app: app.ok_or_else(|| document.invalid("spec.privateKeyEnv", "that variable holds no RSA key in PEM"))?,
            webhook_secret: secret("spec.webhookSecretEnv", &given.webhook_secret_env)?,
            listen: given.listen,
            max_payload_bytes: given.max_payload_bytes,
            operators: given.operator_allowlist,
        })
    }
}
