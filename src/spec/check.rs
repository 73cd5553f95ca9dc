//! How a spec is verified: shell lines that the factory runs, or a person's judgement.

use std::collections::{BTreeMap, HashMap};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::placeholder::is_evasion;
use super::{InnerPath, TimeLimit, is_placeholder};
use crate::base::code::Code;
use crate::base::finding::Finding;
use crate::base::graph;
use crate::base::ids::CommitId;
use crate::base::yaml::{Node, Value};

const SHAPE_HINT: &str =
    "write a shell line in quotes, or a map of `run` and any of `id`, `needs`, `timeout`, `env`, `junit`";

#[derive(Debug, Clone, PartialEq)]
pub enum Verification {
    /// The checks in the order in which they run: as listed, but each after those it needs.
    Checks(Vec<Check>),
    Manual,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Check {
    #[serde(default)]
    pub id: String,
    pub run: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub needs: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout: Option<TimeLimit>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub env: BTreeMap<String, String>,
    /// A report that the command writes, to read in place of its output.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub junit: Option<InnerPath>,
    /// Set by the factory for a line that stands for one of git's hooks.
    #[serde(skip)]
    pub hook: Option<HookCall>,
}

/// What git would give a hook.
#[derive(Debug, Clone, PartialEq)]
pub enum HookCall {
    /// The change from `base` to `commit`, staged.
    PreCommit { base: CommitId, commit: CommitId },
    /// The message, in the file `$1`.
    CommitMsg { message: String },
}

impl Check {
    pub fn shell(id: impl Into<String>, run: impl Into<String>) -> Self {
        Self {
            id: id.into(),
            run: run.into(),
            needs: Vec::new(),
            timeout: None,
            env: BTreeMap::new(),
            junit: None,
            hook: None,
        }
    }

    /// Reads a shell line or a map. One with no id is named after its number.
    fn read(node: &Node, number: usize) -> Result<Self, Finding> {
        let mut check = match &node.value {
            Value::Text(line) => Self::shell("", line),
            _ => node.read().map_err(|finding| bad_check(finding.line, &finding.message).hint(SHAPE_HINT))?,
        };
        check.run = check.run.trim().to_owned();
        if check.id.is_empty() {
            check.id = format!("check-{number}");
        }
        if !check.can_be_started() {
            return Err(bad_check(node.line, "it holds a NUL, or a variable's name holds `=`").hint("remove it"));
        }
        Ok(check)
    }

    /// Whether the system could start a process with its command and its variables.
    pub fn can_be_started(&self) -> bool {
        let bad_variable = |(name, value): (&String, &String)| name.contains(['=', '\0']) || value.contains('\0');
        !self.run.contains('\0') && !self.env.iter().any(bad_variable)
    }

    /// Whether it is `...` or `TBD` where a command should be. Brackets and a closing `?` are shell syntax.
    pub fn is_placeholder(run: &str) -> bool {
        !run.starts_with(['[', '{', '(']) && !run.ends_with('?') && run != ":" && is_placeholder(run)
    }

    /// Whether what someone gives as a check is none: a placeholder, "I don't know", or only signs, such as `?`.
    pub fn is_no_command(run: &str) -> bool {
        let is_only_signs = run != ":" && !run.contains(char::is_alphanumeric);
        Self::is_placeholder(run) || is_only_signs || (is_evasion(run) && !run.starts_with(['.', '/']))
    }
}

impl Verification {
    pub(super) fn read(node: &Node) -> Result<Self, Finding> {
        if let [only] = node.items()
            && only.text().is_some_and(|text| text.eq_ignore_ascii_case("manual"))
        {
            return Ok(Self::Manual);
        }
        let items: Vec<&Node> = node.items().iter().filter(|item| is_filled_in(item)).collect();
        let mut checks = Vec::with_capacity(items.len());
        for (number, item) in (1..).zip(&items) {
            checks.push(Check::read(item, number)?);
        }
        // Bare shell lines have no ids of their own and need nothing, so they run as listed.
        if items.iter().all(|item| item.text().is_some()) {
            return Ok(Self::Checks(checks));
        }
        Ok(Self::Checks(in_running_order(&checks, &items)?))
    }

    pub fn checks(&self) -> &[Check] {
        match self {
            Self::Checks(checks) => checks,
            Self::Manual => &[],
        }
    }

    pub fn is_manual(&self) -> bool {
        *self == Self::Manual
    }

    pub fn is_missing(&self) -> bool {
        !self.is_manual() && self.checks().is_empty()
    }
}

fn is_filled_in(item: &Node) -> bool {
    item.value != Value::Null && !item.text().is_some_and(Check::is_placeholder)
}

/// Puts each check after those it needs. `items` holds the node that each was read from.
fn in_running_order(checks: &[Check], items: &[&Node]) -> Result<Vec<Check>, Finding> {
    let mut places = HashMap::new();
    for (place, (check, item)) in checks.iter().zip(items).enumerate() {
        if check.run.is_empty() {
            return Err(bad_check(item.line, "`run` is empty").hint("give it a shell line"));
        }
        if places.insert(check.id.as_str(), place).is_some() {
            return Err(bad_check(item.line, &format!("the id `{}` is used twice", check.id)).hint("rename one"));
        }
    }

    let mut waits_for = Vec::new();
    for (check, item) in checks.iter().zip(items) {
        let mut needed = Vec::new();
        for need in &check.needs {
            let Some(&place) = places.get(need.as_str()) else {
                let fault = format!("it needs `{need}`, but no check has that id");
                return Err(bad_check(item.line, &fault).hint("give that check an `id`"));
            };
            needed.push(place);
        }
        waits_for.push(needed);
    }

    let order = graph::order(&waits_for);
    if let Some(&place) = order.stuck.first() {
        return Err(bad_check(items[place].line, "its `needs` go round in a cycle").hint("remove one"));
    }
    Ok(order.sorted.into_iter().map(|place| checks[place].clone()).collect())
}

fn bad_check(line: usize, fault: &str) -> Finding {
    Finding::error(Code::BadCheck, line, format!("cannot read this check: {fault}"))
}
