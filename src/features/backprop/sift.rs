//! Takes from an agent's changes only docs and the notes of specs. A changed intent becomes a new spec.

use schemars::JsonSchema;
use serde::Serialize;

use crate::base::error::Result;
use crate::base::paths::RepoPath;
use crate::base::text::Text;
use crate::config::project;
use crate::factory::{Draft, Factory};
use crate::host::git::{Change, Repository};
use crate::host::{fs, mask};
use crate::proof::rules;
use crate::run::Drafted;
use crate::spec;
use crate::spec::{Spec, SpecId};
use crate::store::queue::{Entry, Queue, State};

const NEITHER_DOC_NOR_SPEC: &str = "it is neither a doc nor a spec";
const GONE_OR_UNREADABLE: &str = "the spec would be gone or unreadable";

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Sifted {
    /// The files that were changed in the checkout, and left uncommitted.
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

/// What becomes of one of the agent's changes.
enum Decision<'q> {
    /// Write the bytes that were judged, or with `None`, remove the file.
    Take(Option<Vec<u8>>),
    /// File a new spec that proposes this text for that one.
    Propose(&'q Entry, String),
    Refuse(&'static str),
}

/// Applies to the checkout those of an agent's changes that may be taken, and files the proposals.
pub fn sift(factory: &Factory, drafted: &Drafted) -> Result<Sifted> {
    let repository = factory.project.repository()?;
    let locked_queue = factory.locked_queue()?;
    let mut sifted = Sifted { filed: drafted.specs.clone(), ..Sifted::default() };
    let mut proposals = Vec::new();
    for change in &drafted.changes {
        let file = repository.root.join(change.path.as_str());
        match decide(change, &repository, &locked_queue.queue)? {
            Decision::Refuse(reason) => sifted.refused.push(Refused { path: change.path.clone(), reason }),
            Decision::Propose(entry, edited) => {
                proposals.push(proposal(entry, &entry.text(&factory.project)?, &edited))
            }
            Decision::Take(bytes) => {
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

fn decide<'q>(change: &Change, repository: &Repository, queue: &'q Queue) -> Result<Decision<'q>> {
    let file = repository.root.join(change.path.as_str());
    let Some(inside) = repository.prefix_of(&queue.project.root).strip(&change.path) else {
        return Ok(Decision::Refuse(NEITHER_DOC_NOR_SPEC));
    };
    let spec = queue.all().find(|entry| entry.path == inside);
    let is_doc = rules::is_doc(&inside) && !inside.starts_with(&format!("{}/", project::FACTORY));
    let is_plain = change.blob.is_none() || change.is_plain_file();
    if !(is_doc || spec.is_some()) || !is_plain || file.ancestors().any(|step| step.is_symlink()) {
        return Ok(Decision::Refuse(NEITHER_DOC_NOR_SPEC));
    }
    let now = if file.exists() { repository.store_files(std::slice::from_ref(&change.path))?.pop() } else { None };
    let now = now.and_then(|stored| stored.blob);
    // A command that was cut short may have taken the change already.
    if now != change.before && now != change.blob {
        return Ok(Decision::Refuse("your checkout has another version of it"));
    }
    let bytes = match &change.blob {
        Some(blob) => Some(repository.as_checked_out(blob, &change.path)?),
        None => None,
    };
    let content = bytes.clone().and_then(|bytes| Text::decode(bytes).ok()).map(|text| text.with_lf());
    if content.as_ref().is_some_and(|content| mask::holds_known_secret(content)) {
        return Ok(Decision::Refuse("it holds the value of one of your secrets"));
    }
    let Some(entry) = spec else { return Ok(Decision::Take(bytes)) };
    let Some(content) = content else { return Ok(Decision::Refuse(GONE_OR_UNREADABLE)) };
    let Some(edited) = parse_valid(&content, entry) else { return Ok(Decision::Refuse(GONE_OR_UNREADABLE)) };
    let original = entry.text(&queue.project)?.with_lf();
    let is_same = edited.intent() == Spec::parse(&original, entry.stem()).intent()
        && front_matter(&content) == front_matter(&original);
    Ok(if is_same { Decision::Take(bytes) } else { Decision::Propose(entry, content) })
}

/// Parses a new text for this spec, unless it is too long or has an error.
fn parse_valid(content: &str, entry: &Entry) -> Option<Spec> {
    if content.len() as u64 > spec::MAX_BYTES {
        return None;
    }
    let edited = Spec::parse(content, entry.stem());
    edited.first_error().is_none().then_some(edited)
}

/// The front matter, as typed.
fn front_matter(content: &str) -> &str {
    content[..content.len() - spec::body_of(content).len()].trim()
}

/// Drafts the spec that proposes a change of intent.
///
/// It has no check, since that would be a command of the agent's for the user to run.
fn proposal(entry: &Entry, original: &Text, edited: &str) -> Draft {
    let spec = &entry.spec;
    let original = original.with_lf();
    let difference = similar::TextDiff::from_lines(original.as_str(), edited).unified_diff().to_string();
    Draft {
        title: format!("Revise: {}", spec.title),
        risk: Some(spec.risk),
        criteria: Spec::parse(edited, entry.stem()).criteria,
        supersedes: if entry.state == State::Archive { vec![spec.id.to_string()] } else { Vec::new() },
        context: format!("An agent proposes this change to the intent of {}:\n\n```diff\n{difference}```", spec.id),
        ..Draft::default()
    }
}
