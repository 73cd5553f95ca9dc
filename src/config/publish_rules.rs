//! The settings under `[publish]`: what a published branch is called, and where its pull request goes.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::base::ids::BranchName;

const ID: &str = "{id}";
/// Names that projects give the branch that they merge into, and git's own.
const BASE_BRANCHES: [&str; 6] = ["main", "master", "trunk", "develop", "default", "head"];
/// How names begin that git would take for something other than a branch.
const NOT_BRANCHES: [&str; 7] = ["-", "refs/", "heads/", "tags/", "remotes/", "origin/", "upstream/"];

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PublishRules {
    /// The name of a branch on the remote, such as `feat/{id}`.
    pub branch: Option<BranchPattern>,
    /// Whether the pull request of a fork's branch goes to the repository that it was forked from.
    pub upstream: bool,
    /// Whether the remote is asked, before an agent starts, if it would take the branch.
    pub preflight: bool,
}

impl Default for PublishRules {
    fn default() -> Self {
        Self { branch: None, upstream: true, preflight: true }
    }
}

/// A branch's name with a place for an id. Each id gives a valid name of its own.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
pub struct BranchPattern {
    before: String,
    after: String,
}

impl TryFrom<String> for BranchPattern {
    type Error = String;

    fn try_from(typed: String) -> Result<Self, String> {
        let refuse = |why: &str| Err(format!("the pattern `{typed}` {why}: write one such as \"feat/{ID}\""));
        let Some((before, after)) = typed.split_once(ID) else {
            return refuse("has no `{id}`, so all work would go to one branch");
        };
        let folded = Self { before: before.to_lowercase(), after: after.to_lowercase() };
        if let Some(base) = BASE_BRANCHES.iter().find(|base| folded.id_in(base).is_some()) {
            return refuse(&format!("could name the branch `{base}`"));
        }
        let example = format!("{before}x{after}");
        let is_plain = example.chars().all(|letter| letter.is_alphanumeric() || "-_./+".contains(letter));
        let is_valid = is_plain && git2::Reference::is_valid_name(&format!("refs/heads/{example}"));
        if !is_valid || NOT_BRANCHES.iter().any(|start| folded.before.starts_with(start)) {
            return refuse("gives no plain name of a branch");
        }
        Ok(Self { before: before.to_owned(), after: after.to_owned() })
    }
}

impl BranchPattern {
    pub fn name(&self, id: &str) -> BranchName {
        BranchName::new(format!("{}{id}{}", self.before, self.after))
    }

    /// What stands for the id in a branch's name, if the pattern could have made that name.
    pub fn id_in<'a>(&self, branch: &'a str) -> Option<&'a str> {
        let id = branch.strip_prefix(&self.before)?.strip_suffix(&self.after)?;
        (!id.is_empty() && !id.contains('/')).then_some(id)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_must_give_each_id_a_plain_branch_that_is_no_base() {
        for typed in ["feat/{id}", "bot-{id}", "team/{id}/work", "{id}-by-factory", "Fix/ABC-1_{id}"] {
            let pattern = BranchPattern::try_from(typed.to_owned()).unwrap();
            assert_eq!(pattern.id_in(pattern.name("a-b").as_str()), Some("a-b"));
        }
        let shared = ["", "main", "feat/x", "{id}", "ma{id}", "{id}ER", "feat/{ID}"];
        let malformed = ["a/{id}/{id}", "a/{name}/{id}", "a b/{id}", "a/../{id}", "a/{id}.lock", "a/{id}/", "a//{id}"];
        let no_branches = ["refs/heads/{id}", "origin/{id}", "-{id}", "+a:{id}", "a/*{id}", "$(a)/{id}", "a\0/{id}"];
        for typed in shared.into_iter().chain(malformed).chain(no_branches) {
            assert!(BranchPattern::try_from(typed.to_owned()).is_err(), "{typed}");
        }
    }
}
