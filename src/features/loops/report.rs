//! Outcomes, cycle time and refusals, for each definition.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::instance::{Instance, Status};
use crate::engine::EventKind;

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Report {
    pub definition: String,
    pub instances: usize,
    pub statuses: BTreeMap<Status, usize>,
    /// How many instances ended at each terminal state.
    pub outcomes: BTreeMap<String, usize>,
    /// The median time from start to completion; `None` until one completes.
    pub median_cycle_seconds: Option<f64>,
    /// How many attempts each guard refused.
    pub refusals: BTreeMap<String, usize>,
}

pub fn report(instances: &[Instance]) -> Vec<Report> {
    let mut by_definition: BTreeMap<&str, Vec<&Instance>> = BTreeMap::new();
    for instance in instances {
        by_definition.entry(&instance.definition_id).or_default().push(instance);
    }
    by_definition.iter().map(|(definition, instances)| Report::of(definition, instances)).collect()
}

impl Report {
    fn of(definition: &str, instances: &[&Instance]) -> Self {
        let mut report = Self { definition: definition.to_owned(), instances: instances.len(), ..Self::default() };
        for instance in instances {
            *report.statuses.entry(instance.status).or_default() += 1;
            if matches!(instance.status, Status::Completed | Status::Failed) {
                *report.outcomes.entry(instance.state.clone()).or_default() += 1;
            }
            for event in instance.events.iter().filter(|event| event.kind == EventKind::Blocked) {
                *report.refusals.entry(event.guard.clone().unwrap_or_default()).or_default() += 1;
            }
        }
        let mut cycles: Vec<i64> = instances.iter().filter_map(|instance| cycle_ms(instance)).collect();
        cycles.sort_unstable();
        report.median_cycle_seconds = cycles.get(cycles.len() / 2).map(|ms| *ms as f64 / 1000.0);
        report
    }
}

fn cycle_ms(instance: &Instance) -> Option<i64> {
    let time_of = |kind| instance.events.iter().find(|event| event.kind == kind)?.at_ms();
    Some(time_of(EventKind::Completed)? - time_of(EventKind::Started)?)
}
