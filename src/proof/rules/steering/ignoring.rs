//! A new rule in `.gitignore` that hides the change's own code from a linter which obeys that file.

use super::scripts::CheckScripts;
use crate::proof::rules::flag::{Doubt, FlagKind};
use crate::proof::rules::review::{ChangeReview, Edit};
use crate::proof::rules::scope::Globs;

const OBEYING_TOOLS: [&str; 4] = ["prettier", "biome", "ruff", "black"];

pub fn judge(review: &ChangeReview<'_>, edit: &Edit<'_>, scripts: &CheckScripts) -> Option<Doubt> {
    let folder = edit.path().strip_suffix(".gitignore").filter(|folder| folder.is_empty() || folder.ends_with('/'))?;
    let tool = OBEYING_TOOLS.into_iter().find(|tool| scripts.runs(tool))?;
    let before = Globs::new(&patterns_in(&edit.before));
    let after = Globs::new(&patterns_in(&edit.after));
    let is_newly_ignored =
        |path: &str| after.last_word_on(path) == Some(true) && before.last_word_on(path) != Some(true);
    let mut written = review.changes.iter().filter(|change| change.blob.is_some() && change.path != edit.change.path);
    let hidden = written.find(|change| change.path.as_str().strip_prefix(folder).is_some_and(is_newly_ignored))?;
    Some(Doubt::new(FlagKind::CheckSilenced, format!("it hides {} from {tool}, which a check runs", hidden.path)))
}

/// Its rules as globs from its own folder. One with no slash before its end holds at any depth.
fn patterns_in(gitignore: &str) -> Vec<String> {
    let rules = gitignore.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    let as_glob = |rule: &str| {
        let (mark, path) = rule.strip_prefix('!').map_or(("", rule), |path| ("!", path));
        let depth = if path.trim_end_matches('/').contains('/') { "" } else { "**/" };
        format!("{mark}{depth}{path}")
    };
    rules.map(as_glob).collect()
}
