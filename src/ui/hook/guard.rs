//! Before a tool: refuses what only the factory's own commands may do, and names the command.

use std::path::{Path, PathBuf};

use super::event::Event;
use super::writes;
use super::writes::{Edit, Write};
use crate::base::paths::ProjectPath;
use crate::base::{shell, text};
use crate::config::project;
use crate::config::project::Project;
use crate::host::fs;
use crate::spec;
use crate::spec::Spec;
use crate::store::attachments;
use crate::store::queue::State;
use crate::store::record::Trace;

/// The folders and files that only the factory writes.
const RECORDS: [&str; 7] = [
    project::DROPPED,
    project::EVENTS,
    project::RUNS,
    project::REVIEWS,
    project::INSTANCES,
    project::MEMORY,
    project::KNOWN_FAILURES,
];

const HOW_TO_RECORD: &str = "The factory writes its own records. Use `loop-factory verify ID` for receipts, and \
    `loop-factory archive ID --accepted` or `loop-factory reject ID --reason TEXT` for a decision.";

/// What a path is to the factory.
enum Place {
    Record,
    /// A folder that holds specs or records.
    Above,
    Spec(SpecFile),
}

struct SpecFile {
    state: State,
    project: Project,
    /// It may be a shell's pattern.
    path: ProjectPath,
}

/// Why the tool must not run, if it must not.
pub fn objection(event: &Event, cwd: &Path) -> Option<String> {
    let writes = writes::of(&event.tool_name, &event.tool_input, cwd);
    let is_reviewer = event.agent_type.as_deref() == Some("spec-reviewer");
    if is_reviewer && (!writes.is_empty() || may_do_more_than_read(event)) {
        return Some("The reviewer only reads. Say in your verdict what should change.".into());
    }
    writes.iter().find_map(|(path, write)| objection_to_write(path, write))
}

/// Whether the call is a script with a command that is not known to only read.
fn may_do_more_than_read(event: &Event) -> bool {
    let script = event.tool_input["command"].as_str().unwrap_or_default();
    event.tool_name == "Bash" && !shell::commands(script).iter().all(shell::Command::only_reads)
}

fn objection_to_write(path: &Path, write: &Write) -> Option<String> {
    let name = path.file_stem().unwrap_or_default().to_string_lossy();
    let takes_away = matches!(write, Write::Remove | Write::MoveTo(_));
    let destination = if let Write::MoveTo(target) = write { place_of(target) } else { None };
    // The first arm that fits decides.
    match (place_of(path), destination) {
        // Records, and the folders that hold them.
        (Some(Place::Record), _) | (_, Some(Place::Record)) => Some(HOW_TO_RECORD.into()),
        (Some(Place::Above), _) if takes_away => Some(HOW_TO_RECORD.into()),

        // A move into a state's folder. Only a rename, or a file that is new to the inbox, is allowed.
        (Some(Place::Spec(from)), Some(Place::Spec(to))) if from.state == to.state => None,
        (Some(Place::Spec(from)), Some(Place::Spec(to))) => Some(how_to_move(&name, Some(from.state), to.state)),
        (_, Some(Place::Spec(to))) if to.state == State::Inbox => None,
        (_, Some(Place::Spec(to))) => Some(how_to_move(&name, None, to.state)),

        // Anything else matters only for a spec that has left the inbox.
        (Some(Place::Above) | None, _) => None,
        (Some(Place::Spec(file)), _) if file.state == State::Inbox => None,
        (Some(Place::Spec(file)), _) if takes_away => Some(how_to_move(&name, Some(file.state), State::Inbox)),
        (Some(Place::Spec(file)), _) => objection_to_edit(&file, write),
    }
}

fn how_to_move(name: &str, from: Option<State>, to: State) -> String {
    let name = if name.contains('*') { "ID".into() } else { text::shell_word(name) };
    let way = match (from, to) {
        (Some(State::Review), State::Active) => format!("Run `loop-factory reject {name} --reason TEXT`"),
        (_, State::Active) => format!("Run `loop-factory dispatch {name} --stage`"),
        (_, State::Review) => format!("Run `loop-factory review {name}`"),
        (_, State::Archive) => format!("Once the person accepts it, run `loop-factory archive {name} --accepted`"),
        (_, State::Inbox) => format!("Ask the person to run `loop-factory withdraw {name} --reason TEXT`"),
    };
    format!("A spec's folder is its state, so only the factory moves a spec in or out. {way}.")
}

/// Objects to a write to a spec that has left the inbox, unless it is sure to keep the intent.
fn objection_to_edit(file: &SpecFile, write: &Write) -> Option<String> {
    let SpecFile { state, project, path } = file;
    if path.ends_with(".gitkeep") {
        return None;
    }
    let stem = text::file_name(path).rsplit_once('.').map_or("ID", |(stem, _)| stem);
    // A file that cannot be read is taken for a new one, which is refused too.
    let Ok(Some(before)) = project.read_text(path, spec::MAX_BYTES) else {
        return Some(if path.contains('*') { may_change_intent(file) } else { how_to_move(stem, None, *state) });
    };
    let before = before.with_lf();
    let Some(after) = text_after(write, &before) else { return Some(may_change_intent(file)) };
    let before = Spec::parse(&before, stem);
    let after = Spec::parse(&after, stem);
    // An edit that undoes an earlier change of intent is welcome.
    if before.id == after.id && (before.intent() == after.intent() || is_as_dispatched(&after, project)) {
        return None;
    }

    let parts = before.intent().changed_parts(&after.intent()).unwrap_or_else(|| "id".into());
    let way = match state {
        State::Archive => "Write a new spec with `loop-factory new TITLE`".to_owned(),
        _ => format!(
            "Put the question under Review Notes, or ask the person to edit it and run `{}`",
            before.id.command("amend --reason TEXT")
        ),
    };
    Some(format!("This changes the intent of {} ({parts}), which a person decided. {way}.", before.id))
}

fn may_change_intent(SpecFile { state, path, .. }: &SpecFile) -> String {
    format!(
        "{path} is in {state}, and this may change its intent. Change its notes with the edit tool, quoting the text exactly."
    )
}

fn is_as_dispatched(spec: &Spec, project: &Project) -> bool {
    // Failing here would let the tool run, so a trace that cannot be read vouches for nothing.
    let Ok(trace) = Trace::read(project, &spec.id) else { return false };
    let mut spec = spec.clone();
    attachments::take_digests(&project.root, &mut spec);
    trace.intent().is_some_and(|intent| spec.has_intent(intent))
}

/// The text of a file once it is written. `None` if that cannot be known.
fn text_after(write: &Write, before: &str) -> Option<String> {
    match write {
        Write::Replace(content) => Some(content.clone()),
        Write::Edit(edits) => {
            let mut text = format!("{}\n", before.strip_suffix('\n').unwrap_or(before));
            for Edit { old, new, everywhere } in edits {
                if old.is_empty() {
                    text.push_str(new);
                } else if text.contains(old.as_str()) {
                    text = text.replacen(old, new, if *everywhere { usize::MAX } else { 1 });
                } else {
                    return None;
                }
            }
            Some(text)
        }
        Write::Unknown | Write::Remove | Write::MoveTo(_) => None,
    }
}

fn place_of(path: &Path) -> Option<Place> {
    let path = resolved(path);
    let is_factory = |folder: &&Path| folder.ends_with(project::FACTORY) && folder.join("specs").is_dir();
    let project = Project { root: path.ancestors().find(is_factory)?.parent()?.to_owned() };
    let path = ProjectPath::new(project.relative(&path));
    let is_in = |folder: &str| Path::new(path.as_str()).starts_with(folder);
    if let Some(state) = State::ALL.into_iter().find(|state| is_in(&state.folder())) {
        Some(Place::Spec(SpecFile { state, project, path }))
    } else if RECORDS.into_iter().any(is_in) {
        Some(Place::Record)
    } else if is_in("factory/specs/*") {
        Some(Place::Spec(SpecFile { state: State::Active, project, path }))
    } else if [project::FACTORY, project::SPECS, "factory/*"].contains(&path.as_str()) {
        Some(Place::Above)
    } else {
        None
    }
}

/// The path with its links followed, as far as it exists.
fn resolved(path: &Path) -> PathBuf {
    for above in path.ancestors() {
        if let Ok(real) = fs::canonical(above)
            && let Ok(rest) = path.strip_prefix(above)
        {
            return fs::without_dots(&real.join(rest));
        }
    }
    fs::without_dots(path)
}
