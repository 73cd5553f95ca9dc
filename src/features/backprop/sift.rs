//! Takes from an agent's changes only docs and the notes of specs. A changed intent becomes a new spec.

use schemars::JsonSchema;
use serde::Serialize;

use crate::base::error::Result;
use crate::base::paths::RepoPath;
use crate::base::text::Text;
use crate::config::project;
use crate::factory::{Draft, Factory};
use crate::host::fs;
use crate::host::git::{Change, Repository};
use crate::proof::rules;
use crate::run::Drafted;
use crate::spec;
use crate::spec::{Spec, SpecId};
use crate::store::queue::{Entry, Queue, State};

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Sifted {
    /// In the checkout, uncommitted.
    pub changed: Vec<RepoPath>,
    /// New inbox specs, for a person to decide.
    pub filed: Vec<SpecId>,
    pub refused: Vec<Refused>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Refused {
    pub path: RepoPath,
    pub reason: &'static str,
}

enum Ruling<'q> {
    /// The bytes that were judged, or `None` to remove the file.
    Take(Option<Vec<u8>>),
    Propose(&'q Entry, String),
    Refuse(&'static str),
}

pub fn sift(factory: &Factory, drafted: &Drafted) -> Result<Sifted> {
    let (repository, locked_queue) = (factory.project.repository()?, factory.locked_queue()?);
    let (mut sifted, mut proposals) = (Sifted { filed: drafted.specs.clone(), ..Sifted::default() }, Vec::new());
    for change in &drafted.changes {
        let file = repository.root.join(change.path.as_str());
        match rule(change, &repository, &locked_queue.queue, drafted)? {
            Ruling::Refuse(reason) => sifted.refused.push(Refused { path: change.path.clone(), reason }),
            Ruling::Propose(entry, edited) => proposals.push(proposal(entry, &entry.text(&factory.project)?, &edited)),
            Ruling::Take(bytes) => {
                match bytes {
                    Some(bytes) => fs::write(&file, bytes)?,
                    None => fs::remove(&file)?,
                }
                sifted.changed.push(change.path.clone());
            }
        }
    }
    proposals.retain(|draft| !locked_queue.queue.open().iter().any(|entry| entry.spec.title == draft.title));
    drop(locked_queue);
    for draft in proposals {
        sifted.filed.push(factory.create(&draft)?.spec.id);
    }
    Ok(sifted)
}

fn rule<'q>(change: &Change, repository: &Repository, queue: &'q Queue, drafted: &Drafted) -> Result<Ruling<'q>> {
    let (file, prefix) = (repository.root.join(change.path.as_str()), repository.prefix_of(&queue.project.root));
    let Some(inside) = &prefix.strip(&change.path) else { return Ok(Ruling::Refuse("it is neither a doc nor a spec")) };
    let spec = queue.all().find(|entry| entry.path == *inside);
    let is_doc = rules::is_doc(inside) && !inside.starts_with(&format!("{}/", project::FACTORY));
    let is_plain = change.blob.is_none() || change.mode == "100644";
    if !(is_doc || spec.is_some()) || !is_plain || file.ancestors().any(|step| step.is_symlink()) {
        return Ok(Ruling::Refuse("it is neither a doc nor a spec"));
    }
    let now = if file.exists() { repository.store_files(std::slice::from_ref(&change.path))?.pop() } else { None };
    if now.and_then(|stored| stored.blob) != change.before {
        return Ok(Ruling::Refuse("your checkout has another version of it"));
    }
    let bytes = change.blob.as_ref().map(|blob| repository.as_checked_out(blob, &change.path)).transpose()?;
    let content = bytes.clone().and_then(|bytes| Text::decode(bytes).ok()).map(|text| text.with_lf());
    if content.as_ref().is_some_and(|content| drafted.mask.finds_known_secret(content)) {
        return Ok(Ruling::Refuse("it holds the value of one of your secrets"));
    }
    let Some(entry) = spec else { return Ok(Ruling::Take(bytes)) };
    let edited = content
        .as_ref()
        .filter(|content| content.len() as u64 <= spec::MAX_BYTES)
        .map(|content| (content, Spec::parse(content, entry.stem())));
    let Some((content, edited)) = edited.filter(|(_, edited)| edited.first_error().is_none()) else {
        return Ok(Ruling::Refuse("the spec would be gone or unreadable"));
    };
    let is_same =
        edited.intent() == entry.spec.intent() && keys_of(content) == keys_of(&entry.text(&queue.project)?.with_lf());
    Ok(if is_same { Ruling::Take(bytes) } else { Ruling::Propose(entry, content.clone()) })
}

/// The front matter, as typed.
fn keys_of(content: &str) -> &str {
    content[..content.len() - spec::body_of(content).len()].trim()
}

/// It has no check, since that would be a command of the agent's for the user to run.
fn proposal(entry: &Entry, original: &Text, edited: &str) -> Draft {
    let (spec, original) = (&entry.spec, original.with_lf());
    let difference = similar::TextDiff::from_lines(original.as_str(), edited).unified_diff().to_string();
    Draft {
        title: format!("Revise: {}", spec.title),
        risk: Some(spec.risk),
        criteria: Spec::parse(edited, entry.stem()).criteria,
        supersedes: Vec::from_iter((entry.state == State::Archive).then(|| spec.id.to_string())),
        context: format!("An agent proposes this change to the intent of {}:\n\n```diff\n{difference}```", spec.id),
        ..Draft::default()
    }
}
