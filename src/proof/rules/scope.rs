//! Which paths a candidate may change.

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use crate::config::project;
use crate::host::git::Change;
use crate::spec::Scope;

/// Paths or globs from the project's root. Each covers all below it.
#[derive(Debug, Clone, Default)]
pub struct Globs(GlobSet);

impl Globs {
    pub fn new(patterns: &[String]) -> Self {
        let mut set = GlobSetBuilder::new();
        for pattern in patterns.iter().map(|pattern| tidy(pattern)) {
            // As a plain path too: `app/[id]` is a folder's name as well as a glob.
            for form in [pattern.to_owned(), globset::escape(pattern)] {
                let anywhere = if form.starts_with("*.") { "**/" } else { "" };
                for text in [format!("{anywhere}{form}"), format!("{form}/**")] {
                    if let Ok(glob) = GlobBuilder::new(&text).literal_separator(true).build() {
                        set.add(glob);
                    }
                }
            }
        }
        Self(set.build().unwrap_or_default())
    }

    pub fn covers(&self, path: &str) -> bool {
        self.0.is_match(path)
    }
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
