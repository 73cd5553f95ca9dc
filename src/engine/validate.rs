//! What is wrong with a definition that has the right shape, each with its line.

use std::collections::HashSet;

use super::guard::Severity;
use super::{Definition, judge};
use crate::base::code::Code;
use crate::base::finding::Finding;
use crate::base::suggest;
use crate::base::yaml::{Node, Value};

pub(super) fn findings(definition: &Definition, node: &Node) -> Vec<Finding> {
    let line = |list: &str, place: usize, key: &str| node.line_in(list, place, key);
    let mut found = misspelt_keys(node);
    let states: Vec<&str> = definition.states.iter().map(|state| state.id.as_str()).collect();
    let transitions: Vec<&str> = definition.transitions.iter().map(|transition| transition.id.as_str()).collect();
    for (list, ids) in [("states", &states), ("transitions", &transitions)] {
        let mut seen = HashSet::new();
        for (place, id) in ids.iter().enumerate().filter(|(_, id)| !seen.insert(**id)) {
            found.push(
                Finding::error(Code::DuplicateId, line(list, place, "id"), format!("two {list} have the id `{id}`"))
                    .hint("rename one"),
            );
        }
    }
    let known: HashSet<&str> = states.iter().copied().collect();
    let unknown = |id: &str, line| {
        (!known.contains(id)).then(|| {
            Finding::error(Code::UnknownState, line, format!("no state has the id `{id}`"))
                .hint("correct it, or add it under `states`")
        })
    };
    found.extend(unknown(&definition.initial_state, node.get("initialState").map_or(1, |node| node.line)));
    for (place, transition) in definition.transitions.iter().enumerate() {
        found.extend(unknown(&transition.from, line("transitions", place, "from")));
        found.extend(unknown(&transition.to, line("transitions", place, "to")));
        for guard in
            transition.guards.iter().filter(|guard| guard.severity == Severity::Hard && !judge::is_evaluable(guard))
        {
            let message =
                format!("nothing can evaluate the hard guard `{}`, so `{}` is always blocked", guard.id, transition.id);
            found.push(
                Finding::warning(Code::UnknownGuard, line("transitions", place, "guards"), message)
                    .hint("use a built-in guard, or `evaluatedBy: external`"),
            );
        }
    }

    let mut exits: std::collections::HashMap<&str, Vec<&str>> = Default::default();
    definition
        .transitions
        .iter()
        .for_each(|transition| exits.entry(&transition.from).or_default().push(&transition.to));
    for state in definition.states.iter().filter(|state| state.is_terminal) {
        exits.remove(state.id.as_str());
    }
    let (mut reached, mut next) = (HashSet::new(), vec![definition.initial_state.as_str()]);
    while let Some(state) = next.pop() {
        if reached.insert(state) {
            next.extend(exits.get(state).into_iter().flatten());
        }
    }
    for (place, state) in definition.states.iter().enumerate() {
        let (id, line) = (state.id.as_str(), line("states", place, "id"));
        if !reached.contains(id) {
            found.push(
                Finding::warning(Code::UnreachableState, line, format!("nothing leads to `{id}`"))
                    .hint("add a transition to it, or remove it"),
            );
        }
        if !state.is_terminal && !exits.contains_key(id) {
            found.push(
                Finding::warning(Code::DeadEnd, line, format!("`{id}` is not terminal, and nothing leaves it"))
                    .hint("add a transition from it, or `isTerminal: true`"),
            );
        }
    }
    found.sort_by_key(|finding| finding.line);
    found
}

/// Unknown keys are allowed, as the format grows. But one that is nearly `guards` would drop them in silence.
pub fn misspelt_keys(node: &Node) -> Vec<Finding> {
    const KEYS: [&str; 8] = [
        "guards",
        "parameters",
        "evaluatedBy",
        "isTerminal",
        "isError",
        "spawnableLoops",
        "requiredFields",
        "cooldownMs",
    ];
    let mut found = Vec::new();
    let mut nodes = vec![node];
    while let Some(node) = nodes.pop() {
        let Value::Map(fields) = &node.value else { continue };
        for field in fields {
            if ["states", "transitions", "guards", "parameters"].contains(&field.key.as_str()) {
                nodes.extend(field.node.items());
            }
            let by_case = KEYS.into_iter().find(|key| key.eq_ignore_ascii_case(&field.key.replace('_', "")));
            if let Some(meant) =
                by_case.or_else(|| suggest::typo_of(&field.key, KEYS)).filter(|_| !KEYS.contains(&field.key.as_str()))
            {
                found.push(
                    Finding::error(Code::NearMissKey, field.line, format!("the key `{}` is not read", field.key))
                        .hint(format!("did you mean `{meant}`?")),
                );
            }
        }
    }
    found
}
