//! What a tool call is about to do to files.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::base::shell;
use crate::base::shell::Command;

#[derive(Debug, Clone)]
pub enum Write {
    /// The whole new text.
    Replace(String),
    Edit(Vec<Edit>),
    /// A write whose result cannot be known, such as a shell command's.
    Unknown,
    Remove,
    MoveTo(PathBuf),
}

/// A piece of text, and what takes its place.
#[derive(Debug, Clone, Default)]
pub struct Edit {
    pub old: String,
    pub new: String,
    pub everywhere: bool,
}

impl Edit {
    fn of_input(input: &Value) -> Self {
        Self {
            old: text_at(input, "old_string").to_owned(),
            new: text_at(input, "new_string").to_owned(),
            everywhere: input["replace_all"] == true,
        }
    }

    /// Adds a line of a patch's hunk to the side or the sides that its mark gives.
    fn add_patch_line(&mut self, line: &str) {
        let Some((mark, rest)) = line.split_at_checked(line.len().min(1)) else { return };
        if matches!(mark, "" | " " | "-") {
            push_line(&mut self.old, rest);
        }
        if matches!(mark, "" | " " | "+") {
            push_line(&mut self.new, rest);
        }
    }
}

/// Each path that a call writes to, and how.
pub fn of(tool: &str, input: &Value, cwd: &Path) -> Vec<(PathBuf, Write)> {
    let write = match tool {
        "Write" => Write::Replace(text_at(input, "content").to_owned()),
        "Edit" => Write::Edit(vec![Edit::of_input(input)]),
        "MultiEdit" => Write::Edit(input["edits"].as_array().into_iter().flatten().map(Edit::of_input).collect()),
        "NotebookEdit" => return vec![(cwd.join(text_at(input, "notebook_path")), Write::Unknown)],
        "apply_patch" => return of_patch(text_at(input, "command"), cwd),
        "Bash" => return of_script(text_at(input, "command"), cwd),
        _ => return Vec::new(),
    };
    vec![(cwd.join(text_at(input, "file_path")), write)]
}

/// Reads a patch in the format of `apply_patch`.
fn of_patch(patch: &str, cwd: &Path) -> Vec<(PathBuf, Write)> {
    let mut writes: Vec<(PathBuf, Write)> = Vec::new();
    for line in patch.lines() {
        let is_context = line.starts_with(' ') && !writes.is_empty();
        let header = if is_context { None } else { line.trim().strip_prefix("*** ") };
        let Some(header) = header else {
            if let Some((_, write)) = writes.last_mut() {
                add_patch_line(write, line);
            }
            continue;
        };
        match header.split_once(": ") {
            Some(("Add File", path)) => writes.push((cwd.join(path), Write::Replace(String::new()))),
            Some(("Delete File", path)) => writes.push((cwd.join(path), Write::Remove)),
            Some(("Update File", path)) => writes.push((cwd.join(path), Write::Edit(vec![Edit::default()]))),
            Some(("Move to", path)) => {
                // The move goes first, so that the lines that follow still add to the file's edit.
                if let Some((from, _)) = writes.last() {
                    writes.insert(0, (from.clone(), Write::MoveTo(cwd.join(path))));
                }
            }
            _ => {}
        }
    }
    writes
}

fn add_patch_line(write: &mut Write, line: &str) {
    match write {
        Write::Replace(content) => {
            if let Some(added) = line.strip_prefix('+') {
                push_line(content, added);
            }
        }
        Write::Edit(hunks) if line.starts_with("@@") => hunks.push(Edit::default()),
        Write::Edit(hunks) => {
            if let Some(hunk) = hunks.last_mut() {
                hunk.add_patch_line(line);
            }
        }
        Write::Unknown | Write::Remove | Write::MoveTo(_) => {}
    }
}

fn of_script(script: &str, cwd: &Path) -> Vec<(PathBuf, Write)> {
    let mut writes = Vec::new();
    let mut folder = cwd.to_owned();
    for command in shell::commands(script) {
        writes.extend(command.writes.iter().map(|path| (folder.join(path), Write::Unknown)));
        match (command.program(), command.operands().as_slice()) {
            ("cd", [to]) => folder = folder.join(to),
            ("apply_patch", _) => {
                let patch = script.split_once("*** End Patch").map_or(script, |(patch, _)| patch);
                writes.extend(of_patch(patch, &folder));
            }
            ("git", [verb @ ("mv" | "rm"), operands @ ..]) => {
                writes.extend(of_program(verb, operands, &command, &folder));
            }
            (program, operands) => writes.extend(of_program(program, operands, &command, &folder)),
        }
    }
    writes
}

fn of_program(program: &str, operands: &[&str], command: &Command, folder: &Path) -> Vec<(PathBuf, Write)> {
    let each = |paths: &[&str], write: Write| paths.iter().map(|path| (folder.join(path), write.clone())).collect();
    match (program, operands) {
        ("mv", [sources @ .., target]) => each(sources, Write::MoveTo(folder.join(target))),
        ("cp" | "ln" | "install" | "rsync", [.., target]) => each(&[target], Write::Unknown),
        ("rm" | "unlink", _) => each(operands, Write::Remove),
        ("tee" | "touch" | "truncate", _) => each(operands, Write::Unknown),
        _ if command.edits_in_place() => each(operands, Write::Unknown),
        _ => Vec::new(),
    }
}

/// The text under a key of a tool's input. It is empty if there is none.
fn text_at<'a>(input: &'a Value, key: &str) -> &'a str {
    input[key].as_str().unwrap_or_default()
}

fn push_line(text: &mut String, line: &str) {
    text.push_str(line);
    text.push('\n');
}
