//! How a spec is verified: shell lines that the factory runs, or a person's judgement.

use std::collections::{BTreeMap, HashMap};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{InnerPath, TimeLimit, is_placeholder};
use crate::base::code::Code;
use crate::base::finding::Finding;
use crate::base::graph;
use crate::base::yaml::{Node, Value};

#[derive(Debug, Clone, PartialEq)]
pub enum Verification {
    /// In the order they run: as listed, but each after those it needs.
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
}

impl Check {
    pub fn shell(id: impl Into<String>, run: impl Into<String>) -> Self {
        Self { id: id.into(), run: run.into(), needs: Vec::new(), timeout: None, env: BTreeMap::new(), junit: None }
    }

    fn read(node: &Node, number: usize) -> Result<Self, Finding> {
        let mut check = match &node.value {
            Value::Text(line) => Self::shell("", line),
            _ => node.read().map_err(|finding| {
                bad_check(finding.line, &finding.message)
                    .hint("write a shell line in quotes, or a map of `run` and any of `id`, `needs`, `timeout`, `env`, `junit`")
            })?,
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

    pub fn can_be_started(&self) -> bool {
        let bad_variable = |(name, value): (&String, &String)| name.contains(['=', '\0']) || value.contains('\0');
        !self.run.contains('\0') && !self.env.iter().any(bad_variable)
    }

    /// `...` or `TBD` where a command should be. Brackets and a closing `?` are shell syntax.
    pub fn is_placeholder(run: &str) -> bool {
        !run.starts_with(['[', '{', '(']) && !run.ends_with('?') && run != ":" && is_placeholder(run)
    }
}

impl Verification {
    pub(super) fn read(node: &Node) -> Result<Self, Finding> {
        if let [only] = node.items()
            && only.text().is_some_and(|text| text.eq_ignore_ascii_case("manual"))
        {
            return Ok(Self::Manual);
        }
        let filled = |item: &&Node| item.value != Value::Null && !item.text().is_some_and(Check::is_placeholder);
        let items: Vec<&Node> = node.items().iter().filter(filled).collect();
        let checks: Vec<Check> =
            (1..).zip(&items).map(|(number, item)| Check::read(item, number)).collect::<Result<_, _>>()?;

        let is_plain = |item: &&Node| item.text().is_some();
        if items.iter().all(is_plain) {
            return Ok(Self::Checks(checks));
        }
        let mut places = HashMap::new();
        for (place, (check, item)) in checks.iter().zip(&items).enumerate() {
            if check.run.is_empty() {
                return Err(bad_check(item.line, "`run` is empty").hint("give it a shell line"));
            }
            if places.insert(check.id.as_str(), place).is_some() {
                return Err(bad_check(item.line, &format!("the id `{}` is used twice", check.id)).hint("rename one"));
            }
        }
        let mut waits_for = Vec::new();
        for (check, item) in checks.iter().zip(&items) {
            let place_of = |need: &String| {
                let unknown = || bad_check(item.line, &format!("it needs `{need}`, but no check has that id"));
                places.get(need.as_str()).copied().ok_or_else(|| unknown().hint("give that check an `id`"))
            };
            waits_for.push(check.needs.iter().map(place_of).collect::<Result<_, _>>()?);
        }
        let order = graph::order(&waits_for);
        match order.stuck.first() {
            Some(&place) => Err(bad_check(items[place].line, "its `needs` go round in a cycle").hint("remove one")),
            None => Ok(Self::Checks(order.sorted.into_iter().map(|place| checks[place].clone()).collect())),
        }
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

fn bad_check(line: usize, fault: &str) -> Finding {
    Finding::error(Code::BadCheck, line, format!("cannot read this check: {fault}"))
}
