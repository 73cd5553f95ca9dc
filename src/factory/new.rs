//! New: writes a spec into the inbox, from the project's template.

use std::collections::HashSet;

use super::Factory;
use crate::embedded;
use crate::error::{Error, Result};
use crate::host::fs;
use crate::project;
use crate::queue::{Entry, Queue, State};
use crate::spec::{self, Check, Risk, Spec, SpecId, edit, is_placeholder};
use crate::text::{self, Text};

#[derive(Debug, Clone, Default)]
pub struct Draft {
    pub title: String,
    pub id: Option<String>,
    pub risk: Option<Risk>,
    pub criteria: Vec<String>,
    pub checks: Vec<String>,
    pub after: Vec<String>,
    /// A spec whose grill answers hold for this one too.
    pub grill_from: Option<String>,
    /// Text from elsewhere, which is quoted so that none of it is read as a section.
    pub context: String,
}

impl Factory {
    pub fn create(&self, draft: &Draft) -> Result<Entry> {
        let title = text::one_line(&text::inert(&draft.title));
        if title.is_empty() {
            return Err(Error::usage("empty-title", "the title is empty").hint("say in a few words what should change"));
        }
        let placeholder = draft.criteria.iter().find(|criterion| is_placeholder(criterion.trim()));
        if let Some(text) = placeholder.or(draft.checks.iter().find(|check| Check::is_placeholder(check.trim()))) {
            return Err(Error::usage("not-an-answer", format!("`{text}` is a placeholder or a question"))
                .hint("state it, or leave it out for now"));
        }
        let desk = self.desk()?;
        let id = free_id(&desk.queue, draft, &title)?;
        let dependency = |name: &String| Ok(desk.queue.resolve(name, &self.cwd)?.spec.id.to_string());
        let after: Vec<String> = draft.after.iter().map(dependency).collect::<Result<_>>()?;

        let template_path = format!("{}/spec.md", project::TEMPLATES);
        let template = self.project.read_text(&template_path, spec::MAX_BYTES)?;
        let mut text = template.unwrap_or_else(|| Text::new(embedded::ADAPTERS.text("templates/spec.md")));
        edit::set_text(&mut text, "id", id.as_str());
        edit::set_text(&mut text, "title", &title);
        edit::set_text(&mut text, "grill", "required");
        if let Some(risk) = draft.risk {
            edit::set_text(&mut text, "risk", &risk.to_string());
        }
        for (key, values) in [("verification", &draft.checks), ("depends_on", &after)] {
            if !values.is_empty() {
                edit::set_list(&mut text, key, values);
            }
        }
        edit::clear_samples(&mut text);
        match &draft.grill_from {
            Some(sibling) => copy_answers(&desk.queue.resolve(sibling, &self.cwd)?, &mut text)?,
            None => edit::open_topics(&mut text),
        }
        for criterion in &draft.criteria {
            edit::add_criterion(&mut text, criterion);
        }

        edit::quote_as_context(&mut text, &draft.context);
        let spec = Spec::parse(&text.content, id.as_str());
        if let Some(finding) = spec.first_error() {
            return Err(finding.clone().at(&template_path).into());
        }
        let path = format!("{}/{id}.md", State::Inbox.folder());
        if !fs::create(&self.project.path(&path), text.encode())? {
            return Err(taken(&id));
        }
        Ok(Entry { path, state: State::Inbox, spec })
    }
}

fn copy_answers(sibling: &Entry, text: &mut Text) -> Result<()> {
    let Spec { id, gate, .. } = &sibling.require_valid()?.spec;
    if !gate.is_passed() {
        return Err(Error::refused("grilled", format!("{id} is not grilled, so it has no answers to reuse"))
            .hint(format!("run `{}`", id.command("grill"))));
    }
    gate.settled().for_each(|decision| edit::add_decision(text, decision));
    edit::set_text(text, "grill", "completed");
    Ok(())
}

/// An id that no spec has or had: a deleted spec's trace would otherwise pass to the new one.
fn free_id(queue: &Queue, draft: &Draft, title: &str) -> Result<SpecId> {
    let used: HashSet<String> =
        queue.all().flat_map(|entry| [entry.spec.id.folded(), entry.stem().to_lowercase()]).collect();
    if let Some(typed) = &draft.id {
        let id = SpecId::parse(typed)
            .map_err(|reason| Error::usage("bad-id", reason).hint("use letters, digits, `-` and `_`"))?;
        return if used.contains(&id.folded()) { Err(taken(&id)) } else { Ok(id) };
    }
    let wanted = SpecId::from_title(title);
    let is_free =
        |id: &SpecId| !used.contains(&id.folded()) && !queue.project.path(&crate::record::Trace::path(id)).exists();
    (1..).map(|number| wanted.numbered(number)).find(is_free).ok_or_else(|| taken(&wanted))
}

fn taken(id: &SpecId) -> Error {
    Error::usage("duplicate-id", format!("the id `{id}` is taken")).hint("choose another with `--id`")
}
