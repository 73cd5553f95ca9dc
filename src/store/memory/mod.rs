//! Lessons: proposed by runs on branches of their own, and shown to agents only once a person has accepted them.

mod lesson;

pub use lesson::{Lesson, LessonStatus};
use lesson::{MAX_LESSON_CHARS, MAX_PATHS, date_in};

use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::finding::Finding;
use crate::base::ids::{BranchName, CommitId};
use crate::base::text;
use crate::config::project;
use crate::config::project::Project;
use crate::config::settings::MemoryRules;
use crate::engine::Actor;
use crate::host::fs;
use crate::host::git::{Author, Change, Repository};
use crate::spec::{InnerPath, Spec, SpecId};
use crate::store::record::BRANCH_PREFIX;

pub const MAX_PER_RUN: usize = 3;
const MAX_PROMPT_BYTES: usize = 8 * 1024;

pub struct Memory<'a> {
    pub project: &'a Project,
    pub rules: &'a MemoryRules,
}

impl Memory<'_> {
    pub fn directory(&self) -> &str {
        self.rules.directory.as_ref().map_or(project::MEMORY, InnerPath::as_str)
    }

    /// The lessons in the checkout, latest expiry first, and the files that are none.
    pub fn kept(&self) -> (Vec<Lesson>, Vec<Finding>) {
        let (mut lessons, mut findings) = (Vec::new(), Vec::new());
        let is_lesson = |name: &String| name.ends_with(".md") && !name.eq_ignore_ascii_case("readme.md");
        for name in fs::names_in(&self.project.path(self.directory())).into_iter().filter(is_lesson) {
            let path = format!("{}/{name}", self.directory());
            match self
                .project
                .read_text(&path, fs::MIB)
                .and_then(|text| text.map(|text| Lesson::parse(&path, &text.content)).transpose())
            {
                Ok(lesson) => lessons.extend(lesson),
                Err(finding) => findings.push(finding.at(&path)),
            }
        }
        lessons.sort_by(|left, right| right.expires.cmp(&left.expires));
        (lessons, findings)
    }

    /// What a prompt for this spec is told, the most relevant first.
    pub fn recall(&self, spec: &Spec, spec_text: &str) -> Vec<String> {
        let lessons = if self.rules.enabled { self.kept().0 } else { Vec::new() };
        let current = lessons.into_iter().filter(|lesson| lesson.status == LessonStatus::Accepted);
        let current = current.take(self.rules.max_entries.get() as usize);
        let mut ranked: Vec<_> =
            current.filter_map(|lesson| Some((lesson.relevance(spec, spec_text)?, lesson.text))).collect();
        ranked.sort_by_key(|(relevance, _)| std::cmp::Reverse(*relevance));
        let mut bytes = 0;
        let fits = |text: &String| {
            bytes += text.len();
            bytes <= MAX_PROMPT_BYTES
        };
        ranked.into_iter().map(|(_, text)| text).take(self.rules.max_in_prompt as usize).take_while(fits).collect()
    }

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
        let store = |lesson: &Lesson| repository.store(prefix.join(&lesson.path), lesson.encode());
        let files: Vec<Change> = lessons.iter().map(store).collect::<Result<_>>()?;
        repository.commit(&repository.tree_with(base, &files)?, &[base], title, Author::Factory)
    }

    /// From the lines that an agent left, each `TEXT` or `[PATH, PATH] TEXT`. What is known already is dropped.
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
        let (mut known, mut proposed) = (self.all().0, Vec::new());
        for line in lines.iter().take(MAX_PER_RUN) {
            let line = line.trim().trim_start_matches("- ");
            let (paths, words) = line.strip_prefix('[').and_then(|rest| rest.split_once(']')).unwrap_or(("", line));
            let text = text::shorten(&text::one_line(words), MAX_LESSON_CHARS);
            let is_full =
                known.iter().filter(|lesson| lesson.branch.is_some()).count() >= self.rules.max_entries.get() as usize;
            if text.is_empty() || is_full || known.iter().any(|lesson| lesson.text == text) {
                continue;
            }
            let paths = paths.split(',').filter_map(|path| InnerPath::try_from(text::shorten(path.trim(), 200)).ok());
            let words = SpecId::from_title(&text.chars().take(30).collect::<String>());
            let id = format!("{words}-{}", &text::sha256(&text)[..6]);
            let branch = BranchName::new(format!("{}{id}", self.branch_prefix(repository)));
            let lesson = Lesson {
                status: LessonStatus::Proposed,
                paths: paths.take(MAX_PATHS).map(|path| path.as_str().to_owned()).collect(),
                spec: Some(spec.to_string()),
                expires: date_in(self.rules.days.get()),
                path: format!("{}/{id}.md", self.directory()),
                branch: Some(branch.clone()),
                id,
                text,
            };
            let commit =
                self.commit(repository, base, std::slice::from_ref(&lesson), &format!("A lesson from {spec}"))?;
            repository.move_branch(&branch, repository.branch_tip(&branch).as_ref(), &commit)?;
            known.push(lesson.clone());
            proposed.push(lesson);
        }
        Ok(proposed)
    }

    fn proposed(&self) -> Result<Vec<Lesson>> {
        let repository = self.project.repository()?;
        let (pattern, prefix) =
            (format!("refs/heads/{}*", self.branch_prefix(&repository)), repository.prefix_of(&self.project.root));
        let read = |branch: &str| {
            let branch = BranchName::new(branch);
            let tip = repository.branch_tip(&branch)?;
            let change = repository.changes(&repository.first_parent(&tip)?, &tip, &[]).ok()?.pop()?;
            let path = InnerPath::try_from(prefix.strip(&change.path)?.to_string()).ok()?;
            let lesson = Lesson::parse(path.as_str(), &repository.text_of(&change.blob?).ok()?).ok()?;
            Some(Lesson { status: LessonStatus::Proposed, branch: Some(branch), ..lesson })
        };
        Ok(repository
            .git(["for-each-ref", "--format=%(refname:lstrip=2)", &pattern])
            .text()?
            .lines()
            .filter_map(read)
            .collect())
    }

    /// Proposals first. One that was merged counts as accepted.
    pub fn all(&self) -> (Vec<Lesson>, Vec<Finding>) {
        let ((kept, findings), mut proposed) = (self.kept(), self.proposed().unwrap_or_default());
        proposed.retain(|lesson| !self.project.path(&lesson.path).exists());
        ([proposed, kept].concat(), findings)
    }

    fn decide_on(&self, name: &str, actor: Actor) -> Result<Lesson> {
        if actor != Actor::Human {
            return Err(Error::refused(Code::Actor, "only a human decides what agents are taught").hint("ask a person"));
        }
        let mut found: Vec<Lesson> = self.all().0.into_iter().filter(|lesson| lesson.id.starts_with(name)).collect();
        if found.iter().any(|lesson| lesson.id == name) {
            found.retain(|lesson| lesson.id == name);
        }
        let count = found.len();
        found.pop().filter(|_| count == 1).ok_or_else(|| {
            Error::usage(Code::NoSuchLesson, format!("`{name}` names {}", text::count(count, "lesson")))
                .hint("list them with `loop-factory memory list`")
        })
    }

    /// Writes it into the checkout. Its time starts now, so accepting an old one renews it.
    pub fn accept(&self, name: &str, actor: Actor) -> Result<Lesson> {
        let lesson = self.decide_on(name, actor)?;
        let others =
            self.kept().0.into_iter().filter(|other| other.status == LessonStatus::Accepted && other.id != lesson.id);
        if others.count() >= self.rules.max_entries.get() as usize {
            return Err(Error::refused(
                Code::MemoryFull,
                format!("{} lessons are kept already", self.rules.max_entries),
            )
            .hint("drop one with `loop-factory memory reject ID`, or raise `memory.max_entries`"));
        }
        let accepted = Lesson {
            status: LessonStatus::Accepted,
            expires: date_in(self.rules.days.get()),
            branch: None,
            ..lesson.clone()
        };
        fs::write(&self.project.path(&accepted.path), accepted.encode())?;
        lesson.branch.map_or(Ok(()), |branch| self.project.repository()?.delete_branch(&branch))?;
        Ok(accepted)
    }

    pub fn reject(&self, name: &str, actor: Actor) -> Result<Lesson> {
        let lesson = self.decide_on(name, actor)?;
        self.forget(&lesson).map(|()| lesson)
    }

    pub fn forget(&self, lesson: &Lesson) -> Result<()> {
        match &lesson.branch {
            Some(branch) => self.project.repository()?.delete_branch(branch),
            None => fs::remove(&self.project.path(&lesson.path)),
        }
    }

    /// Removes what no prompt would be given: lessons past their date, and the oldest beyond the cap.
    pub fn prune(&self) -> Result<Vec<Lesson>> {
        let (today, most) = (date_in(0), self.rules.max_entries.get() as usize);
        let is_spent = |(place, lesson): &(usize, Lesson)| lesson.expires < today || *place >= most;
        let kept = self.kept().0.into_iter().enumerate().filter(is_spent).map(|(_, lesson)| lesson);
        let is_settled = |lesson: &Lesson| lesson.expires < today || self.project.path(&lesson.path).exists();
        let spent: Vec<Lesson> =
            kept.chain(self.proposed().unwrap_or_default().into_iter().filter(is_settled)).collect();
        spent.iter().try_for_each(|lesson| self.forget(lesson)).map(|()| spent)
    }
}
