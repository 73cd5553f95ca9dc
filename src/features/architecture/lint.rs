//! What is wrong with a map that meets the schema.

use std::collections::{HashMap, HashSet};

use super::{Map, Trigger};
use crate::base::code::Code;
use crate::base::finding::Finding;
use crate::base::graph;
use crate::base::yaml::Node;

pub fn findings(map: &Map, node: &Node) -> Vec<Finding> {
    let line = |list: &str, place: usize, key: &str| node.line_in(list, place, key);
    let mut found = Vec::new();
    let (mut systems, mut loops, mut used) = (HashSet::new(), HashSet::new(), HashSet::new());
    let duplicate = |list, place, id: &str| {
        Finding::error(Code::DuplicateId, line(list, place, "id"), format!("two {list} have the id `{id}`"))
            .hint("rename one")
    };
    for (place, system) in map.systems.iter().enumerate() {
        found.extend((!systems.insert(&system.id)).then(|| duplicate("systems", place, &system.id)));
    }
    let mut writers: HashMap<&String, Vec<usize>> = HashMap::new();
    for (place, each) in map.loops.iter().enumerate() {
        let (id, at) = (&each.id, |key| line("loops", place, key));
        found.extend((!loops.insert(id)).then(|| duplicate("loops", place, id)));
        for (key, system) in
            each.observe.iter().map(|system| ("observe", system)).chain(each.act.iter().map(|system| ("act", system)))
        {
            used.insert(system);
            let unknown = || {
                Finding::error(Code::UnknownSystem, at(key), format!("no system has the id `{system}`"))
                    .hint("correct it, or add it under `systems`")
            };
            found.extend((!systems.contains(system)).then(unknown));
        }
        for fault in each.trigger.iter().filter_map(|typed| Trigger::parse(typed).err()) {
            found.push(
                Finding::error(Code::BadTrigger, at("trigger"), fault).hint(
                    "use five cron fields, an ISO time, push, pull_request.opened, pull_request.merged or manual",
                ),
            );
        }
        for system in &each.act {
            let others = writers.entry(system).or_default();
            if let Some(&first) = others.first().filter(|&&first| first != place) {
                let message = format!("`{}` and `{id}` both write `{system}`", map.loops[first].id);
                found.push(
                    Finding::warning(Code::SharedWrite, at("act"), message)
                        .hint("make sure that they cannot undo each other"),
                );
            }
            others.push(place);
        }
        if each.owner.as_ref().is_none_or(|owner| owner.trim().is_empty()) {
            found.push(Finding::warning(Code::NoOwner, at("id"), format!("`{id}` has no owner")).hint("add `owner:`"));
        }
    }
    for (place, system) in map.systems.iter().enumerate().filter(|(_, system)| !used.contains(&system.id)) {
        found.push(
            Finding::warning(Code::UnusedSystem, line("systems", place, "id"), format!("no loop uses `{}`", system.id))
                .hint("remove it, or use it"),
        );
    }
    let fed_by = |(place, each): (usize, &super::Loop)| {
        each.observe
            .iter()
            .filter_map(|system| writers.get(system))
            .flatten()
            .copied()
            .filter(|&other| other != place)
            .collect()
    };
    for cycle in graph::cycles(&map.loops.iter().enumerate().map(fed_by).collect::<Vec<_>>()) {
        let ids: Vec<&str> = cycle.iter().map(|&place| map.loops[place].id.as_str()).collect();
        found.push(
            Finding::warning(
                Code::Feedback,
                line("loops", cycle[0], "observe"),
                format!("these loops feed each other: {}", ids.join(", ")),
            )
            .hint("make sure that they come to rest"),
        );
    }
    found.sort_by_key(|finding| finding.line);
    found
}
