//! A chain of specs as a planner proposes it, or as a person edits it. It can say nothing that would grant a right.

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::facts::{Fact, tidy};
use crate::base::{graph, text};
use crate::factory::UsedIds;
use crate::host::mask;
use crate::spec::{Risk, SpecId};
use crate::store::queue::Queue;

const MAX_CONTEXT_CHARS: usize = 4000;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ProposedSpec {
    pub id: String,
    pub title: String,
    pub risk: Risk,
    #[serde(default)]
    pub depends_on: Vec<String>,
    #[serde(default)]
    pub context: String,
    #[serde(default)]
    pub facts: Vec<Fact>,
    pub criteria: Vec<String>,
    #[serde(default)]
    pub constraints: Vec<String>,
    /// Shell lines, or just `manual`.
    pub checks: Vec<String>,
    /// The paths that it may change.
    pub scope: Vec<String>,
    /// The keys of the decisions that it carries out.
    #[serde(default)]
    pub decisions: Vec<String>,
}

impl ProposedSpec {
    /// Makes its words safe to show. A check is left as it is: what is shown must be what runs.
    pub fn tidy(&mut self) {
        self.id = tidy(&self.id);
        self.title = tidy(&self.title);
        self.context = mask::excerpt(&text::inert(&self.context), MAX_CONTEXT_CHARS);
        for fact in &mut self.facts {
            fact.tidy();
        }
        let lists =
            [&mut self.depends_on, &mut self.criteria, &mut self.constraints, &mut self.scope, &mut self.decisions];
        for list in lists {
            *list = without_repeats(list.iter().map(|item| tidy(item)));
        }
        self.checks = without_repeats(self.checks.iter().map(|check| check.trim().to_owned()));
    }

    pub fn is_manual(&self) -> bool {
        matches!(&self.checks[..], [only] if only.eq_ignore_ascii_case("manual"))
    }

    /// The checks that are shell lines.
    pub fn commands(&self) -> &[String] {
        if self.is_manual() { &[] } else { &self.checks }
    }
}

fn without_repeats(items: impl Iterator<Item = String>) -> Vec<String> {
    let mut seen = std::collections::HashSet::new();
    items.filter(|item| !item.is_empty() && seen.insert(item.clone())).collect()
}

/// Gives each spec a well-formed id that no other has or had. Their ids must differ from each other.
pub fn give_free_ids(specs: &mut [ProposedSpec], queue: &Queue) {
    let mut used = UsedIds::of(queue);
    let mut renamed = HashMap::new();
    for spec in specs.iter_mut() {
        let free = used.take_like(&SpecId::from_title(&spec.id)).to_string();
        renamed.insert(std::mem::replace(&mut spec.id, free.clone()), free);
    }
    for name in specs.iter_mut().flat_map(|spec| &mut spec.depends_on) {
        if let Some(free) = renamed.get(name) {
            name.clone_from(free);
        }
    }
}

/// For each spec, the places of those in the chain that it names in `depends_on`.
pub fn waits_for(specs: &[ProposedSpec]) -> Vec<Vec<usize>> {
    let place_of = |name: &String| specs.iter().position(|spec| spec.id == *name);
    specs.iter().map(|spec| spec.depends_on.iter().filter_map(place_of).collect()).collect()
}

/// Puts each spec after those that it depends on. Any in a cycle come last.
pub fn sort(specs: &mut Vec<ProposedSpec>) {
    let order = graph::order(&waits_for(specs));
    *specs = order.sorted.into_iter().chain(order.stuck).map(|place| specs[place].clone()).collect();
}
