//! What a map holds: its systems and its loops.

use serde::{Deserialize, Serialize};

use super::Trigger;

#[derive(Debug, Serialize, Deserialize)]
pub struct Map {
    pub id: String,
    pub name: Option<String>,
    pub description: Option<String>,
    pub systems: Vec<System>,
    pub loops: Vec<Loop>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct System {
    pub id: String,
    pub name: Option<String>,
    pub description: Option<String>,
    pub url: Option<String>,
    pub repository: Option<String>,
    pub connector: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Loop {
    pub id: String,
    pub name: Option<String>,
    pub description: Option<String>,
    pub owner: Option<String>,
    #[serde(default)]
    pub trigger: Vec<String>,
    pub observe: Vec<String>,
    pub act: Vec<String>,
    #[serde(alias = "instructions")]
    pub prompt: String,
    pub model: Option<String>,
    #[serde(default)]
    pub tools: Vec<String>,
}

impl System {
    pub fn title(&self) -> &str {
        self.name.as_deref().unwrap_or(&self.id)
    }
}

impl Loop {
    /// The triggers that parse. A loop that names none is fired by hand.
    pub fn triggers(&self) -> Vec<Trigger> {
        if self.trigger.is_empty() {
            return vec![Trigger::Manual];
        }
        self.trigger.iter().filter_map(|typed| Trigger::parse(typed).ok()).collect()
    }

    pub fn title(&self) -> &str {
        self.name.as_deref().unwrap_or(&self.id)
    }
}

impl Map {
    /// The systems that a loop reads or writes.
    pub fn systems_of<'m>(&'m self, each: &'m Loop) -> impl Iterator<Item = &'m System> {
        self.systems.iter().filter(|system| each.observe.contains(&system.id) || each.act.contains(&system.id))
    }
}
