//! Writes each loop of the map as a file for each agent, and as a GitHub workflow.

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
use crate::config::settings::Settings;
use crate::factory::prompt;
use crate::features::adapters;
use crate::features::adapters::{Action, FileGoal, FileStatus, LoopFile, Planned, RunnerSetup, Target};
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
pub fn sync(map: &Map, map_path: &str, project: &Project, goal: FileGoal, only_check: bool) -> Result<Synced> {
    let mut synced = Synced { ok: true, files: plan(map, map_path, project, goal)? };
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
    runner: &'a RunnerSetup,
    crons: Vec<String>,
    events: Vec<&'static str>,
    map: String,
    description: String,
    model: Option<String>,
    tools: String,
}

impl<'a> LoopValues<'a> {
    fn of(each: &'a Loop, folder: &'a str, runner: &'a RunnerSetup, map_path: &str) -> Self {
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
            runner,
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

fn plan(map: &Map, map_path: &str, project: &Project, goal: FileGoal) -> Result<Vec<Planned>> {
    let root = &project.root;
    let (top, folder) = adapters::workflow_place(project);
    let runner = RunnerSetup::of(project, &Settings::load(project)?);
    let mut agent_files = Vec::new();
    for target in Target::agents() {
        if let Some(kind) = target.loop_file()? {
            agent_files.push(kind);
        }
    }
    let workflow = Target::Github.loop_file()?;
    let mut files = Vec::new();
    for each in &map.loops {
        let values = LoopValues::of(each, &folder, &runner, map_path);
        for kind in &agent_files {
            files.push(Planned::whole(root, &kind.path(&each.id), &values.render(&kind.template)?, goal)?);
        }
        for path in agent_files.iter().filter_map(|kind| kind.routine_path(&each.id)) {
            // JSON has no place for the digest that tells an edit.
            files.push(Planned::whole(root, &path, &record::to_json(&Routine::of(map, each))?, FileGoal::Overwrite)?);
        }
        if let Some(kind) = &workflow
            && (!values.crons.is_empty() || !values.events.is_empty())
        {
            files.push(Planned::whole(&top, &kind.path(&each.id), &values.render(&kind.template)?, goal)?);
        }
    }
    let wanted: BTreeSet<String> = files.iter().map(|file| file.path.clone()).collect();
    for kind in &agent_files {
        files.extend(removals(root, kind, &wanted));
    }
    if let Some(kind) = &workflow {
        files.extend(removals(&top, kind, &wanted));
    }
    Ok(files)
}

/// Plans to remove each file of one kind that an earlier sync wrote, that nobody has edited, and that is not wanted.
fn removals(root: &Path, kind: &LoopFile, wanted: &BTreeSet<String>) -> Vec<Planned> {
    let mut removals = Vec::new();
    for path in kind.paths_in(root) {
        if wanted.contains(&path) {
            continue;
        }
        // A file that cannot be read is not one that a sync wrote.
        let Ok(left_over) = Planned::whole(root, &path, "-", FileGoal::Uninstall) else { continue };
        if left_over.status != FileStatus::Outdated {
            continue;
        }
        if let Some(routine) = kind.routine_beside(&path)
            && root.join(&routine).exists()
        {
            removals.push(Planned::new(root, &routine, FileStatus::Outdated, Action::Remove, Vec::new()));
        }
        removals.push(left_over);
    }
    removals
}
