//! Lessons: proposed by runs on branches of their own, and shown to agents only once a person has accepted them.

mod lesson;
mod proposals;

use lesson::date_in;
pub use lesson::{Lesson, LessonStatus};

use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::finding::Finding;
use crate::base::text;
use crate::config::project;
use crate::config::project::Project;
use crate::config::settings::MemoryRules;
use crate::engine::Actor;
use crate::host::fs;
use crate::spec::{InnerPath, Spec};

const MAX_PROMPT_BYTES: usize = 8 * 1024;

pub struct Memory<'a> {
    pub project: &'a Project,
    pub rules: &'a MemoryRules,
}

impl Memory<'_> {
    pub fn directory(&self) -> &str {
        self.rules.directory.as_ref().map_or(project::MEMORY, InnerPath::as_str)
    }

    fn max_entries(&self) -> usize {
        self.rules.max_entries.get() as usize
    }

    /// The lessons in the checkout, latest expiry first, and the files that are none.
    pub fn kept(&self) -> (Vec<Lesson>, Vec<Finding>) {
        let mut lessons = Vec::new();
        let mut findings = Vec::new();
        for name in fs::names_in(&self.project.path(self.directory())) {
            if !name.ends_with(".md") || name.eq_ignore_ascii_case("readme.md") {
                continue;
            }
            let path = format!("{}/{name}", self.directory());
            match self.read(&path) {
                Ok(lesson) => lessons.extend(lesson),
                Err(finding) => findings.push(finding.at(&path)),
            }
        }
        lessons.sort_by(|left, right| right.expires.cmp(&left.expires));
        (lessons, findings)
    }

    fn read(&self, path: &str) -> Result<Option<Lesson>, Finding> {
        let Some(text) = self.project.read_text(path, fs::MIB)? else { return Ok(None) };
        Lesson::parse(path, &text.content).map(Some)
    }

    /// The lessons in the checkout that have not expired, latest expiry first.
    fn current(&self) -> Vec<Lesson> {
        let (mut lessons, _) = self.kept();
        lessons.retain(|lesson| lesson.status == LessonStatus::Accepted);
        lessons
    }

    /// What a prompt for this spec is told, the most relevant first.
    pub fn recall(&self, spec: &Spec, spec_text: &str) -> Vec<String> {
        self.recall_for(&spec.scope.writable, spec_text)
    }

    /// The same, for any work with this writable scope and this description.
    pub fn recall_for(&self, scope: &[String], description: &str) -> Vec<String> {
        if !self.rules.enabled {
            return Vec::new();
        }
        let mut ranked = Vec::new();
        for lesson in self.current().into_iter().take(self.max_entries()) {
            if let Some(relevance) = lesson.relevance(scope, description) {
                ranked.push((relevance, lesson.text));
            }
        }
        ranked.sort_by_key(|(relevance, _)| *relevance);
        let mut recalled = Vec::new();
        let mut bytes = 0;
        for (_, text) in ranked.into_iter().take(self.rules.max_in_prompt as usize) {
            bytes += text.len();
            if bytes > MAX_PROMPT_BYTES {
                break;
            }
            recalled.push(text);
        }
        recalled
    }

    /// Every lesson, proposals first, and the files that are none. A proposal that was merged counts as accepted.
    pub fn all(&self) -> (Vec<Lesson>, Vec<Finding>) {
        let (kept, findings) = self.kept();
        let mut lessons = self.proposed().unwrap_or_default();
        lessons.retain(|lesson| !self.project.path(&lesson.path).exists());
        lessons.extend(kept);
        (lessons, findings)
    }

    /// The lesson with this id or unique prefix, if the actor may decide on it.
    fn find_for(&self, name: &str, actor: Actor) -> Result<Lesson> {
        if actor != Actor::Human {
            return Err(Error::refused(Code::Actor, "only a human decides what agents are taught").hint("ask a person"));
        }
        let (mut found, _) = self.all();
        found.retain(|lesson| lesson.id.starts_with(name));
        if found.iter().any(|lesson| lesson.id == name) {
            found.retain(|lesson| lesson.id == name);
        }
        if found.len() != 1 {
            let message = format!("`{name}` names {}", text::count(found.len(), "lesson"));
            return Err(Error::usage(Code::NoSuchLesson, message).hint("list them with `loop-factory memory list`"));
        }
        Ok(found.remove(0))
    }

    /// Writes a lesson into the checkout. Its time starts now, so accepting an old one renews it.
    pub fn accept(&self, name: &str, actor: Actor) -> Result<Lesson> {
        let lesson = self.find_for(name, actor)?;
        let others = self.current().iter().filter(|other| other.id != lesson.id).count();
        if others >= self.max_entries() {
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
        if let Some(branch) = &lesson.branch {
            self.project.repository()?.delete_branch(branch)?;
        }
        Ok(accepted)
    }

    pub fn reject(&self, name: &str, actor: Actor) -> Result<Lesson> {
        let lesson = self.find_for(name, actor)?;
        self.forget(&lesson)?;
        Ok(lesson)
    }

    pub fn forget(&self, lesson: &Lesson) -> Result<()> {
        match &lesson.branch {
            Some(branch) => self.project.repository()?.delete_branch(branch),
            None => fs::remove(&self.project.path(&lesson.path)),
        }
    }

    /// Removes what no prompt would be given: lessons past their date, and the oldest beyond the cap.
    pub fn prune(&self) -> Result<Vec<Lesson>> {
        let today = date_in(0);
        let mut spent = Vec::new();
        let (kept, _) = self.kept();
        for (place, lesson) in kept.into_iter().enumerate() {
            if lesson.expires < today || place >= self.max_entries() {
                spent.push(lesson);
            }
        }
        // As in `all`, lessons in the checkout are dealt with even where git cannot list the proposals.
        for proposal in self.proposed().unwrap_or_default() {
            if proposal.expires < today || self.project.path(&proposal.path).exists() {
                spent.push(proposal);
            }
        }
        for lesson in &spent {
            self.forget(lesson)?;
        }
        Ok(spent)
    }
}
