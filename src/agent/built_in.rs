//! The list of the agents that are built in.

use std::collections::BTreeMap;
use std::sync::{LazyLock, OnceLock};

use clap::builder::PossibleValue;

use super::driver::Driver;
use super::facts::Facts;
use super::{claude, codex};
use crate::base::embedded::ADAPTERS;

/// An agent that the factory can drive with no set-up.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct BuiltIn {
    /// What users call it, and its folder in `adapters/`.
    pub name: &'static str,
}

impl BuiltIn {
    /// Every one, in the order of their names.
    pub fn all() -> &'static [Self] {
        static ALL: LazyLock<Vec<BuiltIn>> =
            LazyLock::new(|| ADAPTERS.folders_with("driver.yaml").map(|name| BuiltIn { name }).collect());
        &ALL
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::all().iter().copied().find(|agent| agent.name == name)
    }

    pub fn names() -> Vec<&'static str> {
        Self::all().iter().map(|agent| agent.name).collect()
    }

    /// Its `driver.yaml`, which is not parsed until a fact is asked for.
    pub fn facts(self) -> &'static Facts {
        static FACTS: LazyLock<BTreeMap<&str, OnceLock<Facts>>> =
            LazyLock::new(|| BuiltIn::all().iter().map(|agent| (agent.name, OnceLock::new())).collect());
        FACTS[self.name].get_or_init(|| Facts::read(self.name).expect("a unit test reads every driver.yaml"))
    }

    /// `None` for one that speaks the Agent Client Protocol, and so needs no code of its own.
    pub(super) fn driver(self) -> Option<&'static dyn Driver> {
        match self.name {
            "claude" => Some(&claude::Claude),
            "codex" => Some(&codex::Codex),
            _ => None,
        }
    }

    /// The variables that show that this process runs inside the agent, from its `marks.txt`.
    ///
    /// Nearly every command asks for them, so they are plain lines that need no parser.
    pub fn marks(self) -> impl Iterator<Item = &'static str> {
        let listed = ADAPTERS.text(&format!("{}/marks.txt", self.name));
        listed.lines().filter(|line| !line.is_empty() && !line.starts_with('#'))
    }
}

/// Those that call `hook`.
impl clap::ValueEnum for BuiltIn {
    fn value_variants<'a>() -> &'a [Self] {
        static WITH_HOOKS: LazyLock<Vec<BuiltIn>> =
            LazyLock::new(|| BuiltIn::all().iter().copied().filter(|agent| agent.driver().is_some()).collect());
        &WITH_HOOKS
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(self.name))
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::agent::facts::TOOL_KINDS;
    use crate::host::fs;

    #[test]
    fn every_driver_yaml_is_of_a_listed_agent_and_can_be_read() {
        let adapters = Path::new(env!("CARGO_MANIFEST_DIR")).join("adapters");
        let mut described = fs::names_in(&adapters);
        described.retain(|name| adapters.join(name).join("driver.yaml").exists());
        described.sort();
        let listed = BuiltIn::names();
        assert_eq!(described, listed);

        for name in listed {
            let facts = Facts::read(name).unwrap_or_else(|finding| panic!("{name}: {}", finding.message));
            assert_ne!(facts.acp.is_some(), BuiltIn { name }.driver().is_some(), "{name} needs one way to be driven");
            if let Some(names) = facts.tool_names {
                assert!(TOOL_KINDS.iter().all(|kind| names.contains_key(*kind)), "{name} leaves a tool unnamed");
            }
        }
    }

    #[test]
    fn every_agent_has_marks_and_its_chat_s_id_is_one() {
        for agent in BuiltIn::all() {
            let marks: Vec<&str> = agent.marks().collect();
            assert!(!marks.is_empty(), "{} has no marks", agent.name);
            for mark in &marks {
                assert!(mark.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'), "`{mark}` is not a variable");
            }
            for variable in &agent.facts().chat_variables {
                assert!(marks.contains(&variable.as_str()), "{variable} is not a mark");
            }
        }
    }
}
