//! What kind of act a step is, going by its tool's name and its command line.

use super::Step;
use crate::base::shell;
use crate::base::shell::Command;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Look,
    Wait,
    Edit,
    /// Puts files back as they were.
    Revert,
    /// Anything else, which may have changed something.
    Act,
}

// A tool is taken for one of these if its name holds any of the words.
const WAITING_TOOLS: &[&str] = &["wait", "poll", "sleep", "monitor", "bashoutput", "taskoutput", "write_stdin"];
const EDITING_TOOLS: &[&str] = &["edit", "write", "patch", "replace", "create_file"];
const SHELL_TOOLS: &[&str] = &["bash", "shell", "exec", "run"];
const LOOKING_TOOLS: &[&str] = &[
    "read",
    "get",
    "list",
    "search",
    "grep",
    "glob",
    "fetch",
    "view",
    "find",
    "query",
    "status",
    "todo",
    "plan",
    "think",
    "screenshot",
];

impl Step {
    pub(super) fn kind(&self) -> Kind {
        // An MCP tool's name starts with its server's, which says nothing of the act.
        let name = self.tool.rsplit("__").next().unwrap_or_default().to_lowercase();
        let is_among = |words: &[&str]| words.iter().any(|word| name.contains(word));
        if is_among(WAITING_TOOLS) {
            Kind::Wait
        } else if is_among(EDITING_TOOLS) && !name.contains("todo") {
            Kind::Edit
        } else if let Some(script) = self.text_under(&["command", "cmd"]) {
            kind_of_script(script)
        } else if is_among(SHELL_TOOLS)
            && let Some(script) = self.args.as_str()
        {
            kind_of_script(script)
        } else if is_among(LOOKING_TOOLS) || self.tool.eq_ignore_ascii_case("ls") {
            Kind::Look
        } else {
            Kind::Act
        }
    }
}

fn kind_of_script(script: &str) -> Kind {
    let commands = shell::commands(script);
    if commands.iter().any(waits) {
        Kind::Wait
    } else if commands.iter().any(reverts) {
        Kind::Revert
    } else if commands.iter().all(Command::only_reads) {
        Kind::Look
    } else {
        Kind::Act
    }
}

fn waits(command: &Command) -> bool {
    match command.program() {
        "sleep" | "wait" => true,
        "gh" => has_verb(command, &["watch"]),
        "kubectl" => has_verb(command, &["wait"]),
        _ => false,
    }
}

fn reverts(command: &Command) -> bool {
    command.program() == "git" && has_verb(command, &["checkout", "restore", "stash", "reset", "revert"])
}

/// Whether either of its first two operands is one of these.
fn has_verb(command: &Command, verbs: &[&str]) -> bool {
    command.operands().iter().take(2).any(|operand| verbs.contains(operand))
}
