//! Before a tool: refuses what only the factory's own commands may do, and names the command.

use std::path::{Path, PathBuf};

use super::event::Event;
use super::writes;
use super::writes::Write;
use crate::base::shell;
use crate::config::project;
use crate::config::project::Project;
use crate::host::fs;
use crate::spec;
use crate::spec::Spec;
use crate::store::queue::State;
use crate::store::record::Trace;

enum Place {
    Record,
    /// A folder that holds specs or records.
    Above,
    Spec(State, Project, String),
}

pub fn objection(event: &Event, cwd: &Path) -> Option<String> {
    let writes = writes::of(&event.tool_name, &event.tool_input, cwd);
    if event.agent_type.as_deref() == Some("spec-reviewer") {
        let script = event.tool_input["command"].as_str().filter(|_| event.tool_name == "Bash").unwrap_or_default();
        if !writes.is_empty() || !shell::commands(script).iter().all(shell::Command::only_reads) {
            return Some("The reviewer only reads. Say in your verdict what should change.".into());
        }
    }
    writes.iter().find_map(|(path, write)| judge(path, write))
}

fn judge(path: &Path, write: &Write) -> Option<String> {
    const RECORDS: &str = "The factory writes its own records. Use `loop-factory verify ID` for receipts, and \
        `loop-factory archive ID --accepted` or `loop-factory reject ID --reason TEXT` for a decision.";
    let name = path.file_stem().unwrap_or_default().to_string_lossy();
    let destination = if let Write::MoveTo(target) = write { place_of(target) } else { None };
    match (place_of(path), write, destination) {
        (Some(Place::Record), ..)
        | (_, _, Some(Place::Record))
        | (Some(Place::Above), Write::Remove | Write::MoveTo(_), _) => Some(RECORDS.into()),
        (Some(Place::Spec(from, ..)), _, Some(Place::Spec(to, ..))) => {
            (from != to).then(|| how_to_move(&name, Some(from), to))
        }
        (_, _, Some(Place::Spec(to, ..))) => (to != State::Inbox).then(|| how_to_move(&name, None, to)),
        (Some(Place::Spec(State::Inbox, ..)) | Some(Place::Above) | None, ..) => None,
        (Some(Place::Spec(from, ..)), Write::Remove | Write::MoveTo(_), _) => {
            Some(how_to_move(&name, Some(from), State::Inbox))
        }
        (Some(Place::Spec(state, project, relative)), write, _) => judge_edit(state, &project, &relative, write),
    }
}

fn how_to_move(name: &str, from: Option<State>, to: State) -> String {
    let name = if name.contains('*') { "ID".into() } else { crate::base::text::shell_word(name) };
    let way = match (from, to) {
        (Some(State::Review), State::Active) => format!("Run `loop-factory reject {name} --reason TEXT`"),
        (_, State::Active) => format!("Run `loop-factory dispatch {name} --stage`"),
        (_, State::Review) => format!("Run `loop-factory review {name}`"),
        (_, State::Archive) => format!("Once the person accepts it, run `loop-factory archive {name} --accepted`"),
        (_, State::Inbox) => format!("Ask the person to run `loop-factory withdraw {name} --reason TEXT`"),
    };
    format!("A spec's folder is its state, so only the factory moves a spec in or out. {way}.")
}

fn judge_edit(state: State, project: &Project, relative: &str, write: &Write) -> Option<String> {
    let stem = crate::base::text::file_name(relative).rsplit_once('.').map_or("ID", |(stem, _)| stem);
    if relative.ends_with(".gitkeep") {
        return None;
    }
    let unknown = || {
        format!(
            "{relative} is in {state}, and this may change its intent. Change its notes with the edit tool, quoting the text exactly."
        )
    };
    let Some(before) = project.read_text(relative, spec::MAX_BYTES).ok().flatten().map(|text| text.with_lf()) else {
        return Some(if relative.contains('*') { unknown() } else { how_to_move(stem, None, state) });
    };
    let apply = |text: String, (old, new, everywhere): &(String, String, bool)| match text.contains(old.as_str()) {
        true if old.is_empty() => Some(text + new),
        true => Some(text.replacen(old, new, if *everywhere { usize::MAX } else { 1 })),
        false => None,
    };
    let after = match write {
        Write::Replace(content) => Some(content.clone()),
        Write::Edit(edits) => {
            edits.iter().try_fold(format!("{}\n", before.strip_suffix('\n').unwrap_or(&before)), apply)
        }
        Write::Unknown | Write::Remove | Write::MoveTo(_) => None,
    };
    let Some(after) = after else { return Some(unknown()) };
    let (before, after) = (Spec::parse(&before, stem), Spec::parse(&after, stem));
    // An edit that undoes an earlier change of intent is welcome.
    let as_dispatched = || {
        Trace::read(project, &before.id)
            .is_ok_and(|trace| trace.intent().is_some_and(|intent| intent.digest == after.intent().digest))
    };
    if before.id == after.id && (before.intent() == after.intent() || as_dispatched()) {
        return None;
    }
    let parts =
        Some(before.intent().changed_parts(&after.intent())).filter(|parts| !parts.is_empty()).unwrap_or("id".into());
    let way = match state {
        State::Archive => "Write a new spec with `loop-factory new TITLE`".to_owned(),
        _ => format!(
            "Put the question under Review Notes, or ask the person to edit it and run `{}`",
            before.id.command("amend --reason TEXT")
        ),
    };
    Some(format!("This changes the intent of {} ({parts}), which a person decided. {way}.", before.id))
}

fn place_of(path: &Path) -> Option<Place> {
    let path = resolved(path);
    let is_factory = |folder: &&Path| folder.ends_with(project::FACTORY) && folder.join("specs").is_dir();
    let project = Project { root: path.ancestors().find(is_factory)?.parent()?.to_owned() };
    let relative = project.relative(&path);
    let is_in = |folder: &str| Path::new(&relative).starts_with(folder);
    if let Some(state) = State::ALL.into_iter().find(|state| is_in(&state.folder())) {
        return Some(Place::Spec(state, project, relative));
    }
    match relative.as_str() {
        _ if [
            project::EVENTS,
            project::RUNS,
            project::REVIEWS,
            project::INSTANCES,
            project::MEMORY,
            project::KNOWN_FAILURES,
        ]
        .into_iter()
        .any(is_in) =>
        {
            Some(Place::Record)
        }
        _ if is_in("factory/specs/*") => Some(Place::Spec(State::Active, project, relative)),
        project::FACTORY | project::SPECS | "factory/*" => Some(Place::Above),
        _ => None,
    }
}

/// With links followed as far as the path exists.
fn resolved(path: &Path) -> PathBuf {
    let existing =
        path.ancestors().find_map(|above| Some((fs::canonical(above).ok()?, path.strip_prefix(above).ok()?)));
    let (real, rest) = existing.unwrap_or((PathBuf::new(), path));
    fs::without_dots(&real.join(rest))
}
