//! A loop in the format of a Claude routine.

use std::collections::BTreeSet;

use serde::Serialize;

use super::{Loop, Map, Trigger};

#[derive(Serialize)]
pub struct Routine<'m> {
    name: &'m str,
    command: String,
    prompt: &'m str,
    model: Option<&'m str>,
    repositories: BTreeSet<&'m str>,
    connectors: BTreeSet<&'m str>,
    triggers: Vec<RoutineTrigger>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "lowercase", rename_all_fields = "camelCase")]
enum RoutineTrigger {
    Schedule { schedule: String },
    Once { run_at: String },
    Event { github_trigger: GithubTrigger },
    Manual,
}

#[derive(Serialize)]
struct GithubTrigger {
    event: &'static str,
}

impl<'m> Routine<'m> {
    pub fn of(map: &'m Map, each: &'m Loop) -> Self {
        Self {
            name: each.title(),
            command: format!("/loop-{}", each.id),
            prompt: &each.prompt,
            model: each.model.as_deref(),
            repositories: map.systems_of(each).filter_map(|system| system.repository.as_deref()).collect(),
            connectors: map.systems_of(each).filter_map(|system| system.connector.as_deref()).collect(),
            triggers: each.triggers().into_iter().map(RoutineTrigger::from).collect(),
        }
    }
}

impl From<Trigger> for RoutineTrigger {
    fn from(trigger: Trigger) -> Self {
        match trigger {
            Trigger::Cron(line, _) => Self::Schedule { schedule: line },
            Trigger::Once(time) => Self::Once { run_at: time.to_string() },
            Trigger::Event(event) => Self::Event { github_trigger: GithubTrigger { event } },
            Trigger::Manual => Self::Manual,
        }
    }
}
