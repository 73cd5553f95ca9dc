//! New: writes a spec into the inbox, from the project's template.

use std::collections::HashSet;
use std::path::PathBuf;

use super::attach::{self, FilesToAttach};
use super::{Factory, LockedQueue, sibling};
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::text::Text;
use crate::base::{embedded, text};
use crate::config::project::{self, Project};
use crate::host::fs;
use crate::spec;
use crate::spec::{Check, Priority, Risk, Spec, SpecId, edit, is_placeholder};
use crate::store::attachments;
use crate::store::queue::{Entry, Queue, State};
use crate::store::record::Trace;

#[derive(Debug, Clone, Default)]
pub struct Draft {
    pub title: String,
    pub id: Option<String>,
    pub risk: Option<Risk>,
    pub criteria: Vec<String>,
    pub checks: Vec<String>,
    pub after: Vec<String>,
    pub supersedes: Vec<String>,
    pub priority: Option<String>,
    pub imported_from: Option<String>,
    /// A spec whose grill answers about the wider work hold for this one too.
    pub grill_from: Option<String>,
    /// Text from elsewhere, which is quoted so that none of it is read as a section.
    pub context: String,
    /// Files to copy into the factory, from where the command runs.
    pub attach: Vec<PathBuf>,
}

impl Draft {
    /// Fails if its context would be shortened. That suits text from elsewhere, but not what was written for the spec.
    pub fn require_whole_context(&self) -> Result<()> {
        let limit = edit::MAX_CONTEXT_CHARS;
        if self.context.chars().count() <= limit {
            return Ok(());
        }
        Err(Error::usage(Code::TooLarge, format!("the context is longer than {limit} characters"))
            .hint("put it in a file, and give that to `loop-factory new --attach`"))
    }
}

impl Factory {
    pub fn create(&self, draft: &Draft) -> Result<Entry> {
        let title = text::one_line(&text::inert(&draft.title));
        if title.is_empty() {
            return Err(
                Error::usage(Code::EmptyTitle, "the title is empty").hint("say in a few words what should change")
            );
        }
        let placeholder = draft.criteria.iter().find(|criterion| is_placeholder(criterion.trim()));
        if let Some(text) = placeholder.or(draft.checks.iter().find(|check| Check::is_no_command(check.trim()))) {
            let text = text::shorten(text, 200);
            return Err(Error::usage(Code::NotAnAnswer, format!("`{text}` is a placeholder or a question"))
                .hint("state it, or leave it out for now"));
        }
        if let Some(typed) = &draft.priority
            && Priority::parse(typed).is_none()
        {
            let message = format!("`{}` is no priority", text::shorten(typed, 60));
            return Err(Error::usage(Code::BadValue, message).hint(Priority::HINT));
        }
        let locked_queue = self.locked_queue()?;
        let mut used = UsedIds::of(&locked_queue.queue);
        let id = match &draft.id {
            Some(typed) => used.require_free(typed)?,
            None => used.take_like(&SpecId::from_title(&title)),
        };
        let after = locked_queue.ids_of(&draft.after)?;
        let supersedes = locked_queue.ids_of(&draft.supersedes)?;
        locked_queue.remove_stale_copies()?;
        locked_queue.file(&id, &Draft { title, after, supersedes, ..draft.clone() })
    }
}

impl LockedQueue<'_> {
    fn ids_of(&self, names: &[String]) -> Result<Vec<String>> {
        let mut ids = Vec::new();
        for name in names {
            ids.push(self.queue.resolve(name, &self.factory.cwd)?.spec.id.to_string());
        }
        Ok(ids)
    }

    /// Writes a draft into the inbox. The draft names other specs by their ids, and is taken as it is.
    pub fn file(&self, id: &SpecId, draft: &Draft) -> Result<Entry> {
        let Factory { project, cwd, .. } = self.factory;
        let files = FilesToAttach::read(cwd, &draft.attach)?;
        let mut text = draft_text(project, id, draft)?;
        if let Some(name) = &draft.grill_from {
            sibling::copy_answers(&self.queue.resolve(name, cwd)?, &mut text)?;
        }
        files.write_before(project, id, || self.write_new(id, &text))
    }

    /// Creates a spec's file in the inbox, unless no command could read it back.
    pub fn write_new(&self, id: &SpecId, text: &Text) -> Result<Entry> {
        let path = State::Inbox.path_of(&format!("{id}.md"));
        let bytes = text.encode();
        require_readable_size(bytes.len())?;
        // Decoded as a reader will, since typed text may hold what no text file does.
        let saved = Text::decode(bytes.clone()).map_err(|finding| finding.at(&path))?;
        let spec = attachments::parse_with(&self.factory.project.root, &saved.content, id.as_str());
        if let Some(finding) = spec.first_error() {
            return Err(finding.clone().at(&path).into());
        }
        if !fs::create(&self.factory.project.path(&path), bytes)? {
            return Err(taken(id));
        }
        Ok(Entry { path, state: State::Inbox, spec })
    }
}

/// The project's template, filled in with a draft. Its grill is left open.
pub fn draft_text(project: &Project, id: &SpecId, draft: &Draft) -> Result<Text> {
    let template_path = format!("{}/spec.md", project::TEMPLATES);
    let template = project.read_text(&template_path, spec::MAX_BYTES)?;
    let mut text = template.unwrap_or_else(|| Text::new(embedded::ADAPTERS.text("templates/spec.md")));
    set_front_matter(&mut text, id, draft);
    edit::clear_samples(&mut text);
    edit::open_topics(&mut text);
    require_readable_size(text.content.len())?;
    // Checked before the draft's prose goes in, so that a fault is at its line of the template.
    if let Some(finding) = Spec::parse(&text.content, id.as_str()).first_error() {
        return Err(finding.clone().at(&template_path).into());
    }
    for criterion in &draft.criteria {
        edit::add_criterion(&mut text, &text::inert(criterion));
    }
    edit::quote_as_context(&mut text, &draft.context);
    Ok(text)
}

fn require_readable_size(size: usize) -> Result<()> {
    if size as u64 <= spec::MAX_BYTES {
        return Ok(());
    }
    let limit = spec::MAX_BYTES / fs::MIB;
    Err(Error::usage(Code::TooLarge, format!("the spec would be {size} bytes, and the limit is {limit} MiB"))
        .hint("shorten it, or split it into several specs"))
}

fn set_front_matter(text: &mut Text, id: &SpecId, draft: &Draft) {
    edit::set_text(text, "id", id.as_str());
    edit::set_text(text, "title", &draft.title);
    edit::set_text(text, "grill", "required");
    if let Some(risk) = draft.risk {
        edit::set_text(text, "risk", &risk.to_string());
    }
    let lists = [
        ("verification", &draft.checks),
        ("depends_on", &draft.after),
        ("supersedes", &draft.supersedes),
        ("attachments", &attach::names_of(&draft.attach)),
    ];
    for (key, values) in lists {
        if !values.is_empty() {
            edit::set_list(text, key, values);
        }
    }
    if let Some(priority) = &draft.priority {
        edit::set_text(text, "priority", priority);
    }
    if let Some(source) = &draft.imported_from {
        edit::set_text(text, "imported_from", source);
    }
}

/// The ids and file stems that a new spec may not take.
pub struct UsedIds<'q> {
    queue: &'q Queue,
    folded: HashSet<String>,
}

impl<'q> UsedIds<'q> {
    pub fn of(queue: &'q Queue) -> Self {
        Self {
            queue,
            folded: queue
                .all()
                .chain(queue.dropped())
                .flat_map(|entry| [entry.spec.id.folded(), entry.stem().to_lowercase()])
                .collect(),
        }
    }

    fn require_free(&self, typed: &str) -> Result<SpecId> {
        let id = SpecId::parse(typed)
            .map_err(|reason| Error::usage(Code::BadId, reason).hint("use letters, digits, `-` and `_`"))?;
        if self.folded.contains(&id.folded()) { Err(taken(&id)) } else { Ok(id) }
    }

    /// Takes an id that no spec has or had: a deleted spec's trace would otherwise pass to the new one.
    pub fn take_like(&mut self, wanted: &SpecId) -> SpecId {
        let mut number = 1;
        loop {
            let id = wanted.numbered(number);
            if !self.queue.project.path(&Trace::path(&id)).exists() && self.folded.insert(id.folded()) {
                return id;
            }
            number += 1;
        }
    }
}

fn taken(id: &SpecId) -> Error {
    Error::usage(Code::DuplicateId, format!("the id `{id}` is taken")).hint("choose another with `--id`")
}
