//! Lessons that runs have proposed, each on a branch of its own.

use super::Memory;
use super::lesson::{Lesson, LessonStatus, MAX_LESSON_CHARS, MAX_PATHS, date_in};
use crate::base::error::Result;
use crate::base::ids::{BranchName, CommitId};
use crate::base::paths::RepoPrefix;
use crate::base::text;
use crate::host::git::{Author, Repository};
use crate::spec::{InnerPath, SpecId};
use crate::store::record::BRANCH_PREFIX;

/// The most lessons that one run may propose.
const MAX_PER_RUN: usize = 3;

/// A line that an agent left: `TEXT`, or `[PATH, PATH] TEXT`.
struct Suggestion {
    paths: Vec<String>,
    text: String,
}

impl Suggestion {
    fn parse(line: &str) -> Self {
        let line = line.trim().trim_start_matches("- ");
        let (list, words) = line.strip_prefix('[').and_then(|rest| rest.split_once(']')).unwrap_or(("", line));
        let paths = list.split(',').filter_map(|path| InnerPath::try_from(text::shorten(path.trim(), 200)).ok());
        Self {
            paths: paths.take(MAX_PATHS).map(|path| path.as_str().to_owned()).collect(),
            text: text::shorten(&text::one_line(words), MAX_LESSON_CHARS),
        }
    }

    /// Its first words, and a digest of them all.
    fn id(&self) -> String {
        let words = SpecId::from_title(&self.text.chars().take(30).collect::<String>());
        format!("{words}-{}", &text::sha256(&self.text)[..6])
    }
}

impl Memory<'_> {
    fn branch_prefix(&self, repository: &Repository) -> String {
        format!("{BRANCH_PREFIX}lesson.{}.", &text::sha256(repository.prefix_of(&self.project.root).as_str())[..4])
    }

    /// One commit on `base` that adds these lessons, and nothing else.
    pub fn commit(
        &self,
        repository: &Repository,
        base: &CommitId,
        lessons: &[Lesson],
        title: &str,
    ) -> Result<CommitId> {
        let prefix = repository.prefix_of(&self.project.root);
        let mut files = Vec::new();
        for lesson in lessons {
            files.push(repository.store(prefix.join(&lesson.path), lesson.encode())?);
        }
        repository.commit(&repository.tree_with(base, &files)?, &[base], title, Author::Factory)
    }

    /// Proposes the lines that an agent left, each `TEXT` or `[PATH, PATH] TEXT`. What is known already is dropped.
    pub fn propose(
        &self,
        repository: &Repository,
        base: &CommitId,
        spec: &SpecId,
        lines: &[String],
    ) -> Result<Vec<Lesson>> {
        if lines.is_empty() || !self.rules.enabled {
            return Ok(Vec::new());
        }
        let (mut known, _) = self.all();
        let mut proposed = Vec::new();
        for line in lines.iter().take(MAX_PER_RUN) {
            let suggestion = Suggestion::parse(line);
            let is_full = known.iter().filter(|lesson| lesson.branch.is_some()).count() >= self.max_entries();
            if suggestion.text.is_empty() || is_full || known.iter().any(|lesson| lesson.text == suggestion.text) {
                continue;
            }
            let lesson = self.put_on_branch(repository, base, spec, suggestion)?;
            known.push(lesson.clone());
            proposed.push(lesson);
        }
        Ok(proposed)
    }

    fn put_on_branch(
        &self,
        repository: &Repository,
        base: &CommitId,
        spec: &SpecId,
        suggestion: Suggestion,
    ) -> Result<Lesson> {
        let id = suggestion.id();
        let branch = BranchName::new(format!("{}{id}", self.branch_prefix(repository)));
        let lesson = Lesson {
            status: LessonStatus::Proposed,
            text: suggestion.text,
            paths: suggestion.paths,
            spec: Some(spec.to_string()),
            expires: date_in(self.rules.days.get()),
            path: format!("{}/{id}.md", self.directory()),
            branch: Some(branch.clone()),
            id,
        };
        let commit = self.commit(repository, base, std::slice::from_ref(&lesson), &format!("A lesson from {spec}"))?;
        repository.move_branch(&branch, repository.branch_tip(&branch).as_ref(), &commit)?;
        Ok(lesson)
    }

    /// The lessons on this project's branches. Outside git there are none.
    pub(super) fn proposed(&self) -> Result<Vec<Lesson>> {
        let Ok(repository) = self.project.repository() else { return Ok(Vec::new()) };
        let pattern = format!("refs/heads/{}*", self.branch_prefix(&repository));
        let prefix = repository.prefix_of(&self.project.root);
        let branches = repository.git(["for-each-ref", "--format=%(refname:lstrip=2)", &pattern]).text()?;
        Ok(branches.lines().filter_map(|name| lesson_on(&repository, &prefix, BranchName::new(name))).collect())
    }
}

/// The lesson that a branch's last commit adds. `None` for a branch that holds anything else.
fn lesson_on(repository: &Repository, prefix: &RepoPrefix, branch: BranchName) -> Option<Lesson> {
    let tip = repository.branch_tip(&branch)?;
    let change = repository.changes(&repository.first_parent(&tip)?, &tip, &[]).ok()?.pop()?;
    let path = InnerPath::try_from(prefix.strip(&change.path)?.to_string()).ok()?;
    let lesson = Lesson::parse(path.as_str(), &repository.text_of(&change.blob?).ok()?).ok()?;
    Some(Lesson { status: LessonStatus::Proposed, branch: Some(branch), ..lesson })
}
