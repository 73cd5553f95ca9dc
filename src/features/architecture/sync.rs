//! Writes each loop of the map as a Claude command and routine, a Codex skill and a GitHub workflow.

use std::collections::BTreeSet;
use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::routine::Routine;
use super::{Loop, Map, Trigger};
use crate::base::embedded::ADAPTERS;
use crate::base::error::Result;
use crate::base::{text, yaml};
use crate::config::project::Project;
use crate::factory::prompt;
use crate::features::adapters;
use crate::features::adapters::{Action, Aim, FileStatus, Planned};
use crate::host::fs;
use crate::store::record;

/// What a sync did, or would do, to each file.
#[derive(Serialize, JsonSchema)]
pub struct Synced {
    /// The files agree with the map, or were written so that they do.
    pub ok: bool,
    pub files: Vec<Planned>,
}

impl Synced {
    /// Whether there was nothing to change.
    pub fn was_in_step(&self) -> bool {
        self.files.iter().all(|file| file.action == Action::None)
    }
}

/// Brings the files in step with the map, or with `only_check` writes nothing. `map_path` is from the project's root.
pub fn sync(map: &Map, map_path: &str, project: &Project, aim: Aim, only_check: bool) -> Result<Synced> {
    let mut synced = Synced { ok: true, files: plan(map, map_path, project, aim)? };
    if only_check {
        synced.ok = synced.was_in_step();
    } else {
        for file in &synced.files {
            file.carry_out()?;
        }
    }
    Ok(synced)
}

/// The variables of the templates of a command, a skill and a workflow.
#[derive(Serialize)]
struct LoopValues<'a> {
    this: &'a Loop,
    folder: &'a str,
    crons: Vec<String>,
    events: Vec<&'static str>,
    map: String,
    description: String,
    model: Option<String>,
    tools: String,
}

impl<'a> LoopValues<'a> {
    fn of(each: &'a Loop, folder: &'a str, map_path: &str) -> Self {
        let mut crons = Vec::new();
        let mut events = Vec::new();
        for trigger in each.triggers() {
            match trigger {
                Trigger::Cron(line, _) => crons.push(line),
                Trigger::Event(event) => events.push(event),
                Trigger::Once(_) | Trigger::Manual => {}
            }
        }
        let description = each.description.as_deref().filter(|words| !words.trim().is_empty()).unwrap_or(each.title());
        Self {
            this: each,
            folder,
            crons,
            events,
            map: adapters::workflow_text(map_path),
            description: yaml::quote_strictly(&text::shorten(&text::one_line(description), 1000)),
            model: each.model.as_deref().map(yaml::quote),
            tools: yaml::quote(&each.tools.join(", ")),
        }
    }

    fn render(&self, template: &str) -> Result<String> {
        Ok(prompt::render(template, ADAPTERS.text(template), &json!(self))?)
    }
}

fn plan(map: &Map, map_path: &str, project: &Project, aim: Aim) -> Result<Vec<Planned>> {
    let root = &project.root;
    let (top, folder) = adapters::workflow_place(project);
    let mut files = Vec::new();
    for each in &map.loops {
        let id = &each.id;
        let values = LoopValues::of(each, &folder, map_path);
        let command = values.render("arch/command.md")?;
        files.push(Planned::whole(root, &format!(".claude/commands/loop-{id}.md"), &command, aim)?);
        let skill = values.render("arch/skill.md")?;
        files.push(Planned::whole(root, &format!(".agents/skills/arch-{id}/SKILL.md"), &skill, aim)?);
        // JSON has no place for the digest that tells an edit.
        let routine = record::to_json(&Routine::of(map, each))?;
        files.push(Planned::whole(root, &routine_path(id), &routine, Aim::Overwrite)?);
        if !values.crons.is_empty() || !values.events.is_empty() {
            let workflow = values.render("arch/workflow.yml")?;
            files.push(Planned::whole(&top, &format!(".github/workflows/arch-{id}.yml"), &workflow, aim)?);
        }
    }
    let wanted: BTreeSet<String> = files.iter().map(|file| file.path.clone()).collect();
    for place in [
        Place { root, folder: ".claude/commands", prefix: "loop-", suffix: "" },
        Place { root, folder: ".agents/skills", prefix: "arch-", suffix: "/SKILL.md" },
        Place { root: &top, folder: ".github/workflows", prefix: "arch-", suffix: "" },
    ] {
        files.extend(place.removals(&wanted));
    }
    Ok(files)
}

/// Where one kind of file is written: at `folder/<prefix>...<suffix>`, below `root`.
struct Place<'a> {
    root: &'a Path,
    folder: &'a str,
    prefix: &'a str,
    suffix: &'a str,
}

impl Place<'_> {
    /// Plans to remove each file that an earlier sync wrote, that nobody has edited, and that is not wanted.
    fn removals(&self, wanted: &BTreeSet<String>) -> Vec<Planned> {
        let mut removals = Vec::new();
        for name in fs::names_in(&self.root.join(self.folder)) {
            let path = format!("{}/{name}{}", self.folder, self.suffix);
            if !name.starts_with(self.prefix) || wanted.contains(&path) {
                continue;
            }
            // A file that cannot be read is not one that a sync wrote.
            let Ok(left_over) = Planned::whole(self.root, &path, "-", Aim::Uninstall) else { continue };
            if left_over.standing != FileStatus::Outdated {
                continue;
            }
            if let Some(routine) = self.routine_beside(&name) {
                removals.push(Planned::new(self.root, &routine, FileStatus::Outdated, Action::Remove, Vec::new()));
            }
            removals.push(left_over);
        }
        removals
    }

    /// The path of the routine that goes with a command's file, if it exists.
    fn routine_beside(&self, command_file: &str) -> Option<String> {
        let id = command_file.strip_prefix("loop-")?.strip_suffix(".md")?;
        let path = routine_path(id);
        self.root.join(&path).exists().then_some(path)
    }
}

fn routine_path(id: &str) -> String {
    format!(".claude/routines/{id}.json")
}
