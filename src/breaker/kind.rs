//! What kind of act a step is, going by its tool's name and its command line.

use super::Step;
use crate::base::shell;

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

impl Step {
    fn is_named(&self, names: &str) -> bool {
        let tool = self.tool.rsplit("__").next().unwrap_or_default().to_lowercase();
        names.split(' ').any(|name| tool.contains(name))
    }

    pub(super) fn kind(&self) -> Kind {
        if self.is_named("wait poll sleep monitor bashoutput taskoutput write_stdin") {
            return Kind::Wait;
        }
        if self.is_named("edit write patch replace create_file") && !self.is_named("todo") {
            return Kind::Edit;
        }
        let Some(script) = self
            .text_under(&["command", "cmd"])
            .or(self.args.as_str().filter(|_| self.is_named("bash shell exec run")))
        else {
            let looks = self
                .is_named("read get list search grep glob fetch view find query status todo plan think screenshot")
                || self.tool.eq_ignore_ascii_case("ls");
            return if looks { Kind::Look } else { Kind::Act };
        };
        let commands = shell::commands(script);
        let any = |program: &str, verbs: &[&str]| {
            commands.iter().any(|command| {
                command.program() == program && command.operands().iter().take(2).any(|verb| verbs.contains(verb))
            })
        };
        if commands.iter().any(|command| ["sleep", "wait"].contains(&command.program()))
            || any("gh", &["watch"])
            || any("kubectl", &["wait"])
        {
            Kind::Wait
        } else if any("git", &["checkout", "restore", "stash", "reset", "revert"]) {
            Kind::Revert
        } else if commands.iter().all(shell::Command::only_reads) {
            Kind::Look
        } else {
            Kind::Act
        }
    }
}
