//! Draws the map as Mermaid, or as a page.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;
use serde_json::json;

use super::{Map, System};
use crate::base::embedded::ADAPTERS;
use crate::base::error::Result;
use crate::factory::prompt;
use crate::features::mermaid::label;

pub fn mermaid(map: &Map) -> String {
    let mut lines = vec!["flowchart LR".to_owned()];
    let mut system_places = HashMap::new();
    for (place, system) in map.systems.iter().enumerate() {
        system_places.insert(&system.id, place);
        lines.push(format!("s{place}[(\"{}\")]", label(system.title())));
    }
    for (place, each) in map.loops.iter().enumerate() {
        lines.push(format!("l{place}([\"{}\"])", label(each.title())));
        for system in each.observe.iter().filter_map(|id| system_places.get(id)) {
            lines.push(format!("s{system} -.-> l{place}"));
        }
        for system in each.act.iter().filter_map(|id| system_places.get(id)) {
            lines.push(format!("l{place} --> s{system}"));
        }
    }
    lines.join("\n    ") + "\n"
}

/// The variables of the page's template.
#[derive(Serialize)]
struct PageValues<'m> {
    map: &'m Map,
    /// The chip of each system, by its id.
    systems: BTreeMap<&'m str, SystemChip<'m>>,
    favicons: bool,
}

#[derive(Serialize)]
struct SystemChip<'m> {
    id: &'m str,
    name: &'m str,
    description: Option<&'m str>,
    hue: usize,
    icon: Option<String>,
    readers: usize,
    writers: usize,
}

/// Draws a page with a row for each loop, since lines between thirty of them cannot be followed.
pub fn page(map: &Map, favicons: bool) -> Result<String> {
    let mut systems = BTreeMap::new();
    for (place, system) in map.systems.iter().enumerate() {
        let chip = SystemChip {
            id: &system.id,
            name: system.title(),
            description: system.description.as_deref(),
            hue: place * 137 % 360,
            icon: if favicons { favicon_of(system) } else { None },
            readers: map.loops.iter().filter(|each| each.observe.contains(&system.id)).count(),
            writers: map.loops.iter().filter(|each| each.act.contains(&system.id)).count(),
        };
        systems.insert(system.id.as_str(), chip);
    }
    let values = PageValues { map, systems, favicons };
    Ok(prompt::render("arch/page.html", ADAPTERS.text("arch/page.html"), &json!(values))?)
}

/// The icon at the host of a system's first HTTPS address.
fn favicon_of(system: &System) -> Option<String> {
    let mut addresses = [&system.url, &system.repository].into_iter().flatten();
    let host_and_path = addresses.find_map(|url| url.strip_prefix("https://"))?;
    let host = host_and_path.split(['/', '?', '#']).next()?;
    Some(format!("https://{host}/favicon.ico"))
}
