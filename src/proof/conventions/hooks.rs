//! Finds a repository's commit hooks, as lines that run them in a checkout where no hook is installed.

use std::path::Path;

use serde_json::Value;

use crate::base::text::shell_word;
use crate::host::git::Repository;
use crate::proof::language::manifest::Format;
use crate::proof::language::{LEFTHOOK_FILES, ProjectFolder};

const NPX: &str = "npx --no-install";
/// Husky and its like let a hook name a package's program.
const WITH_PACKAGES: &str = "PATH=node_modules/.bin:$PATH";

pub struct Hooks<'a> {
    repository: &'a Repository,
    /// The top of the repository, where git runs a hook.
    top: ProjectFolder<'a>,
    /// The project's folder from there, with a closing `/` unless it is empty.
    prefix: String,
    package: Value,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Hook {
    PreCommit,
    CommitMsg,
}

impl Hook {
    fn name(self) -> &'static str {
        match self {
            Self::PreCommit => "pre-commit",
            Self::CommitMsg => "commit-msg",
        }
    }

    /// What git gives it.
    fn arguments(self) -> &'static str {
        match self {
            Self::PreCommit => "",
            Self::CommitMsg => " \"$1\"",
        }
    }
}

impl<'a> Hooks<'a> {
    pub fn of(repository: &'a Repository, project: &Path) -> Self {
        let top = ProjectFolder(&repository.root);
        let package = top.text("package.json").and_then(|text| Format::Json.parse(&text)).unwrap_or_default();
        Self { repository, top, prefix: repository.prefix_of(project).as_str().to_owned(), package }
    }

    pub fn pre_commit(&self) -> Option<String> {
        let has_lint_staged = !self.package["lint-staged"].is_null()
            || self
                .top
                .names_in(".")
                .iter()
                .any(|name| name.starts_with(".lintstagedrc") || name.starts_with("lint-staged.config."));
        let line = self.line_for(Hook::PreCommit).or_else(|| has_lint_staged.then(|| format!("{NPX} lint-staged")))?;
        Some(self.at_the_top(line))
    }

    /// A project may have commitlint with no hook, and run it in CI.
    pub fn commit_msg(&self, has_commitlint: bool) -> Option<String> {
        let commitlint = || has_commitlint.then(|| format!("{NPX} commitlint --edit \"$1\""));
        Some(self.at_the_top(self.line_for(Hook::CommitMsg).or_else(commitlint)?))
    }

    fn at_the_top(&self, line: String) -> String {
        match self.prefix.matches('/').count() {
            0 => line,
            depth => format!("cd {} && {line}", "../".repeat(depth)),
        }
    }

    /// A manager's settings come before the installed hook, which would only start that manager.
    fn line_for(&self, hook: Hook) -> Option<String> {
        self.in_husky(hook)
            .or_else(|| self.in_lefthook(hook))
            .or_else(|| self.in_pre_commit(hook))
            .or_else(|| self.in_package(hook))
            .or_else(|| self.installed(hook))
    }

    fn in_husky(&self, hook: Hook) -> Option<String> {
        let mut files = [self.prefix.as_str(), ""].into_iter().map(|folder| format!("{folder}.husky/{}", hook.name()));
        let file = files.find(|file| self.top.has(file))?;
        Some(format!("{WITH_PACKAGES} sh -e {}{}", shell_word(&file), hook.arguments()))
    }

    fn in_lefthook(&self, hook: Hook) -> Option<String> {
        let settings = Format::Yaml.parse(&LEFTHOOK_FILES.iter().find_map(|name| self.top.text(name))?)?;
        settings.get(hook.name())?;
        let is_a_package = !self.package["devDependencies"]["lefthook"].is_null();
        let program = if is_a_package { format!("{NPX} lefthook") } else { "lefthook".into() };
        Some(format!("{program} run {}{}", hook.name(), hook.arguments()))
    }

    fn in_pre_commit(&self, hook: Hook) -> Option<String> {
        let settings = self.top.text(".pre-commit-config.yaml")?;
        match hook {
            Hook::PreCommit => Some("pre-commit run".into()),
            Hook::CommitMsg => {
                let line = "pre-commit run --hook-stage commit-msg --commit-msg-filename \"$1\"";
                settings.contains(hook.name()).then(|| line.into())
            }
        }
    }

    /// simple-git-hooks, and husky before version 5.
    fn in_package(&self, hook: Hook) -> Option<String> {
        let tables = [&self.package["simple-git-hooks"], &self.package["husky"]["hooks"]];
        let line = tables.into_iter().find_map(|table| table[hook.name()].as_str())?;
        Some(format!("export {WITH_PACKAGES}; {}", line.replace("-E HUSKY_GIT_PARAMS", "--edit \"$1\"")))
    }

    /// A hook in `core.hooksPath` or `.git/hooks`. One outside the repository is the user's own, and no rule of the project.
    fn installed(&self, hook: Hook) -> Option<String> {
        let name = hook.name();
        let Some(folder) = self.repository.hooks_path() else {
            let in_git = self.repository.common_dir.join("hooks").join(name);
            if !in_git.is_file() {
                return self.in_folder(Path::new(".githooks"), hook);
            }
            // A link into the work tree is a tracked hook, which may need the files beside it.
            let real = in_git.canonicalize().ok()?;
            return match real.strip_prefix(&self.repository.root) {
                Ok(tracked) if !tracked.starts_with(".git") => line_of(tracked, hook),
                _ => line_of(&Path::new(".git/hooks").join(name), hook),
            };
        };
        // Husky fills this folder with a stub for every hook.
        if folder.ends_with("_") {
            return None;
        }
        self.in_folder(folder.strip_prefix(&self.repository.root).unwrap_or(&folder), hook)
    }

    fn in_folder(&self, folder: &Path, hook: Hook) -> Option<String> {
        let file = folder.join(hook.name());
        if file.is_absolute() || file.starts_with("..") || !self.repository.root.join(&file).is_file() {
            return None;
        }
        line_of(&file, hook)
    }
}

fn line_of(file: &Path, hook: Hook) -> Option<String> {
    Some(format!("{}{}", shell_word(&format!("./{}", file.to_str()?.trim_start_matches("./"))), hook.arguments()))
}
