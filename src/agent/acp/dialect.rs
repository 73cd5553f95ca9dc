//! How one agent is started for the protocol, and what it does where the protocol leaves a choice.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::agent::assignment::{Assignment, Task};

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Dialect {
    /// What makes its program speak the protocol.
    pub arguments: Vec<String>,
    /// Further arguments inside the factory's sandbox.
    when_confined: Vec<String>,
    /// Further arguments unless host policy grants it connectors.
    without_connectors: Vec<String>,
    /// The flag that chooses its model. With none, the model is chosen among the session's options.
    pub(super) model_flag: Option<String>,
    /// The flag that lets its tools write in one more folder.
    folder_flag: Option<String>,
    /// What the tokens at the end of a turn count. `None` if they cannot be relied on.
    pub(super) tokens: Option<TokenCount>,
    /// Its cost leaves out the message during which it was cancelled.
    pub(super) omits_cancelled_cost: bool,
    /// It reports its usage between any two messages of the model. If not, a result parts them.
    pub(super) usage_parts_messages: bool,
    /// Asked for one call yet again, it refuses by ending its turn with `max_turn_requests`, and never reports that call.
    pub(super) refuses_repeats: bool,
    /// A JSON pointer to a command's exit code in its raw output. The protocol calls a command that fails completed.
    pub(super) exit_code: Option<String>,
    /// How a line of output starts that differs each time a command is run.
    pub(super) volatile_line: Option<String>,
    /// How a notice starts that it sends as if the model had said it.
    pub(super) notice_prefix: Option<String>,
    /// The same for a failure, after which it ends its turn as if all were well.
    pub(super) error_prefix: Option<String>,
    /// The way of logging in that each variable asks for, where it reads that variable only outside the protocol.
    pub(super) login_methods: BTreeMap<String, String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum TokenCount {
    EachTurn,
    RunningTotal,
}

impl Dialect {
    /// That of an agent of which nothing is known.
    pub fn standard() -> &'static Self {
        static STANDARD: LazyLock<Dialect> = LazyLock::new(Dialect::default);
        &STANDARD
    }

    /// What a run adds to its command line.
    pub fn flags_for(&self, assignment: &Assignment<'_>) -> Vec<String> {
        let mut words = Vec::new();
        if assignment.is_confined {
            words.extend_from_slice(&self.when_confined);
        }
        if !assignment.grants.connectors {
            words.extend_from_slice(&self.without_connectors);
        }
        if let (Some(flag), Task::Build) = (&self.folder_flag, assignment.task) {
            words.push(format!("{flag}={}", assignment.mail.display()));
        }
        if let (Some(flag), Some(model)) = (&self.model_flag, assignment.model) {
            words.push(format!("{flag}={model}"));
        }
        words
    }
}
