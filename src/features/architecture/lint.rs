//! Finds what is wrong with a map that meets the schema.

use std::collections::{HashMap, HashSet};

use super::{Loop, Map, Trigger};
use crate::base::code::Code;
use crate::base::finding::Finding;
use crate::base::graph;
use crate::base::yaml::Node;

/// Lists the findings by line. `node` is the YAML that the map was read from.
pub fn findings(map: &Map, node: &Node) -> Vec<Finding> {
    let mut linter = Linter {
        map,
        node,
        system_ids: HashSet::new(),
        loop_ids: HashSet::new(),
        used_systems: HashSet::new(),
        writers: HashMap::new(),
        found: Vec::new(),
    };
    linter.check_system_ids();
    for (place, each) in map.loops.iter().enumerate() {
        linter.check_loop_id(place, each);
        linter.check_systems_exist(place, "observe", &each.observe);
        linter.check_systems_exist(place, "act", &each.act);
        linter.check_triggers(place, each);
        linter.check_shared_writes(place, each);
        linter.check_owner(place, each);
    }
    linter.check_systems_are_used();
    linter.check_feedback();
    linter.found.sort_by_key(|finding| finding.line);
    linter.found
}

/// What one walk through the map has seen so far. A `place` is an index in its list of systems or of loops.
struct Linter<'m> {
    map: &'m Map,
    node: &'m Node,
    system_ids: HashSet<&'m str>,
    loop_ids: HashSet<&'m str>,
    used_systems: HashSet<&'m str>,
    /// The places of the loops that write each system.
    writers: HashMap<&'m str, Vec<usize>>,
    found: Vec<Finding>,
}

impl<'m> Linter<'m> {
    fn check_system_ids(&mut self) {
        for (place, system) in self.map.systems.iter().enumerate() {
            if !self.system_ids.insert(&system.id) {
                self.report_duplicate("systems", place, &system.id);
            }
        }
    }

    fn check_loop_id(&mut self, place: usize, each: &'m Loop) {
        if !self.loop_ids.insert(&each.id) {
            self.report_duplicate("loops", place, &each.id);
        }
    }

    fn report_duplicate(&mut self, list: &str, place: usize, id: &str) {
        let line = self.node.line_in(list, place, "id");
        let message = format!("two {list} have the id `{id}`");
        self.found.push(Finding::error(Code::DuplicateId, line, message).hint("rename one"));
    }

    fn check_systems_exist(&mut self, place: usize, key: &str, systems: &'m [String]) {
        for system in systems {
            self.used_systems.insert(system);
            if !self.system_ids.contains(system.as_str()) {
                let line = self.node.line_in("loops", place, key);
                let message = format!("no system has the id `{system}`");
                let hint = "correct it, or add it under `systems`";
                self.found.push(Finding::error(Code::UnknownSystem, line, message).hint(hint));
            }
        }
    }

    fn check_triggers(&mut self, place: usize, each: &Loop) {
        for typed in &each.trigger {
            if let Err(message) = Trigger::parse(typed) {
                let line = self.node.line_in("loops", place, "trigger");
                let hint =
                    "use five cron fields, an ISO time, push, pull_request.opened, pull_request.merged or manual";
                self.found.push(Finding::error(Code::BadTrigger, line, message).hint(hint));
            }
        }
    }

    fn check_shared_writes(&mut self, place: usize, each: &'m Loop) {
        for system in &each.act {
            let writers = self.writers.entry(system).or_default();
            if let Some(&first) = writers.first()
                && first != place
            {
                let line = self.node.line_in("loops", place, "act");
                let message = format!("`{}` and `{}` both write `{system}`", self.map.loops[first].id, each.id);
                let hint = "make sure that they cannot undo each other";
                self.found.push(Finding::warning(Code::SharedWrite, line, message).hint(hint));
            }
            writers.push(place);
        }
    }

    fn check_owner(&mut self, place: usize, each: &Loop) {
        if each.owner.as_ref().is_none_or(|owner| owner.trim().is_empty()) {
            let line = self.node.line_in("loops", place, "id");
            let message = format!("`{}` has no owner", each.id);
            self.found.push(Finding::warning(Code::NoOwner, line, message).hint("add `owner:`"));
        }
    }

    fn check_systems_are_used(&mut self) {
        for (place, system) in self.map.systems.iter().enumerate() {
            if !self.used_systems.contains(system.id.as_str()) {
                let line = self.node.line_in("systems", place, "id");
                let message = format!("no loop uses `{}`", system.id);
                self.found.push(Finding::warning(Code::UnusedSystem, line, message).hint("remove it, or use it"));
            }
        }
    }

    fn check_feedback(&mut self) {
        let loops = &self.map.loops;
        let fed_by: Vec<Vec<usize>> = (0..loops.len()).map(|place| self.feeders_of(place)).collect();
        for cycle in graph::cycles(&fed_by) {
            let ids: Vec<&str> = cycle.iter().map(|&place| loops[place].id.as_str()).collect();
            let line = self.node.line_in("loops", cycle[0], "observe");
            let message = format!("these loops feed each other: {}", ids.join(", "));
            self.found.push(Finding::warning(Code::Feedback, line, message).hint("make sure that they come to rest"));
        }
    }

    /// The other loops that write a system which this one reads.
    fn feeders_of(&self, place: usize) -> Vec<usize> {
        let mut feeders = Vec::new();
        for system in &self.map.loops[place].observe {
            if let Some(writers) = self.writers.get(system.as_str()) {
                feeders.extend(writers.iter().filter(|&&writer| writer != place));
            }
        }
        feeders
    }
}
