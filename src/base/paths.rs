//! The two kinds of relative path, which differ when a project is in a subfolder of its repository. Both use `/`.

use std::ops::Deref;

use super::ids::text_type;

text_type! {
    /// A path from the top of the repository: the only kind that git is given.
    RepoPath
}

text_type! {
    /// A path from the project's root, the folder that holds `factory/`: the kind that records hold.
    #[derive(Default)]
    ProjectPath
}

/// Plain text is taken for a path from the project's root, so only this kind passes as text unasked.
impl Deref for ProjectPath {
    type Target = str;

    fn deref(&self) -> &str {
        self.as_str()
    }
}

/// A folder's place in its repository. It turns one kind of path into the other.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct RepoPrefix(String);

impl RepoPrefix {
    /// From the names of the folders that lead to it. The top of the repository has none.
    pub fn new(folders: impl IntoIterator<Item = impl std::fmt::Display>) -> Self {
        Self(folders.into_iter().map(|folder| format!("{folder}/")).collect())
    }

    /// With a closing `/`, or empty at the top.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn join(&self, project_path: &str) -> RepoPath {
        RepoPath::new([self.as_str(), project_path].concat())
    }

    /// `None` for a path outside the folder.
    pub fn strip(&self, path: &RepoPath) -> Option<ProjectPath> {
        path.as_str().strip_prefix(self.as_str()).map(ProjectPath::new)
    }
}

impl RepoPath {
    /// Whether it is somewhere below this folder.
    pub fn is_below(&self, folder: &Self) -> bool {
        self.as_str().strip_prefix(folder.as_str()).is_some_and(|rest| rest.starts_with('/'))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_goes_between_the_project_and_the_repository_and_a_namesake_is_outside() {
        let prefix = RepoPrefix::new(["apps", "web"]);
        let path = prefix.join("factory/a.md");
        assert_eq!(path.as_str(), "apps/web/factory/a.md");
        assert_eq!(prefix.strip(&path), Some(ProjectPath::new("factory/a.md")));
        assert_eq!(prefix.strip(&RepoPath::new("apps/website/a.md")), None);
        assert!(path.is_below(&prefix.join("factory")));
        assert!(!path.is_below(&prefix.join("fact")));
    }
}
