//! What a tool call is about to do to files.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::base::shell;
use crate::base::shell::Command;

#[derive(Debug)]
pub enum Write {
    /// The whole new text.
    Replace(String),
    /// Each piece of text, what takes its place, and whether everywhere.
    Edit(Vec<(String, String, bool)>),
    /// By a shell command, so the result cannot be known.
    Unknown,
    Remove,
    MoveTo(PathBuf),
}

pub fn of(tool: &str, input: &Value, cwd: &Path) -> Vec<(PathBuf, Write)> {
    let text = |value: &Value, key: &str| value[key].as_str().unwrap_or_default().to_owned();
    let edit = |edit: &Value| (text(edit, "old_string"), text(edit, "new_string"), edit["replace_all"] == true);
    let write = match tool {
        "Write" => Write::Replace(text(input, "content")),
        "Edit" => Write::Edit(vec![edit(input)]),
        "MultiEdit" => Write::Edit(input["edits"].as_array().into_iter().flatten().map(edit).collect()),
        "NotebookEdit" => return vec![(cwd.join(text(input, "notebook_path")), Write::Unknown)],
        "apply_patch" => return of_patch(&text(input, "command"), cwd),
        "Bash" => return of_script(&text(input, "command"), cwd),
        _ => return Vec::new(),
    };
    vec![(cwd.join(text(input, "file_path")), write)]
}

/// Codex's patch format.
fn of_patch(patch: &str, cwd: &Path) -> Vec<(PathBuf, Write)> {
    let mut writes: Vec<(PathBuf, Write)> = Vec::new();
    for line in patch.lines() {
        let header = line.trim().strip_prefix("*** ").filter(|_| !line.starts_with(' ') || writes.is_empty());
        match (header.map(|header| header.split_once(": ").unwrap_or_default()), writes.last_mut()) {
            (Some(("Add File", path)), _) => writes.push((cwd.join(path), Write::Replace(String::new()))),
            (Some(("Delete File", path)), _) => writes.push((cwd.join(path), Write::Remove)),
            (Some(("Update File", path)), _) => writes.push((cwd.join(path), Write::Edit(vec![Default::default()]))),
            (Some(("Move to", path)), Some((from, _))) => {
                let from = from.clone();
                writes.insert(0, (from, Write::MoveTo(cwd.join(path))));
            }
            (None, Some((_, Write::Replace(content)))) => {
                content.extend(line.strip_prefix('+').map(|added| format!("{added}\n")))
            }
            (None, Some((_, Write::Edit(hunks)))) if line.starts_with("@@") => hunks.push(Default::default()),
            (None, Some((_, Write::Edit(hunks)))) => {
                let (Some((old, new, _)), Some((mark, rest))) =
                    (hunks.last_mut(), line.split_at_checked(line.len().min(1)))
                else {
                    continue;
                };
                for (side, marks) in [(old, ["", " ", "-"]), (new, ["", " ", "+"])] {
                    side.extend(marks.contains(&mark).then(|| format!("{rest}\n")));
                }
            }
            _ => {}
        }
    }
    writes
}

fn of_script(script: &str, cwd: &Path) -> Vec<(PathBuf, Write)> {
    let (mut writes, mut folder) = (Vec::new(), cwd.to_owned());
    for command in shell::commands(script) {
        writes.extend(command.writes.iter().map(|path| (folder.join(path), Write::Unknown)));
        match (command.program(), command.operands().as_slice()) {
            ("cd", [to]) => folder = folder.join(to),
            ("apply_patch", _) => {
                writes.extend(of_patch(script.split("*** End Patch").next().unwrap_or_default(), &folder))
            }
            ("git", [verb @ ("mv" | "rm"), operands @ ..]) => {
                writes.extend(of_program(verb, operands, &command, &folder))
            }
            (program, operands) => writes.extend(of_program(program, operands, &command, &folder)),
        }
    }
    writes
}

fn of_program(program: &str, operands: &[&str], command: &Command, folder: &Path) -> Vec<(PathBuf, Write)> {
    let each =
        |paths: &[&str], write: &dyn Fn() -> Write| paths.iter().map(|path| (folder.join(path), write())).collect();
    match (program, operands) {
        ("mv", [sources @ .., target]) => each(sources, &|| Write::MoveTo(folder.join(target))),
        ("cp" | "ln" | "install" | "rsync", [.., target]) => each(&[target], &|| Write::Unknown),
        ("rm" | "unlink", _) => each(operands, &|| Write::Remove),
        ("tee" | "touch" | "truncate", _) => each(operands, &|| Write::Unknown),
        _ if command.edits_in_place() => each(operands, &|| Write::Unknown),
        _ => Vec::new(),
    }
}
