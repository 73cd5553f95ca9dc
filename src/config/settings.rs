//! `factory/factory.toml`: optional settings that travel with the repository.

use std::collections::BTreeMap;
use std::num::{NonZeroU16, NonZeroU32, NonZeroUsize};
use std::time::Duration;

use schemars::JsonSchema;
use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Serialize};

use crate::base::code::Code;
use crate::base::finding::Finding;
use crate::base::shape::{Either, OneOrMany};
use crate::base::text;
use crate::breaker::Tuning;
use crate::config::project::Project;
use crate::config::publish_rules::PublishRules;
use crate::config::{copied_secrets, project};
use crate::host::fs::MIB;
use crate::host::sandbox::Network;
use crate::spec::{AgentAndModel, Budget, Check, InnerPath, Risk, Spec, TimeLimit};

const FORMAT_VERSION: u32 = 1;

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    version: u32,
    /// The agent for specs that any agent may take.
    #[serde(deserialize_with = "agent_name")]
    pub agent: String,
    /// The model of that agent.
    pub model: Option<String>,
    /// The agent that judges each green candidate of a run.
    pub reviewer: Option<AgentAndModel>,
    /// Who takes over, in turn, from an agent that is stuck, out of iterations or at its usage limit.
    pub escalate: Vec<AgentAndModel>,
    pub check_timeout: TimeLimit,
    pub accept: Acceptors,
    pub agents: BTreeMap<String, CustomAgent>,
    /// `None` is whatever the lockfile calls for; empty is nothing.
    pub setup: Option<String>,
    pub copy: Vec<InnerPath>,
    pub keep: Vec<InnerPath>,
    pub tests: Vec<String>,
    pub regression: Regression,
    pub review_limit: Option<NonZeroUsize>,
    pub silence: TimeLimit,
    pub budget: Budget,
    pub network: Networks,
    pub breaker: Tuning,
    pub memory: MemoryRules,
    pub publish: PublishRules,
    pub proof: ProofRules,
}

/// How closely a change is measured.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ProofRules {
    /// How often gaps go back to the agent. By default once, and never to a plain command.
    pub rounds: Option<u8>,
    pub criteria: Option<CriteriaRule>,
    /// The most probes to run.
    pub probes: u16,
    /// The lowest risk at which a person approves the tests before the code is written.
    pub tests_first: Option<Risk>,
}

impl Default for ProofRules {
    fn default() -> Self {
        Self { rounds: None, criteria: None, probes: 20, tests_first: None }
    }
}

impl ProofRules {
    /// A spec that no check judges has no tests to approve.
    pub fn wants_tests_first(&self, spec: &Spec) -> bool {
        let is_asked_for = spec.tests_first || self.tests_first.is_some_and(|lowest| spec.risk >= lowest);
        is_asked_for && !spec.verification.is_manual()
    }

    /// Whether they let through what earlier ones did not.
    pub fn are_looser_than(&self, earlier: &Self) -> bool {
        let strictness = |rules: &Self| match rules.criteria {
            Some(CriteriaRule::Optional) => 0,
            None => 1,
            Some(CriteriaRule::Required) => 2,
        };
        let spares_a_risk = earlier.tests_first.is_some_and(|then| self.tests_first.is_none_or(|now| now > then));
        self.probes < earlier.probes || strictness(self) < strictness(earlier) || spares_a_risk
    }
}

/// Whether each criterion must have its tests named.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum CriteriaRule {
    Required,
    Optional,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Networks {
    pub agent: Option<Network>,
    pub setup: Option<Network>,
    pub checks: Option<Network>,
}

/// Checks that every spec must keep green.
#[derive(Debug, Clone, Default, JsonSchema)]
#[schemars(with = "OneOrMany<Either<String, Check>>")]
pub struct Regression(pub Vec<Check>);

impl<'de> Deserialize<'de> for Regression {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let items = match toml::Value::deserialize(deserializer)? {
            toml::Value::Array(items) => items,
            one => vec![one],
        };
        let mut checks = Vec::new();
        for (number, item) in (1..).zip(items) {
            checks.push(regression_check(number, item).map_err(D::Error::custom)?);
        }
        Ok(Self(checks))
    }
}

/// Reads one regression check, and names it by its place in the list.
fn regression_check(number: usize, item: toml::Value) -> Result<Check, String> {
    let check: Check = match item {
        toml::Value::String(line) => Check::shell("", line),
        table => table.try_into().map_err(|error: toml::de::Error| error.message().to_owned())?,
    };
    if check.run.trim().is_empty() || !check.can_be_started() || !check.needs.is_empty() {
        return Err("a regression check is a shell line, or `{ run, timeout, env, junit }`".to_owned());
    }
    Ok(Check { id: format!("regression-{number}"), ..check })
}

/// Who may accept, beside a person. Each allows less than the one before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Acceptors {
    ByRisk,
    /// Automation too needs work in the checkout to be proven and unflagged, as an agent always does.
    Proven,
    Human,
}

/// An agent of the project's own, by the words that start it.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(try_from = "TypedAgent")]
#[schemars(with = "TypedAgent")]
pub enum CustomAgent {
    Command(Vec<String>),
    Acp(Vec<String>),
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct TypedAgent {
    /// A program that reads the prompt on stdin.
    command: Option<Vec<String>>,
    /// A program that speaks the Agent Client Protocol.
    acp: Option<Vec<String>>,
}

impl TryFrom<TypedAgent> for CustomAgent {
    type Error = &'static str;

    fn try_from(typed: TypedAgent) -> Result<Self, Self::Error> {
        match (typed.command, typed.acp) {
            (Some(words), None) => Ok(Self::Command(words)),
            (None, Some(words)) if words.is_empty() => Err("`acp` names no program"),
            (None, Some(words)) => Ok(Self::Acp(words)),
            _ => Err("an agent has either `command = [...]` or `acp = [...]`"),
        }
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            version: FORMAT_VERSION,
            agent: "claude".into(),
            model: None,
            reviewer: None,
            escalate: Vec::new(),
            check_timeout: TimeLimit(Duration::from_secs(15 * 60)),
            accept: Acceptors::ByRisk,
            agents: BTreeMap::new(),
            setup: None,
            copy: Vec::new(),
            keep: Vec::new(),
            tests: Vec::new(),
            regression: Regression::default(),
            review_limit: None,
            silence: TimeLimit(Duration::from_secs(20 * 60)),
            budget: Budget::default(),
            network: Networks::default(),
            breaker: Tuning::default(),
            memory: MemoryRules::default(),
            publish: PublishRules::default(),
            proof: ProofRules::default(),
        }
    }
}

impl Settings {
    /// Reads the settings. The secrets in the files that they copy are masked from then on.
    pub fn load(project: &Project) -> Result<Self, Finding> {
        let Some(text) = project.read_text(project::SETTINGS, MIB)? else { return Ok(Self::default()) };
        let settings: Self = parse_toml(&text.content).map_err(|finding| finding.at(project::SETTINGS))?;
        for path in &settings.copy {
            copied_secrets::learn(&project.path(path.as_str()));
        }
        Ok(settings)
    }
}

/// An agent's name in lower case. It becomes part of a prompt's file name.
pub fn parse_agent_name(typed: &str) -> Result<String, String> {
    if typed.is_empty() || typed.len() > 40 || !typed.chars().all(|c| c.is_alphanumeric() || "-_ ".contains(c)) {
        return Err(format!("`{typed}` cannot be an agent's name: use up to 40 letters, digits, `-` and `_`"));
    }
    Ok(typed.to_lowercase())
}

fn agent_name<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    parse_agent_name(&String::deserialize(deserializer)?).map_err(D::Error::custom)
}

/// Reads a settings or policy file.
///
/// It looks at `version` first, so that a later format is named as such and not as unknown keys.
pub fn parse_toml<T: DeserializeOwned>(source: &str) -> Result<T, Finding> {
    #[derive(Deserialize)]
    struct Versioned {
        version: Option<toml::Spanned<u32>>,
    }
    let line = |offset: usize| text::line_at(source, offset.min(source.len()));
    let invalid = |error: toml::de::Error| {
        Finding::error(Code::BadSettings, error.span().map_or(1, |span| line(span.start)), error.message().trim())
            .hint("correct that line, or remove it to get the default")
    };
    let versioned: Versioned = toml::from_str(source).map_err(invalid)?;
    if let Some(version) = versioned.version.filter(|version| *version.get_ref() > FORMAT_VERSION) {
        let message = format!("format version {} is newer than this program reads", version.get_ref());
        return Err(Finding::error(Code::NewerFormat, line(version.span().start), message).hint("upgrade loop-factory"));
    }
    toml::from_str(source).map_err(invalid)
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct MemoryRules {
    pub enabled: bool,
    pub directory: Option<InnerPath>,
    pub days: NonZeroU16,
    pub max_entries: NonZeroU32,
    pub max_in_prompt: u32,
}

impl Default for MemoryRules {
    fn default() -> Self {
        let days = const { NonZeroU16::new(90).unwrap() };
        let max_entries = const { NonZeroU32::new(128).unwrap() };
        Self { enabled: true, directory: None, days, max_entries, max_in_prompt: 32 }
    }
}
