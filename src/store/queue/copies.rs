//! Two files of one spec. A stash or a reset puts the committed one back, and leaves the one that was moved.

use std::collections::{HashMap, HashSet};

use super::{Entry, State, parallel};
use crate::base::code::Code;
use crate::base::finding::Finding;
use crate::base::paths::RepoPath;
use crate::base::text;
use crate::config::project::{self, Project};
use crate::host::fs;
use crate::host::git::Repository;
use crate::store::record::{Acceptance, Trace};

/// A file that git put back, in a folder that its spec has left. Git has all that it holds.
pub struct StaleCopy {
    pub copy: Entry,
    /// The state that the spec is in.
    pub state: State,
}

impl StaleCopy {
    pub fn finding(&self, project: &Project) -> Finding {
        let message = format!("git put this copy back, and it is passed over: the spec is in {}", self.state);
        let hint = format!("the next command that writes removes it, as does `rm {}`", word(project, &self.copy.path));
        Finding::warning(Code::StaleCopy, 1, message).at(&self.copy.path).hint(hint)
    }
}

/// The stale copies among the open specs. `twins` are those whose id another open spec has.
pub(super) fn stale_among(project: &Project, open: &[Entry], twins: &[&Entry]) -> Vec<StaleCopy> {
    let accepted = accepted_twins(project, open);
    if twins.is_empty() && accepted.is_empty() {
        return Vec::new();
    }
    let mut by_file_name: HashMap<&str, Vec<&Entry>> = HashMap::new();
    let pairs = accepted.iter().flat_map(|(open, archived)| [*open, archived]);
    for entry in twins.iter().copied().chain(pairs) {
        let copies = by_file_name.entry(entry.file_name()).or_default();
        if copies.iter().all(|other| other.path != entry.path) {
            copies.push(entry);
        }
    }
    let repository = project.repository().ok();
    by_file_name.values().flat_map(|copies| stale_of(project, repository.as_ref(), copies)).collect()
}

/// The open specs that are in the archive too, each with its file there.
fn accepted_twins<'e>(project: &Project, open: &'e [Entry]) -> Vec<(&'e Entry, Entry)> {
    // Whichever are fewer are gone through: the records' names, or the open specs.
    let names: HashSet<String> = fs::unsorted_names_in(&project.path(project::REVIEWS)).take(open.len() + 1).collect();
    let is_complete = names.len() <= open.len();
    let accepted: HashSet<&str> = names.iter().filter_map(|name| name.strip_suffix(".accepted.json")).collect();
    let suspects: Vec<&Entry> =
        open.iter().filter(|entry| !is_complete || accepted.contains(entry.spec.id.as_str())).collect();
    let archived = parallel::map_all(&suspects, |entry| {
        let record = Acceptance::read(project, &entry.spec.id).ok()??;
        Entry::read(project, record.path_in_archive()?, State::Archive).map(Box::new)
    });
    suspects.into_iter().zip(archived).filter_map(|(entry, archived)| Some((entry, *archived?))).collect()
}

/// The stale ones among files of one name. None is, unless the trace says which the spec's own file is.
fn stale_of(project: &Project, repository: Option<&Repository>, copies: &[&Entry]) -> Vec<StaleCopy> {
    let Some(trace) = copies.first().and_then(|entry| Trace::read(project, &entry.spec.id).ok()) else {
        return Vec::new();
    };
    let Some(own) = copies.iter().find(|entry| is_where_it_was_moved(entry, &trace)) else { return Vec::new() };
    // After a merge, each copy is some branch's own.
    if trace.tips().len() > 1 {
        return Vec::new();
    }
    let mut stale = Vec::new();
    for &copy in copies {
        if copy.state == own.state || copy.state == State::Archive || copy.spec.id != own.spec.id {
            continue;
        }
        let (Ok(copy_text), Ok(own_text)) = (copy.text(project), own.text(project)) else { continue };
        let is_alike = copy_text.with_lf() == own_text.with_lf();
        let is_stale = match repository {
            Some(repository) => was_put_back(project, repository, copy, own, &trace, is_alike),
            None => is_alike,
        };
        if is_stale {
            stale.push(StaleCopy { copy: copy.clone(), state: own.state });
        }
    }
    stale
}

fn is_where_it_was_moved(entry: &Entry, trace: &Trace) -> bool {
    trace.state() == Some(entry.state) && trace.events.iter().any(|event| event.to.is_some())
}

/// Whether git has the copy and not the spec's own file, and nobody has changed the copy since the spec left it.
fn was_put_back(
    project: &Project,
    repository: &Repository,
    copy: &Entry,
    own: &Entry,
    trace: &Trace,
    is_alike: bool,
) -> bool {
    let prefix = repository.prefix_of(&project.root);
    let path = prefix.join(&copy.path);
    let head = repository.head();
    let is_committed = |path: &RepoPath| head.as_ref().is_some_and(|head| repository.has_path(head, path));
    if is_committed(&prefix.join(&own.path)) || repository.unfinished_operation().is_some() {
        return false;
    }
    if is_alike {
        return is_committed(&path) || repository.is_tracked(&path);
    }
    let Some(committed) = committed_text(project, repository, copy) else { return false };
    // A pull may have brought an edit that the spec's own file lacks.
    match trace.base().and_then(|base| base.commit.as_ref()).map(|commit| repository.text_at(commit, &path)) {
        Some(Ok(Some(at_dispatch))) => at_dispatch == committed,
        Some(Ok(None)) | None => true,
        Some(Err(_)) => false,
    }
}

/// The text that HEAD has for a file. `None` unless the file still has that text.
pub(super) fn committed_text(project: &Project, repository: &Repository, entry: &Entry) -> Option<String> {
    let path = repository.prefix_of(&project.root).join(&entry.path);
    let committed = repository.text_at(&repository.head()?, &path).ok()??;
    let is_unedited =
        committed.trim_start_matches('\u{feff}').replace("\r\n", "\n") == entry.text(project).ok()?.with_lf();
    is_unedited.then_some(committed)
}

/// The way out for two files with one id, of which neither is stale.
pub(super) fn way_out(project: &Project, one: &Entry, other: &Entry) -> String {
    if one.file_name() != other.file_name() || one.state == other.state {
        return "delete one of the two files, or give it another id".to_owned();
    }
    let trace = Trace::read(project, &one.spec.id).ok();
    let rank =
        |entry: &Entry| (trace.as_ref().is_some_and(|trace| is_where_it_was_moved(entry, trace)), entry.state as u8);
    let (kept, extra) = if rank(one) > rank(other) { (one, other) } else { (other, one) };
    let mut aside = format!("{}.other", extra.path);
    while project.path(&aside).exists() {
        aside += ".other";
    }
    let command = format!("mv {} {}", word(project, &extra.path), word(project, &aside));
    format!("to go on with the one in {}, and keep the other's text beside it, run `{command}`", kept.state)
}

/// A path as a word of a command that works from any folder.
pub(super) fn word(project: &Project, path: &str) -> String {
    text::shell_word(&project.path(path).to_string_lossy()).into_owned()
}
