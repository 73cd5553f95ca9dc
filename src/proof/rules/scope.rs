//! Which paths a candidate may change.

use globset::{Glob, GlobBuilder, GlobSet, GlobSetBuilder};

use crate::config::project;
use crate::host::git::Change;
use crate::spec::Scope;

/// Paths or globs from the project's root. Each covers all below it.
#[derive(Debug, Clone, Default)]
pub struct Globs {
    set: GlobSet,
    /// For each glob of the set, whether it comes from a pattern's leading `!`.
    unmarks: Vec<bool>,
}

impl Globs {
    pub fn new(patterns: &[String]) -> Self {
        let mut set = GlobSetBuilder::new();
        let mut unmarks = Vec::new();
        for pattern in patterns {
            let negated = pattern.trim().strip_prefix('!').map(|rest| (rest, true));
            for (pattern, is_negated) in [(pattern.as_str(), false)].into_iter().chain(negated) {
                for glob in globs_for(tidy(pattern)) {
                    set.add(glob);
                    unmarks.push(is_negated);
                }
            }
        }
        Self { set: set.build().unwrap_or_default(), unmarks }
    }

    /// Whether any pattern matches. Here a `!` is part of a name.
    pub fn covers(&self, path: &str) -> bool {
        self.set.matches(path).into_iter().any(|place| !self.unmarks[place])
    }

    /// What the last pattern that matches says: no if it begins with `!`, and otherwise yes.
    pub fn last_word_on(&self, path: &str) -> Option<bool> {
        self.set.matches(path).into_iter().max().map(|place| !self.unmarks[place])
    }
}

fn globs_for(pattern: &str) -> Vec<Glob> {
    let mut globs = Vec::new();
    // As a plain path too: `app/[id]` is a folder's name as well as a glob.
    for form in [pattern.to_owned(), globset::escape(pattern)] {
        let anywhere = if form.starts_with("*.") { "**/" } else { "" };
        for text in [format!("{anywhere}{form}"), format!("{form}/**")] {
            globs.extend(GlobBuilder::new(&text).literal_separator(true).build());
        }
    }
    globs
}

fn tidy(pattern: &str) -> &str {
    match pattern.trim().trim_start_matches("./").trim_matches('/') {
        "" | "." => "**",
        tidied => tidied,
    }
}

/// A path from the top of the repository, as one from the project's root.
pub(super) fn from_project(prefix: &str, path: &str) -> String {
    let folders = prefix.split_inclusive('/');
    let shared: String = folders.zip(path.split_inclusive('/')).take_while(|(a, b)| a == b).map(|(a, _)| a).collect();
    "../".repeat(prefix[shared.len()..].matches('/').count()) + &path[shared.len()..]
}

/// Whether the writable scope names this very file, and not just a folder or a glob that covers it.
pub(super) fn names_exactly(scope: &Scope, prefix: &str, path: &str) -> bool {
    let inside = from_project(prefix, path);
    scope.writable.iter().any(|named| tidy(named) == inside)
}

/// A sentence for each change that is not allowed.
pub fn scope_violations(changes: &[Change], prefix: &str, scope: &Scope) -> Vec<String> {
    let writable = Globs::new(&scope.writable);
    let protected = Globs::new(&scope.protected);
    let mut violations = Vec::new();
    for change in changes {
        let path = from_project(prefix, change.path.as_str());
        let why = if path.split('/').next() == Some(project::FACTORY) {
            "is the factory's own"
        } else if protected.covers(&path) {
            "is protected"
        } else if !scope.writable.is_empty() && !writable.covers(&path) {
            "is outside the writable scope"
        } else {
            continue;
        };
        violations.push(format!("{path} {why}"));
    }
    violations
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::paths::RepoPath;

    #[test]
    fn protected_wins_and_a_path_covers_what_is_below_it() {
        let scope = Scope {
            writable: ["src/", "*.md", "app/[id]", "../lib"].map(String::from).into(),
            protected: vec!["src/auth".into()],
        };
        let paths =
            "web/src/a.rs web/docs/a.md web/app/[id]/p.js lib/x web/src/auth/k.rs web/srcs web/factory/x.md other/y";
        let changes: Vec<Change> = paths.split(' ').map(|path| Change::file(RepoPath::new(path), None)).collect();
        assert_eq!(
            scope_violations(&changes, "web/", &scope),
            [
                "src/auth/k.rs is protected",
                "srcs is outside the writable scope",
                "factory/x.md is the factory's own",
                "../other/y is outside the writable scope"
            ]
        );
    }
}
