//! Landing: one commit of a candidate's code, its archived spec and its records, on the user's branch.

use super::{Archived, LockedSpec, Moved, Request};
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::ids::{CommitId, TreeId};
use crate::base::paths::{ProjectPath, RepoPath};
use crate::config::project;
use crate::engine::{Actor, ApprovedTransition};
use crate::factory::lifecycle::{Act, Checks};
use crate::factory::prompt;
use crate::host::fs;
use crate::host::git::{Author, Change, Repository};
use crate::proof::{Receipt, SigningKey, Subject, Verdict, rules};
use crate::spec::Check;
use crate::store::queue::State;
use crate::store::record;
use crate::store::record::{Acceptance, AcceptedRun, CandidateWork, Trace};

/// A candidate, merged with HEAD and checked.
pub struct Landing {
    pub head: CommitId,
    /// HEAD's tree with the candidate's change.
    pub merged: TreeId,
    /// The same, less specs and records.
    pub tree: TreeId,
    pub checks: Vec<Check>,
    pub receipts: Vec<Receipt>,
    pub work: CandidateWork,
}

impl LockedSpec<'_> {
    /// Asks the lifecycle, and makes the record. The trace gets its events in memory only.
    fn admit(
        &mut self,
        repository: &Repository,
        landing: &Landing,
        request: &Request,
    ) -> Result<(Acceptance, ApprovedTransition<'static>)> {
        let Landing { head, merged, work, .. } = landing;
        let run = &work.run;
        let (factory, spec) = (self.factory(), self.entry.spec.clone());
        if landing.receipts != run.manifest.receipts {
            factory.record_receipts(self, &landing.receipts)?;
        }
        let verdict = Verdict::of(
            &landing.receipts,
            &landing.checks,
            &Subject::of(&spec, &landing.tree),
            &SigningKey::load_or_create()?,
        );
        let with_rebase = |error: Error| match error.code {
            Code::ChecksGreen => error
                .hint(format!("that is with the current branch merged in; run `{}`", spec.id.command("run --rebase"))),
            _ => error,
        };
        let approved = self.decide(Act::Archive, request, Checks::Ran(verdict)).map_err(with_rebase)?;
        let earlier = [run.manifest.receipts.as_slice(), &run.record.receipts_without].concat();
        if let Some(flag) =
            rules::from_receipts(&landing.receipts, &earlier).first().filter(|_| self.actor(request) != Actor::Human)
        {
            let hint = format!("ask a person to run `{}`", spec.id.command("archive --accepted"));
            return self.refuse(
                Act::Archive,
                Error::refused(Code::MayAccept, format!("on the merge, {}", flag.message)).hint(hint),
            );
        }
        let candidate = &run.record.candidate;
        let accepted_run = AcceptedRun {
            run_id: run.manifest.run_id.clone(),
            commit: work.tip.clone(),
            onto: head.to_owned(),
            proof: candidate.proof.filter(|_| run.is_current_and_green()),
            flags: candidate.flags.clone(),
            edited_by: candidate.edited_by.clone(),
        };
        let changes = repository.changes(head, merged, &[])?;
        let acceptance = Acceptance {
            run: Some(accepted_run),
            ..self.acceptance(&approved, request, landing.tree.clone(), changes, landing.receipts.clone())?
        };
        self.push_transition(&approved, request, |_| {})?;
        Ok((acceptance, approved))
    }

    fn commit(
        &self,
        repository: &Repository,
        landing: &Landing,
        acceptance: &Acceptance,
        records: &[Change],
    ) -> Result<CommitId> {
        let message = prompt::commit_message(&self.factory().project, &self.entry, acceptance)?;
        repository.commit(&repository.tree_with(&landing.merged, records)?, &[&landing.head], &message, Author::User)
    }

    /// The commit that a landing would make, its acceptance, and the checkout's files that it holds. Nothing moves.
    pub fn commit_for_publishing(
        mut self,
        repository: &Repository,
        landing: &Landing,
        request: &Request,
    ) -> Result<(CommitId, Acceptance, Vec<ProjectPath>)> {
        let (acceptance, _) = self.admit(repository, landing, request)?;
        let files = self.trace.record_files(&self.factory().project, &self.entry.spec.id);
        let commit =
            self.commit(repository, landing, &acceptance, &self.record_changes(repository, &acceptance, &files)?)?;
        Ok((commit, acceptance, [vec![self.entry.path, self.trace.path], files].concat()))
    }

    /// `None` if HEAD has moved, with nothing changed. Without `commits`, all is left staged.
    ///
    /// The files move first, then HEAD, then the spec. Killed before HEAD moves, the same command finds
    /// the files already right; killed after, it finds the commit, and [`Self::finish_landing`] does the rest.
    pub fn land(
        &mut self,
        repository: &Repository,
        landing: &Landing,
        request: &Request,
        commits: bool,
    ) -> Result<Option<Archived>> {
        let (Landing { head, merged, .. }, project, spec) = (landing, &self.factory().project, self.entry.spec.clone());
        if repository.head().as_ref() != Some(head) {
            return Ok(None);
        }
        let (acceptance, approved) = self.admit(repository, landing, request)?;
        let mut files = self.trace.record_files(project, &spec.id);
        for keep in State::ALL.map(|state| state.path_of(".gitkeep")) {
            fs::create(&project.path(&keep), "")?;
            files.push(keep);
        }
        let records = self.record_changes(repository, &acceptance, &files)?;
        let commit = commits.then(|| self.commit(repository, landing, &acceptance, &records)).transpose()?;

        if let Err(error) = repository.switch_files(head, merged, &acceptance.changes) {
            self.trace = Trace::read(project, &spec.id)?;
            return self.refuse(Act::Archive, error);
        }
        if let Some(Err(error)) = commit
            .as_ref()
            .map(|commit| repository.move_head(head, commit, &format!("loop-factory: accept {}", spec.id)))
        {
            repository.switch_files(merged, head, &[])?;
            return Err(error);
        }
        self.trace.save(project)?;
        let waived = approved.waived.map(|failure| failure.guard.to_string());
        self.complete(repository, &acceptance, &records, commit, waived).map(Some)
    }

    /// Completes a landing that was killed after its commit.
    pub fn finish_landing(&mut self, repository: &Repository, tip: &CommitId) -> Result<Option<Archived>> {
        let project = &self.factory().project;
        let (prefix, Some(head)) = (repository.prefix_of(&project.root), repository.head()) else { return Ok(None) };
        let at_head = |path: &str| repository.text_at(&head, &prefix.join(path));
        let Some(record) = at_head(&Acceptance::path(&self.entry.spec.id))? else { return Ok(None) };
        let Ok(acceptance) = serde_json::from_str::<Acceptance>(&record) else {
            return Ok(None);
        };
        let is_this_one =
            |run: &&AcceptedRun| run.commit == *tip && repository.first_parent(&head).as_ref() == Some(&run.onto);
        let Some(run) = acceptance.run.as_ref().filter(is_this_one) else { return Ok(None) };
        let mut records = repository.changes(&run.onto, &head, &[])?;
        records.retain(|change| change.path.is_below(&prefix.join(project::FACTORY)));
        // A trace that git ignores is in no commit.
        if let Some(trace) = at_head(&self.trace.path)? {
            fs::write(&project.path(&self.trace.path), trace)?;
        }
        self.complete(repository, &acceptance, &records, Some(head.clone()), None).map(Some)
    }

    fn complete(
        &mut self,
        repository: &Repository,
        acceptance: &Acceptance,
        records: &[Change],
        commit: Option<CommitId>,
        waived: Option<String>,
    ) -> Result<Archived> {
        let (id, from) = (self.entry.spec.id.clone(), self.entry.state);
        let path = acceptance.path_in_archive().unwrap_or_else(|| State::Archive.path_of(self.entry.file_name()));
        acceptance.write(&self.factory().project, &id)?;
        repository.set_in_index(records, acceptance.tree.as_ref().map_or(0, |tree| tree.as_str().len()))?;
        self.move_to(State::Archive, &path)?;
        let (record_path, moved) = (Acceptance::path(&id), Moved { id, from, state: State::Archive, path, waived });
        Ok(Archived { moved, record_path, changed_during_checks: Vec::new(), staged: commit.is_none(), commit })
    }

    /// The spec's move and its records as changes to a tree, less any that git ignores.
    fn record_changes(
        &self,
        repository: &Repository,
        acceptance: &Acceptance,
        files: &[ProjectPath],
    ) -> Result<Vec<Change>> {
        let (project, id) = (&self.factory().project, &self.entry.spec.id);
        let prefix = repository.prefix_of(&project.root);
        let files: Vec<RepoPath> = files.iter().map(|path| prefix.join(path)).collect();
        let mut changes = repository.store_files(&files)?;
        for (path, content) in [
            (&acceptance.archived_path, self.entry.text(project)?.encode()),
            (&self.trace.path, self.trace.encode()),
            (&Acceptance::path(id), record::to_json(acceptance)?.into_bytes()),
        ] {
            changes.push(repository.store(prefix.join(path), content)?);
        }
        let ignored =
            repository.ignored_among(&changes.iter().map(|change| change.path.clone()).collect::<Vec<_>>())?;
        changes.retain(|change| !ignored.contains(&change.path));
        let places = State::OPEN.map(|state| state.path_of(self.entry.file_name()));
        let vacated = places.iter().filter(|path| !project.path(path).exists()).chain([&self.entry.path]);
        changes.extend(vacated.map(|path| Change::file(prefix.join(path), None)));
        Ok(changes)
    }
}
