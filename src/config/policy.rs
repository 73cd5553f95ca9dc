//! Host policy: what this machine's user grants to runs. A repository can only narrow it.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};

use crate::base::finding::Finding;
use crate::config::settings::parse_toml;
use crate::host::sandbox::{Backend, Network};
use crate::host::{env, fs};
use crate::remote::forge::Overrides;
use crate::remote::outside_gate::Endpoint;
use crate::spec::{Budget, TimeLimit};

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Policy {
    version: u32,
    /// The sandboxes to try, in order.
    pub sandbox: Vec<Backend>,
    pub docker_image: Option<String>,
    /// How long a silent runner keeps its spec.
    pub lease: TimeLimit,
    /// How long a silent runner keeps its claim on a remote.
    pub claim: TimeLimit,
    pub forge: Vec<Overrides>,
    pub gates: BTreeMap<String, Endpoint>,
    /// A shell line that runs when a person is needed, and when a run is done.
    pub notify: Option<String>,
    #[serde(deserialize_with = "paths")]
    pub hide: Vec<PathBuf>,
    /// The most that any spec may spend.
    pub budget: Budget,
    /// Gives set-up, and nothing else, the user's logins to package registries.
    pub registry_logins: bool,
    /// The most that warm checkouts may take on disk, in gigabytes. With 0, none is kept.
    pub cache_gb: f64,
    /// What one agent gets beyond its own login, by its name.
    pub agents: BTreeMap<String, AgentGrants>,
    agent: Grants,
    setup: Grants,
    checks: Grants,
}

/// What a sandboxed command is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Agent,
    Setup,
    Checks,
}

impl Purpose {
    pub const ALL: [Self; 3] = [Self::Agent, Self::Setup, Self::Checks];

    /// The name of its table in the policy.
    pub fn name(self) -> &'static str {
        match self {
            Self::Agent => "agent",
            Self::Setup => "setup",
            Self::Checks => "checks",
        }
    }
}

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Grants {
    network: Option<Network>,
    pub ports: Vec<u16>,
    /// Names of variables.
    pub env: Vec<String>,
    #[serde(deserialize_with = "paths")]
    pub read: Vec<PathBuf>,
    #[serde(deserialize_with = "paths")]
    pub write: Vec<PathBuf>,
}

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct AgentGrants {
    /// The user's MCP servers that it may use while it builds, by their names.
    pub mcp: Vec<String>,
    /// Whether it may use the connectors of the user's account while it builds.
    pub connectors: bool,
    /// The names of variables that hold its login.
    pub env: Vec<String>,
    /// Files in the user's home that hold its login. It gets copies, and one in JSON that it renews is written back.
    #[serde(deserialize_with = "paths")]
    pub login: Vec<PathBuf>,
    /// Other files in the user's home that it gets copies of.
    #[serde(deserialize_with = "paths")]
    pub settings: Vec<PathBuf>,
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            version: 1,
            sandbox: Backend::usual(),
            docker_image: None,
            lease: TimeLimit(Duration::from_secs(60)),
            claim: TimeLimit(Duration::from_secs(600)),
            forge: Vec::new(),
            gates: BTreeMap::new(),
            notify: None,
            hide: Vec::new(),
            budget: Budget::default(),
            registry_logins: false,
            cache_gb: 20.0,
            agents: BTreeMap::new(),
            agent: Grants::default(),
            setup: Grants::default(),
            checks: Grants::default(),
        }
    }
}

impl Policy {
    pub fn path() -> PathBuf {
        env::config_dir().unwrap_or_else(|| "/nonexistent".into()).join("policy.toml")
    }

    /// Reads the user's policy. With no file, it is the default.
    pub fn load() -> Result<Self, Finding> {
        let path = Self::path();
        let located = |finding: Finding| finding.at(&path.to_string_lossy());
        match fs::read_text(&path, fs::MIB).map_err(located)? {
            Some(text) => parse_toml(&text.content).map_err(located),
            None => Ok(Self::default()),
        }
    }

    pub fn grants(&self, purpose: Purpose) -> &Grants {
        match purpose {
            Purpose::Agent => &self.agent,
            Purpose::Setup => &self.setup,
            Purpose::Checks => &self.checks,
        }
    }

    pub fn grants_to(&self, agent: &str) -> AgentGrants {
        let named = self.agents.iter().find(|(name, _)| name.to_lowercase() == agent);
        named.map_or_else(AgentGrants::default, |(_, grants)| grants.clone())
    }

    /// The network that a purpose gets. By default an agent has its model, and set-up its registries. Checks need
    /// neither.
    pub fn network(&self, purpose: Purpose) -> Network {
        let grants = self.grants(purpose);
        grants.network.unwrap_or(match purpose {
            Purpose::Agent | Purpose::Setup => Network::Outbound,
            Purpose::Checks if grants.ports.is_empty() => Network::None,
            Purpose::Checks => Network::Loopback,
        })
    }
}

/// Reads a list of paths, each absolute or below `~/`.
fn paths<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<PathBuf>, D::Error> {
    let mut paths = Vec::new();
    for typed in Vec::<String>::deserialize(deserializer)? {
        let path = env::expand(&typed);
        if !path.is_absolute() {
            return Err(serde::de::Error::custom(format!("`{typed}` must start with `/` or `~/`")));
        }
        paths.push(path);
    }
    Ok(paths)
}
