//! Decides what a delivery asks for.

use serde_json::Value;

use super::command::Command;

pub enum Task<'a> {
    /// Fire the loops of the map that wait for this.
    FireLoops(Trigger),
    /// Write a spec for a labelled issue.
    FileIssue,
    Obey(Command<'a>),
}

/// A change in the repository that a loop can wait for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Trigger {
    Push,
    PullRequestOpened,
    PullRequestMerged,
}

impl Trigger {
    /// The name that a map knows it by.
    pub fn name(self) -> &'static str {
        match self {
            Self::Push => "push",
            Self::PullRequestOpened => "pull_request.opened",
            Self::PullRequestMerged => "pull_request.merged",
        }
    }
}

impl<'a> Task<'a> {
    /// The task of a delivery from this repository, if it has one. Only an issue with this label becomes a spec.
    /// `is_own` tells the factory's branches, whose pushes would otherwise set off its loops again.
    pub fn of(
        event: &str,
        payload: &'a Value,
        repository: &str,
        label: &str,
        is_own: impl Fn(&str) -> bool,
    ) -> Option<Self> {
        if !is_named(&payload["repository"]["full_name"], repository) {
            return None;
        }
        let is_factory_branch =
            |name: &Value| name.as_str().is_some_and(|name| is_own(name.trim_start_matches("refs/heads/")));
        let pull_request = &payload["pull_request"];
        match (event, payload["action"].as_str()) {
            ("push", _) if !is_factory_branch(&payload["ref"]) => Some(Self::FireLoops(Trigger::Push)),
            ("pull_request", Some("opened")) if !is_factory_branch(&pull_request["head"]["ref"]) => {
                Some(Self::FireLoops(Trigger::PullRequestOpened))
            }
            ("pull_request", Some("closed")) if pull_request["merged"] == true => {
                Some(Self::FireLoops(Trigger::PullRequestMerged))
            }
            ("issues", Some("opened" | "labeled" | "label_updated")) if has_label(payload, label) => {
                Some(Self::FileIssue)
            }
            ("issue_comment", Some("created")) => Command::of(payload).map(Self::Obey),
            _ => None,
        }
    }
}

fn is_named(name: &Value, wanted: &str) -> bool {
    name.as_str().is_some_and(|name| name.eq_ignore_ascii_case(wanted))
}

fn has_label(payload: &Value, wanted: &str) -> bool {
    let is_wanted = |label: &Value| is_named(&label["name"], wanted);
    is_wanted(&payload["label"]) || payload["issue"]["labels"].as_array().is_some_and(|all| all.iter().any(is_wanted))
}
