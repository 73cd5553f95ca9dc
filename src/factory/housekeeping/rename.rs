//! Rename: gives a spec another id, with all the tracked files that are named for it.
//!
//! Everything is first copied to its new name. Writing the id into the spec then makes the copies count, and last the
//! old names go. Nothing that is signed is changed: a receipt goes on saying which id it was made for.

use std::collections::BTreeSet;

use regex::{NoExpand, Regex};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::persons_act::{beside, require_human, require_vacant};
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::ids::{BranchName, CommitId};
use crate::base::paths::ProjectPath;
use crate::base::text::{self, Text};
use crate::config::project::{FACTORY, Project, RUNS};
use crate::engine::{Actor, EventKind};
use crate::factory::LockedQueue;
use crate::host::fs;
use crate::remote::forge::PullState;
use crate::spec::{MAX_ATTACHMENT_BYTES, SpecId, edit};
use crate::store::attachments;
use crate::store::queue::{Entry, State};
use crate::store::record::{Acceptance, Event, FormerName, Manifest, Publication, Signal, Trace};

const MAX_RECORD_BYTES: u64 = 64 * fs::MIB;

#[derive(Debug, Serialize, JsonSchema)]
pub struct Renamed {
    pub id: SpecId,
    pub former_id: SpecId,
    pub path: ProjectPath,
    /// The new names of its candidates' branches.
    pub branches: Vec<BranchName>,
    /// The specs that named it, and now have the new id.
    pub edited: Vec<SpecId>,
    /// Whether it is not accepted yet and has receipts. Those are signed for the former id, so its checks run again.
    pub needs_checking: bool,
}

/// A rename that is allowed, and each name that it changes.
pub struct Renaming {
    pub old: SpecId,
    pub new: SpecId,
    /// The trace under the old id, which is the last thing to go.
    pub old_trace: Trace,
    entry: Entry,
    old_file_name: String,
    path: ProjectPath,
    /// Each record's old path and its new one.
    records: Vec<(ProjectPath, ProjectPath)>,
    pub branches: Vec<RenamedBranch>,
}

pub struct RenamedBranch {
    pub old: BranchName,
    pub new: BranchName,
    pub tip: CommitId,
}

impl LockedQueue<'_> {
    /// Plans a rename, or the rest of one that was killed. It writes nothing but a refusal.
    pub fn plan_rename(&self, name: &str, typed: &str) -> Result<Renaming> {
        let project = &self.factory.project;
        let new = SpecId::parse(typed)
            .map_err(|reason| Error::usage(Code::BadId, reason).hint("use letters, digits, `-` and `_`"))?;
        let begun = self.begun_rename(name, &new)?;
        let (entry, old, old_file_name) = match begun {
            Some(begun) => begun,
            None => {
                let entry = self.queue.resolve(name, &self.factory.cwd)?;
                let (old, file_name) = (entry.require_valid()?.spec.id.clone(), entry.file_name().to_owned());
                (entry, old, file_name)
            }
        };
        let path = beside(&entry.path, &file_name_for(&old_file_name, &old, &new));

        let refusal = |cause| self.refusal(&entry.spec.id, &Signal::Rename, cause);
        let command = format!("{} {}", old.command("rename"), text::shell_word(typed));
        require_human(self.factory.caller.actor, &command).map_err(refusal)?;
        if entry.spec.id == old {
            self.require_free(&entry, &new)?;
        }
        require_no_pull_request(project, &old).map_err(refusal)?;
        if path != entry.path {
            require_vacant(project, &path)?;
        }

        let old_trace = Trace::read(project, &old)?;
        let records = renamed_records(project, &old_trace, &old, &new);
        let branches = renamed_branches(project, &old_trace, &old, &new)?;
        Ok(Renaming { old, new, old_trace, entry, old_file_name, path, records, branches })
    }

    /// The spec that has the new id already, with the id and the file name that it had when it was called `name`.
    fn begun_rename(&self, name: &str, new: &SpecId) -> Result<Option<(Entry, SpecId, String)>> {
        let Some(entry) = self.named(new.as_str()).filter(|entry| entry.spec.id == *new) else { return Ok(None) };
        let trace = Trace::read(&self.factory.project, new)?;
        let Some(former) = trace.events.iter().rev().find_map(|event| event.renamed_from.clone()) else {
            return Ok(None);
        };
        let Ok(old) = SpecId::parse(&former.id) else { return Ok(None) };
        let is_another_s = |name: &str| self.named(name).is_some_and(|other| other.path != entry.path);
        let was_its_name =
            old.folded().starts_with(&name.to_lowercase()) || former.file_name.starts_with(text::file_name(name));
        let is_begun = was_its_name && !is_another_s(name) && !is_another_s(old.as_str());
        Ok(is_begun.then_some((entry, old, former.file_name)))
    }

    fn named(&self, name: &str) -> Option<Entry> {
        self.queue.find(name).or_else(|| self.queue.dropped_named(name).cloned())
    }

    fn require_free(&self, entry: &Entry, new: &SpecId) -> Result<()> {
        let project = &self.factory.project;
        let old = &entry.spec.id;
        let taken = |why: String, hint: &str| Err(Error::usage(Code::DuplicateId, why).hint(hint));
        if old.folded() == new.folded() {
            let hint = "letter case does not count; to change only that, go by way of another id";
            return taken(format!("its id is `{old}` already"), hint);
        }
        if let Some(other) = self.named(new.as_str()).filter(|other| other.path != entry.path) {
            return taken(format!("the id `{new}` is taken by {}", other.path), "choose another");
        }
        // What a killed try at this very rename left is written again.
        let left = Trace::at(project, Trace::path(new))?;
        if left.former_ids().next().as_ref() == Some(old) {
            return Ok(());
        }
        if !left.events.is_empty() || project.path(&Acceptance::path(new)).exists() {
            return taken(format!("a spec that is gone had the id `{new}`, and its records remain"), "choose another");
        }
        Ok(())
    }

    /// Gives the spec and its records the new id. Their old copies stay until [`Renaming::remove_old_names`].
    pub fn rename(&self, renaming: &Renaming) -> Result<Renamed> {
        let project = &self.factory.project;
        let Renaming { old, new, entry, path, .. } = renaming;
        self.remove_stale_copies()?;
        if entry.spec.id == *new {
            renaming.take_in_later_events(project)?;
        } else {
            renaming.copy_to_new_names(project)?;
            let mut text = entry.text(project)?;
            edit::set_text(&mut text, "id", new.as_str());
            fs::write(&project.path(&entry.path), text.encode())?;
        }
        let old_stem = renaming.old_file_name.rsplit_once('.').map_or("", |(stem, _)| stem);
        let is_its_stem =
            |name: &str| name == old_stem && self.named(name).is_none_or(|named| named.path == entry.path);
        let edited = self.rename_references(&|name| name.to_lowercase() == old.folded() || is_its_stem(name), new)?;
        fs::rename(&project.path(&entry.path), &project.path(path))?;

        let has_receipts = !Trace::read(project, new)?.last_receipts(project).is_empty();
        Ok(Renamed {
            id: new.clone(),
            former_id: old.clone(),
            path: path.clone(),
            branches: renaming.branches.iter().map(|branch| branch.new.clone()).collect(),
            edited,
            needs_checking: has_receipts && entry.state != State::Archive,
        })
    }
}

impl Renaming {
    /// The new path of one of the spec's records.
    pub fn new_path_of(&self, record: &ProjectPath) -> Option<&ProjectPath> {
        self.records.iter().find(|(old, _)| old == record).map(|(_, new)| new)
    }

    fn copy_to_new_names(&self, project: &Project) -> Result<()> {
        self.copy_attachments(project)?;
        for (old, new) in &self.records {
            self.copy_record(project, old, new, |text| text)?;
        }
        if let Some(acceptance) = Acceptance::read(project, &self.old)? {
            let with_new_path = |text: String| text.replace(&quoted(&acceptance.archived_path), &quoted(&self.path));
            self.copy_record(project, &Acceptance::path(&self.old), &Acceptance::path(&self.new), with_new_path)?;
        }
        for RenamedBranch { new, tip, .. } in &self.branches {
            let repository = project.repository()?;
            repository.move_branch(new, repository.branch_tip(new).as_ref(), tip)?;
        }

        let mut trace = self.old_trace.clone();
        trace.push(Event {
            message: Some(format!("from {} to {}", self.old, self.new)),
            renamed_from: Some(FormerName { id: self.old.to_string(), file_name: self.old_file_name.clone() }),
            ..Event::new(EventKind::Executed, Actor::Human, Signal::Rename)
        })?;
        let mut lines = Text::decode(trace.encode())?;
        lines.content = self.with_new_names(lines.content);
        fs::write(&project.path(&Trace::path(&self.new)), lines.encode())
    }

    /// Adds what the old trace has gained since it was copied, as from a merge of a branch that had the old id.
    fn take_in_later_events(&self, project: &Project) -> Result<()> {
        let mut trace = Trace::read(project, &self.new)?;
        let later: Vec<Event> = self.old_trace.events.iter().filter(|event| !trace.has(event)).cloned().collect();
        if later.is_empty() {
            return Ok(());
        }
        for event in later {
            trace.take_back(event)?;
        }
        trace.save(project)
    }

    /// Copies all that the folder holds, since a file that the spec does not list is the user's too.
    fn copy_attachments(&self, project: &Project) -> Result<()> {
        let (from, to) = (attachments::folder_of(&self.old), attachments::folder_of(&self.new));
        for name in fs::names_in(&project.path(&from)) {
            let [from, to] = [&from, &to].map(|folder| ProjectPath::new(format!("{folder}/{name}")));
            if attachments::is_linked(&project.root, &from) || attachments::is_linked(&project.root, &to) {
                return Err(Error::usage(Code::BadAttachment, format!("{from} or {to} is a link, or is below one"))
                    .hint("put the file itself there"));
            }
            let read = fs::read(&project.path(&from), MAX_ATTACHMENT_BYTES);
            let bytes = read.map_err(|finding| finding.at(&from).hint("move it out of that folder first"))?;
            if !fs::same_content(&project.path(&from), &project.path(&to)) {
                require_vacant(project, &to)?;
                fs::write(&project.path(&to), bytes.unwrap_or_default())?;
            }
        }
        Ok(())
    }

    /// Copies a record as text, so that all which is signed or unknown keeps its bytes.
    fn copy_record(
        &self,
        project: &Project,
        old: &ProjectPath,
        new: &ProjectPath,
        edit: impl Fn(String) -> String,
    ) -> Result<()> {
        let Some(mut text) = project.read_text(old, MAX_RECORD_BYTES)? else { return Ok(()) };
        text.content = edit(self.with_new_names(text.content));
        // A run's signature is over its manifest's id.
        if !old.starts_with(RUNS)
            && let Ok(id_key) = Regex::new(&format!(r#""id":\s*{}"#, regex::escape(&quoted(self.old.as_str()))))
        {
            let new_key = format!(r#""id": {}"#, quoted(self.new.as_str()));
            text.content = id_key.replace(&text.content, NoExpand(&new_key)).into_owned();
        }
        fs::write(&project.path(new), text.encode())
    }

    /// JSON in which each string that is the name of a record or a branch is its new name.
    fn with_new_names(&self, mut json: String) -> String {
        let records = self.records.iter().map(|(old, new)| (old.as_str(), new.as_str()));
        let branches = self.branches.iter().map(|branch| (branch.old.as_str(), branch.new.as_str()));
        for (old, new) in records.chain(branches) {
            json = json.replace(&quoted(old), &quoted(new));
        }
        json
    }

    /// Removes the files that have been copied. The trace goes last, since it is how the rest is found.
    pub fn remove_old_names(&self, project: &Project) -> Result<()> {
        let (old_folder, new_folder) = (attachments::folder_of(&self.old), attachments::folder_of(&self.new));
        for name in fs::names_in(&project.path(&old_folder)) {
            let file = project.path(&old_folder).join(&name);
            if fs::same_content(&file, &project.path(&new_folder).join(&name)) {
                fs::remove(&file)?;
            }
        }
        fs::remove_empty_folders(&project.path(&old_folder), &project.path(FACTORY));
        let acceptance = (Acceptance::path(&self.old), Acceptance::path(&self.new));
        for (old, new) in self.records.iter().chain([&acceptance]) {
            if project.path(new).exists() {
                fs::remove(&project.path(old))?;
            }
        }
        fs::remove(&project.path(&self.old_trace.path))
    }
}

fn quoted(text: &str) -> String {
    Value::from(text).to_string()
}

/// The new id, after whatever went before the old one, such as the number in `010-add-login.md`.
fn file_name_for(file_name: &str, old: &SpecId, new: &SpecId) -> String {
    let (stem, extension) = file_name.rsplit_once('.').unwrap_or((file_name, "md"));
    let start = stem.strip_suffix(old.as_str()).filter(|start| start.ends_with(['-', '_']) && stem != new.as_str());
    format!("{}{new}.{extension}", start.unwrap_or_default())
}

/// Its branch on the remote holds the spec under the old id, and would bring that back.
fn require_no_pull_request(project: &Project, id: &SpecId) -> Result<()> {
    let Some(publication) = Publication::of(project, id.as_str()) else { return Ok(()) };
    let open = publication.pull_request.as_ref().filter(|pull| pull.state == PullState::Open);
    match open {
        Some(pull) if !publication.has_arrived(project) => {
            Err(Error::refused(Code::Published, format!("it waits in {}", pull.url))
                .hint("merge that and pull, or close it; then run `loop-factory runs reconcile`"))
        }
        _ => Ok(()),
    }
}

/// A manifest's name ends with the id, and any other record's begins with it.
fn renamed_records(project: &Project, trace: &Trace, old: &SpecId, new: &SpecId) -> Vec<(ProjectPath, ProjectPath)> {
    let renamed = |path: ProjectPath| {
        let name = text::file_name(&path);
        let name = if path.starts_with(RUNS) {
            format!("{}.{new}.json", name.strip_suffix(&format!(".{old}.json"))?)
        } else {
            format!("{new}{}", name.strip_prefix(old.as_str())?)
        };
        let new_path = beside(&path, &name);
        Some((path, new_path))
    };
    trace.record_files(project, old).into_iter().filter_map(renamed).collect()
}

/// The branches of the spec's runs. One keeps its name if it is checked out, or if other work has the new name.
fn renamed_branches(project: &Project, trace: &Trace, old: &SpecId, new: &SpecId) -> Result<Vec<RenamedBranch>> {
    let Ok(repository) = project.repository() else { return Ok(Vec::new()) };
    let manifests = trace.events.iter().filter_map(|event| Manifest::read(project, event.manifest.as_deref()?));
    let names: BTreeSet<BranchName> = manifests.filter_map(|manifest| Some(manifest.run?.candidate.branch)).collect();

    let mut branches = Vec::new();
    for name in names {
        let Some((start, end)) = name.as_str().rsplit_once(&old.slug()) else { continue };
        let new = BranchName::new(format!("{start}{}{end}", new.slug()));
        let Some(tip) = repository.branch_tip(&name) else { continue };
        if repository.branch_tip(&new).is_none_or(|other| other == tip) && !repository.is_checked_out(&name)? {
            branches.push(RenamedBranch { old: name, new, tip });
        }
    }
    Ok(branches)
}
