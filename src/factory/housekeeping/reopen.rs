//! Reopen: undoes a spec's acceptance, or its drop, and keeps the spec with all that is on record.
//!
//! The code goes first, then the trace is written, then the spec moves, and last its acceptance stops counting. Each
//! step takes things as it finds them, so the same command finishes one that was killed.

use schemars::JsonSchema;
use serde::Serialize;

use super::persons_act::{Dependant, keep_beside, move_spec, require_human, require_vacant};
use super::reverted::Reverted;
use super::undo_code::{self, CodeFate, UndoneCode};
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::ids::BranchName;
use crate::base::paths::{ProjectPath, RepoPath};
use crate::base::text;
use crate::config::project::{Project, REVIEWS, SPECS};
use crate::engine::{Actor, EventKind};
use crate::factory::LockedQueue;
use crate::host::fs;
use crate::host::git::Change;
use crate::spec::SpecId;
use crate::store::queue::{Entry, State};
use crate::store::record::{Acceptance, Event, Publication, RejectedChange, Signal, Trace};

const MAX_RECORD_BYTES: u64 = 64 * fs::MIB;
/// What the lifecycle calls the state of a dropped spec.
const DROPPED: &str = "dropped";

pub struct ReopenOrder<'a> {
    pub name: &'a str,
    pub reason: &'a str,
    pub keeps_code: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Undid {
    Acceptance,
    Drop,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Reopened {
    pub id: SpecId,
    pub title: String,
    pub undid: Undid,
    pub state: State,
    pub path: ProjectPath,
    pub code: CodeFate,
    /// The files that were changed to take the code out.
    pub files: Vec<RepoPath>,
    /// The branch that keeps accepted work which no commit had.
    pub kept_on: Option<BranchName>,
    /// Where the acceptance that was undone is kept.
    pub record_path: Option<ProjectPath>,
    /// Whether the index holds it all, for a person to commit.
    pub staged: bool,
    /// The specs that depend on it. The open ones wait for it, and the accepted ones stay accepted.
    pub dependants: Vec<Dependant>,
}

impl LockedQueue<'_> {
    pub fn reopen(&self, order: &ReopenOrder<'_>) -> Result<Reopened> {
        let project = &self.factory.project;
        let entry = match self.queue.resolve(order.name, &self.factory.cwd) {
            Ok(entry) if entry.spec.id.as_str() == order.name => entry,
            // The id of a spec that is gone may be the start of another's.
            found => match self.gone_with_a_revert(order.name)? {
                Some((id, reverted)) => return self.bring_back(&id, &reverted, order),
                None => found?,
            },
        };
        let id = &entry.require_valid()?.spec.id;
        self.require_leave(id, order)?;
        let trace = Trace::read(project, id)?;

        if entry.is_dropped() {
            return self.undo_drop(&entry, trace, order.reason);
        }
        if entry.state == State::Archive {
            return self.undo_acceptance(&entry, trace, order);
        }
        if let Some(publication) = self.queue.publication(id) {
            return Err(self.refusal(id, &Signal::Reopen, publication.obstacle()));
        }
        if let Some(reverted) = Reverted::find(project, id)? {
            return self.undo_reverted(&entry, trace, &reverted, order);
        }
        // It may have been reopened by a command that was killed.
        match trace.last_move() {
            Some(last) if last.undoes_an_acceptance() => {
                self.finish(&entry, &trace, UndoneCode::untouched(CodeFate::Left))
            }
            Some(last) if last.is_executed(&Signal::Reopen) && last.reason.as_deref() == Some(order.reason) => {
                Ok(self.report(&entry, Undid::Drop))
            }
            _ => {
                let why = format!("it is in {}, neither accepted nor dropped", entry.state);
                let cause = Error::refused(Code::WrongState, why).hint(format!("see `{}`", id.command("show")));
                Err(self.refusal(id, &Signal::Reopen, cause))
            }
        }
    }

    fn require_leave(&self, id: &SpecId, order: &ReopenOrder<'_>) -> Result<()> {
        let refusal = |cause| self.refusal(id, &Signal::Reopen, cause);
        require_human(self.factory.caller.actor, &id.command("reopen --reason TEXT")).map_err(refusal)?;
        if order.reason.trim().is_empty() {
            return Err(refusal(Error::refused(Code::ReasonGiven, "it needs a reason").hint("add `--reason TEXT`")));
        }
        Ok(())
    }

    /// Returns a dropped spec to the state that it was in, so that its work counts again.
    fn undo_drop(&self, entry: &Entry, mut trace: Trace, reason: &str) -> Result<Reopened> {
        let project = &self.factory.project;
        let earlier = trace.last_drop().and_then(|drop| State::named(drop.from.as_deref()?));
        let state = earlier.filter(|state| state.is_under_way()).unwrap_or(State::Inbox);
        let path = state.path_of(entry.file_name());
        require_vacant(project, &path)?;
        if !is_just_reopened(&trace) {
            trace.push(reopening(DROPPED, state, reason))?;
            trace.save(project)?;
        }
        move_spec(project, &entry.path, &path)?;
        Ok(self.report(&Entry { path, state, spec: entry.spec.clone() }, Undid::Drop))
    }

    fn undo_acceptance(&self, entry: &Entry, mut trace: Trace, order: &ReopenOrder<'_>) -> Result<Reopened> {
        let project = &self.factory.project;
        let id = &entry.spec.id;
        let refusal = |cause| self.refusal(id, &Signal::Reopen, cause);
        require_no_unfinished_operation(project).map_err(refusal)?;
        let path = State::Inbox.path_of(entry.file_name());
        if self.queue.stale_copies().iter().all(|stale| stale.copy.path != path) {
            require_vacant(project, &path).map_err(refusal)?;
        }

        let acceptance = Acceptance::read(project, id)?;
        let code = match &acceptance {
            Some(acceptance) if !order.keeps_code => {
                undo_code::undo(project, id, acceptance, &trace).map_err(refusal)?
            }
            _ => UndoneCode::untouched(CodeFate::Left),
        };
        self.remove_stale_copies()?;
        if let Some(acceptance) = &acceptance {
            let record = fs::read(&project.path(&Acceptance::path(id)), MAX_RECORD_BYTES)?.unwrap_or_default();
            fs::write(&project.path(&kept_record_path(id, acceptance)), record)?;
        }
        if !is_just_reopened(&trace) {
            let mut event = reopening(State::Archive.name(), State::Inbox, order.reason);
            // As after a rejection, only a person may accept the very same change again.
            event.rejected = code.change_id.clone().map(|id| RejectedChange { id, paths: Vec::new() });
            trace.push(event)?;
            trace.save(project)?;
        }
        self.finish(entry, &trace, code)
    }

    fn gone_with_a_revert(&self, name: &str) -> Result<Option<(SpecId, Reverted<'_>)>> {
        let Ok(id) = SpecId::parse(name) else { return Ok(None) };
        if self.queue.knows(name) {
            return Ok(None);
        }
        Ok(Reverted::find(&self.factory.project, &id)?.map(|reverted| (id, reverted)))
    }

    /// Reopens a spec whose file was first committed with its acceptance, and so went with the revert.
    fn bring_back(&self, id: &SpecId, reverted: &Reverted<'_>, order: &ReopenOrder<'_>) -> Result<Reopened> {
        let project = &self.factory.project;
        self.require_leave(id, order)?;
        let path = reverted.place_in_inbox();
        require_vacant(project, &path)?;
        let trace = Trace::read(project, id)?;
        reverted.restore_companions()?;
        reverted.restore_spec()?;
        let entry = Entry::read(project, path.clone(), State::Inbox).ok_or_else(|| {
            Error::failed(Code::Io, format!("{path} has just been moved")).hint("run the command again")
        })?;
        self.undo_reverted(&entry, trace, reverted, order)
    }

    fn undo_reverted(
        &self,
        entry: &Entry,
        mut trace: Trace,
        reverted: &Reverted<'_>,
        order: &ReopenOrder<'_>,
    ) -> Result<Reopened> {
        let project = &self.factory.project;
        require_no_unfinished_operation(project)?;
        reverted.restore_companions()?;
        fs::write(&project.path(&kept_record_path(&entry.spec.id, &reverted.acceptance)), &reverted.record)?;
        reverted.restore_events(&mut trace)?;
        trace.push(reopening(State::Archive.name(), State::Inbox, order.reason))?;
        trace.save(project)?;
        self.finish(entry, &trace, UndoneCode::untouched(CodeFate::Absent))
    }

    /// Moves a spec whose reopening is on record to the inbox, ends its acceptance, and stages all that.
    fn finish(&self, entry: &Entry, trace: &Trace, code: UndoneCode) -> Result<Reopened> {
        let project = &self.factory.project;
        let id = &entry.spec.id;
        // Without the acceptance, it would seem to wait for its merge again.
        if let Some(publication) = Publication::of(project, id.as_str()) {
            fs::remove(&publication.folder(project))?;
        }
        let path = State::Inbox.path_of(entry.file_name());
        if path != entry.path {
            require_vacant(project, &path)?;
        }
        move_spec(project, &entry.path, &path)?;
        fs::remove(&project.path(&Acceptance::path(id)))?;

        let reopened = Entry::read(project, path.clone(), State::Inbox);
        let reopened = reopened.unwrap_or_else(|| Entry { path, state: State::Inbox, spec: entry.spec.clone() });
        let staged = stage(project, &reopened, trace)?;
        let start = format!("{REVIEWS}/{id}.reopened.");
        let record_path = trace.record_files(project, id).into_iter().rfind(|path| path.starts_with(&start));
        let UndoneCode { fate: code, files, kept_on, .. } = code;
        Ok(Reopened { code, files, kept_on, record_path, staged, ..self.report(&reopened, Undid::Acceptance) })
    }

    fn report(&self, entry: &Entry, undid: Undid) -> Reopened {
        Reopened {
            id: entry.spec.id.clone(),
            title: entry.spec.title.clone(),
            undid,
            state: entry.state,
            path: entry.path.clone(),
            code: CodeFate::Left,
            files: Vec::new(),
            kept_on: None,
            record_path: None,
            staged: false,
            dependants: self.dependants_of(entry),
        }
    }
}

fn reopening(from: &str, to: State, reason: &str) -> Event {
    Event {
        from: Some(from.to_owned()),
        to: Some(to.to_string()),
        reason: Some(reason.to_owned()),
        ..Event::new(EventKind::Executed, Actor::Human, Signal::Reopen)
    }
}

fn is_just_reopened(trace: &Trace) -> bool {
    trace.last_move().is_some_and(|last| last.is_executed(&Signal::Reopen))
}

/// It is named for the time of the acceptance, so that a second try writes the same file.
fn kept_record_path(id: &SpecId, acceptance: &Acceptance) -> ProjectPath {
    let time = acceptance.archived_at.replace(|letter: char| !letter.is_ascii_alphanumeric() && letter != '-', "");
    ProjectPath::new(format!("{REVIEWS}/{id}.reopened.{time:.40}.json"))
}

fn require_no_unfinished_operation(project: &Project) -> Result<()> {
    match project.repository().ok().and_then(|repository| repository.unfinished_operation()) {
        Some(operation) => {
            Err(Error::refused(Code::LocalEdits, format!("a {operation} is under way in your checkout"))
                .hint(format!("finish or abort the {operation}")))
        }
        None => Ok(()),
    }
}

/// Stages a reopened spec with its records, and the removal of its other files. Says whether there is an index.
fn stage(project: &Project, entry: &Entry, trace: &Trace) -> Result<bool> {
    let Ok(repository) = project.repository() else { return Ok(false) };
    let Some(head) = repository.head() else { return Ok(false) };
    let prefix = repository.prefix_of(&project.root);

    let mut files = entry.companions(project, trace);
    files.extend([entry.path.clone(), trace.path.clone()]);
    let mut gone = vec![prefix.join(&Acceptance::path(&entry.spec.id))];
    let specs = prefix.join(SPECS);
    for tracked in repository.git(["--literal-pathspecs", "ls-files", "-z", "--", specs.as_str()]).paths()? {
        let Some(path) = prefix.strip(&tracked) else { continue };
        if text::file_name(&path) == entry.file_name() && !project.path(&path).exists() {
            files.push(keep_beside(&path));
            gone.push(tracked);
        }
    }
    files.retain(|path| project.path(path).is_file());

    let mut files: Vec<RepoPath> = files.iter().map(|path| prefix.join(path)).collect();
    let ignored = repository.ignored_among(&files)?;
    files.retain(|path| !ignored.contains(path));
    let mut changes = repository.store_files(&files)?;
    changes.extend(gone.into_iter().map(|path| Change::file(path, None)));
    repository.set_in_index(&changes, head.as_str().len())?;
    repository.forget_message_on(entry.spec.id.as_str())?;
    Ok(true)
}
