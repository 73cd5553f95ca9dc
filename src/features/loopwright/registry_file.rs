//! The fields of a TrustedRegistry that the factory honours.

use serde::Deserialize;

use super::checks::Parameters;
use super::document::Metadata;
use super::roles::StepKind;
use crate::host::http::Url;
use crate::spec::Budget;

#[derive(Deserialize)]
pub struct File {
    pub metadata: Metadata,
    pub spec: Listing,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Listing {
    pub version: Option<u32>,
    #[serde(rename = "resourceVersion")]
    _label: Option<String>,
    pub handlers: Vec<GivenHandler>,
    pub role_profiles: Vec<Profile>,
    pub credential_bindings: Vec<Binding>,
    pub gate_endpoints: Vec<GivenEndpoint>,
    pub ceilings: Budget,
}

#[derive(Deserialize)]
pub struct GivenHandler {
    pub id: String,
    pub kind: StepKind,
    pub implementation: String,
    #[serde(rename = "version")]
    _version: Option<u32>,
    pub digest: Option<Digest>,
    pub parameters: Option<Parameters>,
}

#[derive(Deserialize)]
pub struct Digest {
    #[serde(rename = "algorithm")]
    _algorithm: Option<Algorithm>,
    pub hex: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Algorithm {
    Sha256,
}

#[derive(Deserialize)]
pub struct Profile {
    pub id: String,
    pub selection: Selection,
    pub tools: Option<Vec<String>>,
}

#[derive(Deserialize)]
pub struct Selection {
    pub provider: Option<String>,
    pub model: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Binding {
    pub id: String,
    pub consumer: Consumer,
    #[serde(rename = "destinationRef")]
    _label: Option<String>,
    pub environment_names: Vec<String>,
    pub template: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Consumer {
    Provider,
    Gate,
    Publisher,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct GivenEndpoint {
    pub id: String,
    pub url: Url,
    pub signing_credential_ref: String,
    pub auth_credential_ref: Option<String>,
    pub max_poll_ms: Option<u32>,
}

impl Binding {
    /// Whether a template is `${NAME}` for one of the binding's variables, which is all that a template can be.
    pub fn is_read_by(&self, template: &str) -> bool {
        self.environment_names.iter().any(|name| template == format!("${{{name}}}"))
    }
}
