//! The factory's tests of a proposed chain. Each fault is a sentence that a planner or a person can act on.

use std::collections::{BTreeSet, HashSet};

use super::facts::{self, Lines};
use super::overlap;
use super::proposal::{ProposedSpec, waits_for};
use super::state::Plan;
use crate::base::{graph, text};
use crate::config::project;
use crate::host::mask;
use crate::proof::Lack;
use crate::proof::rules::Globs;
use crate::proof::toolchain::Toolchain;
use crate::run::CheckTrial;
use crate::spec::{Check, InnerPath, is_placeholder};
use crate::store::queue::Queue;

pub const MOST_SPECS: usize = 12;
const MOST_CHECKS: usize = 5;
/// For each of a spec's other lists.
const MOST_ITEMS: usize = 40;
const MAX_CHECK_CHARS: usize = 500;

/// The faults with which a chain is too large or too confused to be kept or shown at all.
pub fn of_form(specs: &[ProposedSpec]) -> Vec<String> {
    if !(1..=MOST_SPECS).contains(&specs.len()) {
        return vec![format!("a plan has 1 to {MOST_SPECS} specs, and this has {}", specs.len())];
    }
    let mut faults = Vec::new();
    let mut ids = HashSet::new();
    for spec in specs {
        let id = &spec.id;
        if id.is_empty() || !ids.insert(id) {
            faults.push(format!("each spec needs an id of its own, and `{id}` is none"));
        }
        let lists = [&spec.depends_on, &spec.criteria, &spec.constraints, &spec.scope, &spec.decisions];
        if spec.checks.len() > MOST_CHECKS
            || spec.facts.len() > MOST_ITEMS
            || lists.iter().any(|list| list.len() > MOST_ITEMS)
        {
            faults.push(format!(
                "{id}: it is too large; a spec has up to {MOST_CHECKS} checks, and {MOST_ITEMS} of anything else"
            ));
        }
        if !spec.checks.iter().all(|check| can_be_shown(check)) {
            faults.push(format!(
                "{id}: a check must be one line of up to {MAX_CHECK_CHARS} characters, with no control character and no secret"
            ));
        }
    }
    faults
}

/// Whether a person would see exactly what runs.
fn can_be_shown(check: &str) -> bool {
    let hides_text = |letter: char| letter.is_control() || text::drives_a_terminal(letter);
    check.chars().count() <= MAX_CHECK_CHARS && !check.contains(hides_text) && mask::code(check) == check
}

pub fn of_citations(specs: &[ProposedSpec], lines: Lines<'_>) -> Vec<String> {
    let mut faults = Vec::new();
    for spec in specs {
        let cited = spec.facts.iter().filter_map(|fact| fact.fault(lines));
        let in_passing = facts::faults_in_words(&spec.context, lines);
        faults.extend(cited.chain(in_passing).map(|fault| format!("{}: {fault}", spec.id)));
    }
    faults
}

/// The faults that can be found without running anything.
pub fn of_structure(plan: &Plan, queue: &Queue) -> Vec<String> {
    let specs = &plan.specs;
    let mut faults = Vec::new();
    for spec in specs {
        faults.extend(of_one_spec(spec, plan, queue).into_iter().map(|fault| format!("{}: {fault}", spec.id)));
    }
    for cycle in graph::cycles(&waits_for(specs)) {
        let ids: Vec<&str> = cycle.iter().chain(cycle.first()).map(|place| specs[*place].id.as_str()).collect();
        faults.push(format!("the dependencies go round in a cycle: {}", ids.join(" -> ")));
    }
    for decision in &plan.decisions {
        if !specs.iter().any(|spec| spec.decisions.contains(&decision.key)) {
            faults
                .push(format!("the decision {} ({}) lands in no spec's `decisions`", decision.key, decision.question));
        }
    }
    faults.extend(of_pairs(specs, queue));
    faults
}

fn of_one_spec(spec: &ProposedSpec, plan: &Plan, queue: &Queue) -> Vec<String> {
    let mut faults = Vec::new();
    if is_placeholder(&spec.title) {
        faults.push("it needs a title".to_owned());
    }
    if spec.criteria.is_empty() {
        faults.push("it needs criteria".to_owned());
    }
    for criterion in spec.criteria.iter().filter(|criterion| is_placeholder(criterion)) {
        faults.push(format!(
            "the criterion `{criterion}` reads as a placeholder or a question; state it, with a full stop"
        ));
    }
    let is_no_command = |check: &String| Check::is_no_command(check) || check.eq_ignore_ascii_case("manual");
    if spec.checks.is_empty() || spec.commands().iter().any(is_no_command) {
        faults.push("it needs checks that are shell lines, or else `manual` alone".to_owned());
    }
    if spec.scope.is_empty() {
        faults.push("it needs a scope: the paths that it may change, its tests among them".to_owned());
    }
    for pattern in spec.scope.iter().filter(|pattern| *pattern != ".") {
        match InnerPath::try_from(pattern.clone()) {
            Ok(path) if path.as_str().split('/').next() == Some(project::FACTORY) => {
                faults.push(format!("its scope names `{pattern}`, and no agent may change the factory's own files"));
            }
            Ok(_) => {}
            Err(why) => faults.push(format!("its scope is wrong: {why}")),
        }
    }
    if let Some(stated) = plan.stated_risk.filter(|stated| spec.risk < *stated) {
        faults.push(format!("its risk is {}, and the person said that it is {stated}", spec.risk));
    }
    for name in &spec.depends_on {
        if !plan.specs.iter().any(|other| other.id == *name) && queue.state_of(name).is_none() {
            faults.push(format!("it depends on `{name}`, which is neither in the plan nor in the queue"));
        }
    }
    for key in spec.decisions.iter().filter(|key| !plan.decisions.iter().any(|decision| decision.key == **key)) {
        faults.push(format!("there is no decision `{key}`"));
    }
    faults
}

/// The faults that lie between two specs: in the chain, or one in it and one that is open in the queue.
fn of_pairs(specs: &[ProposedSpec], queue: &Queue) -> Vec<String> {
    let earlier: Vec<BTreeSet<String>> = specs.iter().map(|spec| all_before(spec, specs, queue)).collect();
    let mut faults = Vec::new();
    for (place, spec) in specs.iter().enumerate() {
        let mut at_once: Vec<(&str, &[String])> = Vec::new();
        for (other, before_other) in specs.iter().zip(&earlier).take(place) {
            if let Some(check) = spec.commands().iter().find(|check| other.commands().contains(check)) {
                faults.push(format!(
                    "{} and {} both have the check `{check}`, so one would turn it green for the other",
                    other.id, spec.id
                ));
            }
            if !earlier[place].contains(&other.id) && !before_other.contains(&spec.id) {
                at_once.push((&other.id, &other.scope));
            }
        }
        for open in queue.open().iter().filter(|entry| !earlier[place].contains(entry.spec.id.as_str())) {
            at_once.push((open.spec.id.as_str(), &open.spec.scope.writable));
        }
        for (other, scope) in at_once {
            if let Some((theirs, ours)) = overlap::between(scope, &spec.scope) {
                faults.push(format!(
                    "{other} and {} may run at once, and `{theirs}` overlaps `{ours}`; have {0} depend on {other}, or part their scopes",
                    spec.id
                ));
            }
        }
    }
    faults
}

/// The ids of all that a spec depends on, however indirectly, in the chain and in the queue.
fn all_before(spec: &ProposedSpec, specs: &[ProposedSpec], queue: &Queue) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    let mut names: Vec<&String> = spec.depends_on.iter().collect();
    while let Some(name) = names.pop() {
        let (id, depends_on) = match (specs.iter().find(|other| other.id == *name), queue.open_entry(name)) {
            (Some(other), _) => (other.id.as_str(), &other.depends_on),
            (None, Some(entry)) => (entry.spec.id.as_str(), &entry.spec.depends_on),
            (None, None) => continue,
        };
        if found.insert(id.to_owned()) {
            names.extend(depends_on);
        }
    }
    found
}

/// What is wrong with a check of a spec's, by how it ended on today's code.
pub fn of_trial(spec: &ProposedSpec, check: &str, trial: &CheckTrial, plan: &Plan, queue: &Queue) -> Option<String> {
    let id = &spec.id;
    match trial {
        CheckTrial::Green => {
            Some(format!("{id}: the check `{check}` is green already, so it cannot show that the work is done"))
        }
        CheckTrial::CannotRun(why) => Some(format!("{id}: the check `{check}` cannot run: {why}")),
        CheckTrial::Red { lacks } => {
            let earlier = all_before(spec, &plan.specs, queue);
            // What a spec outside the chain will write is not known.
            if earlier.iter().any(|name| plan.specs.iter().all(|other| other.id != *name)) {
                return None;
            }
            let writers = plan.specs.iter().filter(|other| other.id == *id || earlier.contains(&other.id));
            let scope: Vec<String> = writers.flat_map(|writer| writer.scope.clone()).collect();
            lacks
                .iter()
                .find_map(|lack| of_lack(lack, spec, &scope))
                .map(|why| format!("{id}: the check `{check}` {why}"))
        }
    }
}

/// Why the work could not supply what a check lacks, if it may change only `scope`.
fn of_lack(lack: &Lack, spec: &ProposedSpec, scope: &[String]) -> Option<String> {
    let writable = Globs::new(scope);
    match lack {
        Lack::File(path) => {
            let is_above_the_scope = scope.iter().any(|pattern| pattern.starts_with(&format!("{path}/")));
            let can_be_written = writable.covers(path) || is_above_the_scope;
            (!can_be_written).then(|| format!("needs {path} to be written or changed, which is outside its scope"))
        }
        Lack::Tool(name) => {
            let is_its_own = scope.iter().any(|pattern| pattern.split(['/', '.']).any(|part| part == name));
            let may_install = scope.iter().any(|pattern| Toolchain::is_manifest(pattern) || pattern == ".");
            let means_to = spec.context.contains(name.as_str());
            let is_supplied = is_its_own || (may_install && means_to);
            (!is_supplied).then(|| {
                format!(
                    "needs `{name}`, which is not installed; use what the project has, or else put its manifest in the \
                     scope and say in the context that the spec adds `{name}`"
                )
            })
        }
    }
}
