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
    /// By the terminal state that was reached.
    pub outcomes: BTreeMap<String, usize>,
    /// From start to completion; `None` until one completes.
    pub median_cycle_seconds: Option<f64>,
    pub refusals: BTreeMap<String, usize>,
}

pub fn report(instances: &[Instance]) -> Vec<Report> {
    let mut by_definition: BTreeMap<&str, (Report, Vec<i64>)> = BTreeMap::new();
    for instance in instances {
        let (report, cycles) = by_definition.entry(&instance.definition_id).or_default();
        report.instances += 1;
        *report.statuses.entry(instance.status).or_default() += 1;
        if matches!(instance.status, Status::Completed | Status::Failed) {
            *report.outcomes.entry(instance.state.clone()).or_default() += 1;
        }
        let time_of = |kind| instance.events.iter().find(|event| event.kind == kind)?.at_ms();
        cycles.extend(time_of(EventKind::Completed).zip(time_of(EventKind::Started)).map(|(end, start)| end - start));
        for event in instance.events.iter().filter(|event| event.kind == EventKind::Blocked) {
            *report.refusals.entry(event.guard.clone().unwrap_or_default()).or_default() += 1;
        }
    }
    let finish = |(definition, (report, mut cycles)): (&str, (Report, Vec<i64>))| {
        cycles.sort_unstable();
        Report {
            definition: definition.to_owned(),
            median_cycle_seconds: cycles.get(cycles.len() / 2).map(|ms| *ms as f64 / 1000.0),
            ..report
        }
    };
    by_definition.into_iter().map(finish).collect()
}
