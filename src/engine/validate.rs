//! Finds what is wrong with a definition that has the right shape, each fault with its line.

use std::collections::{HashMap, HashSet};

use super::guard::{GuardKind, Severity};
use super::{Definition, Transition};
use crate::base::code::Code;
use crate::base::finding::Finding;
use crate::base::suggest;
use crate::base::yaml::{Node, Value};

/// The keys that may be left out, and whose loss changes what a definition does.
const OPTIONAL_KEYS: [&str; 8] =
    ["guards", "parameters", "evaluatedBy", "isTerminal", "isError", "spawnableLoops", "requiredFields", "cooldownMs"];
/// The keys whose values hold more keys to look at.
const NESTING_KEYS: [&str; 4] = ["states", "transitions", "guards", "parameters"];

/// Lists the faults in the order of their lines. `node` is the YAML that the definition was read from.
pub(super) fn findings(definition: &Definition, node: &Node) -> Vec<Finding> {
    let mut validator = Validator {
        definition,
        node,
        state_ids: definition.states.iter().map(|state| state.id.as_str()).collect(),
        found: misspelt_keys(node),
    };
    validator.check_unique("states", definition.states.iter().map(|state| &state.id));
    validator.check_unique("transitions", definition.transitions.iter().map(|transition| &transition.id));
    validator.check_state_exists(&definition.initial_state, node.get("initialState").map_or(1, |value| value.line));
    for (place, transition) in definition.transitions.iter().enumerate() {
        validator.check_transition(place, transition);
    }
    validator.check_paths();
    validator.found.sort_by_key(|finding| finding.line);
    validator.found
}

struct Validator<'a> {
    definition: &'a Definition,
    node: &'a Node,
    state_ids: HashSet<&'a str>,
    found: Vec<Finding>,
}

impl<'a> Validator<'a> {
    fn check_unique(&mut self, list: &str, ids: impl Iterator<Item = &'a String>) {
        let mut seen = HashSet::new();
        for (place, id) in ids.enumerate() {
            if !seen.insert(id) {
                let line = self.node.line_in(list, place, "id");
                let message = format!("two {list} have the id `{id}`");
                self.found.push(Finding::error(Code::DuplicateId, line, message).hint("rename one"));
            }
        }
    }

    fn check_state_exists(&mut self, id: &str, line: usize) {
        if !self.state_ids.contains(id) {
            let finding = Finding::error(Code::UnknownState, line, format!("no state has the id `{id}`"));
            self.found.push(finding.hint("correct it, or add it under `states`"));
        }
    }

    fn check_transition(&mut self, place: usize, transition: &Transition) {
        self.check_state_exists(&transition.from, self.node.line_in("transitions", place, "from"));
        self.check_state_exists(&transition.to, self.node.line_in("transitions", place, "to"));
        for guard in &transition.guards {
            if guard.severity == Severity::Hard && guard.kind == GuardKind::Unknown {
                let line = self.node.line_in("transitions", place, "guards");
                let message = format!(
                    "nothing can evaluate the hard guard `{}`, so `{}` is always blocked",
                    guard.id, transition.id
                );
                let finding = Finding::warning(Code::UnknownGuard, line, message);
                self.found.push(finding.hint("use a built-in guard, or `evaluatedBy: external`"));
            }
        }
    }

    /// Warns of each state that nothing leads to, and of each that is not terminal and cannot be left.
    fn check_paths(&mut self) {
        let exits = exits_by_state(self.definition);
        let reached = reachable_from(&self.definition.initial_state, &exits);
        for (place, state) in self.definition.states.iter().enumerate() {
            let id = state.id.as_str();
            let line = self.node.line_in("states", place, "id");
            if !reached.contains(id) {
                let finding = Finding::warning(Code::UnreachableState, line, format!("nothing leads to `{id}`"));
                self.found.push(finding.hint("add a transition to it, or remove it"));
            }
            if !state.is_terminal && !exits.contains_key(id) {
                let finding =
                    Finding::warning(Code::DeadEnd, line, format!("`{id}` is not terminal, and nothing leaves it"));
                self.found.push(finding.hint("add a transition from it, or `isTerminal: true`"));
            }
        }
    }
}

/// The states that each state leads to. Nothing leaves a terminal state, whatever its transitions say.
fn exits_by_state(definition: &Definition) -> HashMap<&str, Vec<&str>> {
    let mut exits: HashMap<&str, Vec<&str>> = HashMap::new();
    for transition in &definition.transitions {
        exits.entry(&transition.from).or_default().push(&transition.to);
    }
    for state in definition.states.iter().filter(|state| state.is_terminal) {
        exits.remove(state.id.as_str());
    }
    exits
}

fn reachable_from<'a>(start: &'a str, exits: &HashMap<&'a str, Vec<&'a str>>) -> HashSet<&'a str> {
    let mut reached = HashSet::new();
    let mut waiting = vec![start];
    while let Some(state) = waiting.pop() {
        if reached.insert(state)
            && let Some(next) = exits.get(state)
        {
            waiting.extend(next);
        }
    }
    reached
}

/// Finds the keys that are nearly known ones.
///
/// Unknown keys are allowed, as the format grows. But one that is nearly `guards` would drop them in silence.
pub fn misspelt_keys(node: &Node) -> Vec<Finding> {
    let mut found = Vec::new();
    let mut nodes = vec![node];
    while let Some(node) = nodes.pop() {
        let Value::Map(fields) = &node.value else { continue };
        for field in fields {
            if NESTING_KEYS.contains(&field.key.as_str()) {
                nodes.extend(field.node.items());
            }
            if let Some(meant) = key_meant_by(&field.key) {
                let finding =
                    Finding::error(Code::NearMissKey, field.line, format!("the key `{}` is not read", field.key));
                found.push(finding.hint(format!("did you mean `{meant}`?")));
            }
        }
    }
    found
}

/// The key that this one misspells, by its case, its underscores or a typo.
fn key_meant_by(typed: &str) -> Option<&'static str> {
    if OPTIONAL_KEYS.contains(&typed) {
        return None;
    }
    let joined = typed.replace('_', "");
    let by_case = OPTIONAL_KEYS.into_iter().find(|key| key.eq_ignore_ascii_case(&joined));
    by_case.or_else(|| suggest::typo_of(typed, OPTIONAL_KEYS))
}
