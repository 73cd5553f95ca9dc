//! Writes each loop of the map as a Claude command and routine, a Codex skill and a GitHub workflow.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::{Value, json};

use super::{Loop, Map, Trigger};
use crate::base::embedded::ADAPTERS;
use crate::base::error::Result;
use crate::base::{text, yaml};
use crate::config::project::Project;
use crate::factory::prompt;
use crate::features::adapters;
use crate::features::adapters::{Action, Aim, FileStatus, Planned};
use crate::host::fs;

/// `map_path` is from the project's root.
pub fn plan(map: &Map, map_path: &str, project: &Project, aim: Aim) -> Result<Vec<Planned>> {
    let (top, folder) = adapters::workflow_place(project);
    let mut files = Vec::new();
    for each in &map.loops {
        let (id, triggers) = (&each.id, each.triggers());
        let crons: Vec<&String> = triggers
            .iter()
            .filter_map(|trigger| if let Trigger::Cron(line, _) = trigger { Some(line) } else { None })
            .collect();
        let events: Vec<&str> = triggers
            .iter()
            .filter_map(|trigger| if let Trigger::Event(event) = trigger { Some(*event) } else { None })
            .collect();
        let described = each.description.as_deref().filter(|words| !words.trim().is_empty()).unwrap_or(each.title());
        let values = json!({
            "this": each, "folder": folder, "crons": crons, "events": events, "map": adapters::workflow_text(map_path),
            "description": yaml::quote_strictly(&text::shorten(&text::one_line(described), 1000)),
            "model": each.model.as_deref().map(yaml::quote),
            "tools": yaml::quote(&each.tools.join(", ")),
        });
        let file = |root: &Path, path: String, template: &str| {
            Planned::whole(root, &path, &prompt::render(template, ADAPTERS.text(template), &values)?, aim)
        };
        files.push(file(&project.root, format!(".claude/commands/loop-{id}.md"), "arch/command.md")?);
        files.push(file(&project.root, format!(".agents/skills/arch-{id}/SKILL.md"), "arch/skill.md")?);
        // JSON has no place for the digest that tells an edit.
        files.push(Planned::whole(
            &project.root,
            &routine_path(id),
            &crate::store::record::to_json(&routine(map, each))?,
            Aim::Overwrite,
        )?);
        if !crons.is_empty() || !events.is_empty() {
            files.push(file(&top, format!(".github/workflows/arch-{id}.yml"), "arch/workflow.yml")?);
        }
    }
    let wanted: BTreeSet<String> = files.iter().map(|file| file.path.clone()).collect();
    for (root, folder, start, inner) in [
        (&project.root, ".claude/commands", "loop-", ""),
        (&project.root, ".agents/skills", "arch-", "/SKILL.md"),
        (&top, ".github/workflows", "arch-", ""),
    ] {
        for name in fs::names_in(&root.join(folder)).iter().filter(|name| name.starts_with(start)) {
            let path = format!("{folder}/{name}{inner}");
            let left_over =
                (!wanted.contains(&path)).then(|| Planned::whole(root, &path, "-", Aim::Uninstall).ok()).flatten();
            let Some(left_over) = left_over.filter(|file| file.standing == FileStatus::Outdated) else { continue };
            if let Some(id) = name
                .strip_prefix("loop-")
                .and_then(|name| name.strip_suffix(".md"))
                .filter(|id| root.join(routine_path(id)).exists())
            {
                files.push(Planned::new(root, &routine_path(id), FileStatus::Outdated, Action::Remove, Vec::new()));
            }
            files.push(left_over);
        }
    }
    Ok(files)
}

fn routine_path(id: &str) -> String {
    format!(".claude/routines/{id}.json")
}

fn routine(map: &Map, each: &Loop) -> Value {
    let trigger = |trigger: &Trigger| match trigger {
        Trigger::Cron(line, _) => json!({"type": "schedule", "schedule": line}),
        Trigger::Once(time) => json!({"type": "once", "runAt": time.to_string()}),
        Trigger::Event(event) => json!({"type": "event", "githubTrigger": {"event": event}}),
        Trigger::Manual => json!({"type": "manual"}),
    };
    json!({
        "name": each.title(),
        "command": format!("/loop-{}", each.id),
        "prompt": each.prompt,
        "model": each.model,
        "repositories": map.systems_of(each).filter_map(|system| system.repository.as_ref()).collect::<BTreeSet<_>>(),
        "connectors": map.systems_of(each).filter_map(|system| system.connector.as_ref()).collect::<BTreeSet<_>>(),
        "triggers": each.triggers().iter().map(trigger).collect::<Vec<_>>(),
    })
}
