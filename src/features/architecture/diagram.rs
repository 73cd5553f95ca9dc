//! The map as Mermaid, and as a page.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::{Loop, Map, System};
use crate::base::embedded::ADAPTERS;
use crate::base::error::Result;
use crate::features::mermaid::label;

pub fn mermaid(map: &Map) -> String {
    let places: HashMap<&String, usize> = map.systems.iter().map(|system| &system.id).zip(0..).collect();
    let mut lines = vec!["flowchart LR".to_owned()];
    lines.extend(
        (0..)
            .zip(&map.systems)
            .map(|(place, system)| format!("s{place}[(\"{}\")]", label(system.name.as_ref().unwrap_or(&system.id)))),
    );
    for (place, each) in map.loops.iter().enumerate() {
        lines.push(format!("l{place}([\"{}\"])", label(each.title())));
        lines.extend(
            each.observe
                .iter()
                .filter_map(|system| places.get(system))
                .map(|system| format!("s{system} -.-> l{place}")),
        );
        lines.extend(
            each.act.iter().filter_map(|system| places.get(system)).map(|system| format!("l{place} --> s{system}")),
        );
    }
    lines.join("\n    ") + "\n"
}

/// A row for each loop, since lines between thirty of them cannot be followed.
pub fn page(map: &Map, favicons: bool) -> Result<String> {
    let describe = |(place, system): (usize, &System)| {
        let host = system
            .url
            .iter()
            .chain(&system.repository)
            .find_map(|url| url.strip_prefix("https://")?.split(['/', '?', '#']).next());
        let count =
            |side: fn(&Loop) -> &Vec<String>| map.loops.iter().filter(|each| side(each).contains(&system.id)).count();
        json!({
            "id": system.id, "name": system.name.as_ref().unwrap_or(&system.id), "description": system.description, "hue": place * 137 % 360,
            "icon": host.filter(|_| favicons).map(|host| format!("https://{host}/favicon.ico")),
            "readers": count(|each| &each.observe), "writers": count(|each| &each.act),
        })
    };
    let systems: serde_json::Map<String, Value> =
        map.systems.iter().map(|system| system.id.clone()).zip(map.systems.iter().enumerate().map(describe)).collect();
    let values = json!({"map": map, "systems": systems, "favicons": favicons});
    Ok(crate::factory::prompt::render("arch/page.html", ADAPTERS.text("arch/page.html"), &values)?)
}
