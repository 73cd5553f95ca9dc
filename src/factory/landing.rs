//! Landing: one commit of a candidate's code, its archived spec and its records, on the user's branch.

use super::tool_files::ToolFile;
use super::transition::waived_guard;
use super::{Archived, Factory, LockedSpec, Moved, Request};
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::ids::{BranchName, CommitId, TreeId};
use crate::base::paths::{ProjectPath, RepoPath};
use crate::config::project;
use crate::engine::{Actor, ApprovedTransition};
use crate::factory::lifecycle::{Act, Checks};
use crate::factory::prompt;
use crate::host::fs;
use crate::host::git::{Author, Change, Repository};
use crate::proof::judge::Measures;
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

/// A landing that the lifecycle has approved.
struct Admitted {
    acceptance: Acceptance,
    waived: Option<String>,
}

impl Landing {
    fn commit(&self, repository: &Repository, records: &[Change], message: &str) -> Result<CommitId> {
        repository.commit(&repository.tree_with(&self.merged, records)?, &[&self.head], message, Author::User)
    }

    pub fn accepted_run(&self) -> AcceptedRun {
        let run = &self.work.run;
        let candidate = self.work.candidate();
        AcceptedRun {
            run_id: run.manifest.run_id.clone(),
            commit: self.work.tip.clone(),
            onto: self.head.clone(),
            proof: if run.is_current_and_green() { candidate.proof } else { None },
            flags: candidate.flags.clone(),
            witnesses: if run.is_current_and_green() { candidate.witnesses.clone() } else { Vec::new() },
            edited_by: candidate.edited_by.clone(),
            measures: if run.is_current_and_green() { candidate.measures.clone() } else { Measures::default() },
            last_words: candidate.last_words.clone(),
        }
    }
}

impl LockedSpec<'_> {
    /// Asks the lifecycle, and makes the record. The trace gets its events in memory only.
    fn admit(&mut self, repository: &Repository, landing: &Landing, request: &Request) -> Result<Admitted> {
        if landing.receipts != landing.work.run.manifest.receipts {
            self.factory().record_receipts(self, &landing.receipts)?;
        }
        let approved = self.decide_on_merge(landing, request)?;
        // An older version may have written its prompts.
        self.factory().project.have_git_ignore_prompts()?;
        let changes = repository.changes(&landing.head, &landing.merged, &[])?;
        let mut acceptance =
            self.acceptance(&approved, request, landing.tree.clone(), &changes, landing.receipts.clone())?;
        acceptance.run = Some(landing.accepted_run());
        self.push_transition(&approved, request, |_| {})?;
        Ok(Admitted { acceptance, waived: waived_guard(&approved) })
    }

    /// Decides by the merge's receipts. If they raise a flag, only a person may accept.
    fn decide_on_merge(&mut self, landing: &Landing, request: &Request) -> Result<ApprovedTransition<'static>> {
        let id = self.entry.spec.id.clone();
        let subject = Subject::of(&self.entry.spec, &landing.tree);
        let verdict = Verdict::of(&landing.receipts, &landing.checks, &subject, &SigningKey::load_or_create()?);
        let approved = match self.decide(Act::Archive, request, Checks::Ran(verdict)) {
            Err(error) if error.code == Code::ChecksGreen => {
                let hint = format!("that is with the current branch merged in; run `{}`", id.command("run --rebase"));
                return Err(error.hint(hint));
            }
            other => other?,
        };
        let run = &landing.work.run;
        let earlier = [run.manifest.receipts.as_slice(), &run.record.receipts_without].concat();
        if self.actor(request) != Actor::Human
            && let Some(flag) = rules::from_receipts(&landing.receipts, &earlier).first()
        {
            let cause = Error::refused(Code::MayAccept, format!("on the merge, {}", flag.message))
                .hint(format!("ask a person to run `{}`", id.command("archive --accepted")));
            return self.refuse(Act::Archive, cause);
        }
        Ok(approved)
    }

    pub(super) fn commit_message(&self, acceptance: &Acceptance, request: &Request) -> Result<String> {
        let Factory { project, settings, .. } = self.factory();
        let text = self.entry.text(project)?;
        prompt::commit_message(project, &settings.commit, &self.entry, &text, acceptance, request.message.as_deref())
    }

    /// The commit that a landing would make, its acceptance, and the checkout's files that it holds. Nothing moves.
    pub fn commit_for_publishing(
        mut self,
        repository: &Repository,
        landing: &Landing,
        request: &Request,
    ) -> Result<(CommitId, Acceptance, Vec<ProjectPath>)> {
        let Admitted { acceptance, .. } = self.admit(repository, landing, request)?;
        let files = self.entry.companions(&self.factory().project, &self.trace);
        let records = self.record_changes(repository, &acceptance, &files)?;
        let commit = landing.commit(repository, &records, &self.commit_message(&acceptance, request)?)?;
        Ok((commit, acceptance, [vec![self.entry.path, self.trace.path], files].concat()))
    }

    /// Lands the candidate. `None` if HEAD has moved, with nothing changed. If the user commits, all is left staged,
    /// and the message is prepared.
    ///
    /// The files move first, then HEAD, then the spec. A failure before HEAD moves is undone, and after a kill the same
    /// command takes the files as it finds them. Later, it finds the commit, and [`Self::finish_landing`] does the rest.
    pub fn land(&mut self, repository: &Repository, landing: &Landing, request: &Request) -> Result<Option<Archived>> {
        let Landing { head, merged, .. } = landing;
        let project = &self.factory().project;
        let id = self.entry.spec.id.clone();
        if repository.head().as_ref() != Some(head) {
            return Ok(None);
        }
        let branch = repository.current_branch()?;
        let Admitted { acceptance, waived } = self.admit(repository, landing, request)?;
        let mut files = self.entry.companions(project, &self.trace);
        for keep in State::ALL.map(|state| state.path_of(".gitkeep")) {
            fs::create(&project.path(&keep), "")?;
            files.push(keep);
        }
        // The first commit of records brings what marks them, or it would be the one that fails the formatter.
        let prefix = repository.prefix_of(&project.root);
        for path in ToolFile::paths_in_factory() {
            if project.path(&path).is_file() && !repository.has_path(head, &prefix.join(&path)) {
                files.push(path);
            }
        }
        let records = self.record_changes(repository, &acceptance, &files)?;
        let message = self.commit_message(&acceptance, request)?;
        let commit = if request.leaves_commit { None } else { Some(landing.commit(repository, &records, &message)?) };

        let move_head = || match &commit {
            Some(commit) => repository.move_head(branch.as_ref(), head, commit, &format!("loop-factory: accept {id}")),
            None => repository.prepare_message(&message),
        };
        if let Err(error) = repository.switch_files(head, merged, &records, move_head) {
            self.trace = Trace::read(project, &id)?;
            return if error.code == Code::LocalEdits { self.refuse(Act::Archive, error) } else { Err(error) };
        }
        let completed = self.trace.save(project).and_then(|()| self.complete(&acceptance, commit, branch, waived));
        completed.map(Some).map_err(|error| {
            let message = format!("{error}; the work has landed, and the spec has yet to move");
            let hint = format!("mend that, then finish with `{}`", id.command("archive --accepted"));
            Error { message, hint, ..error }
        })
    }

    /// Completes a landing that was cut short after its commit.
    pub fn finish_landing(&mut self, repository: &Repository, tip: &CommitId) -> Result<Option<Archived>> {
        let project = &self.factory().project;
        let prefix = repository.prefix_of(&project.root);
        let Some(head) = repository.head() else { return Ok(None) };
        let at_head = |path: &str| repository.text_at(&head, &prefix.join(path));
        let Some(record) = at_head(&Acceptance::path(&self.entry.spec.id))? else { return Ok(None) };
        let Ok(acceptance) = serde_json::from_str::<Acceptance>(&record) else {
            return Ok(None);
        };
        let Some(run) = &acceptance.run else { return Ok(None) };
        if run.commit != *tip || repository.first_parent(&head).as_ref() != Some(&run.onto) {
            return Ok(None);
        }
        let mut records = repository.changes(&run.onto, &head, &[])?;
        records.retain(|change| change.path.is_below(&prefix.join(project::FACTORY)));
        // A trace that git ignores is in no commit.
        if let Some(trace) = at_head(&self.trace.path)? {
            fs::write(&project.path(&self.trace.path), trace)?;
        }
        repository.set_in_index(&records, head.as_str().len())?;
        self.complete(&acceptance, Some(head.clone()), repository.current_branch()?, None).map(Some)
    }

    /// Brings the checkout in line with a landing: writes the record, and moves the spec.
    fn complete(
        &mut self,
        acceptance: &Acceptance,
        commit: Option<CommitId>,
        branch: Option<BranchName>,
        waived: Option<String>,
    ) -> Result<Archived> {
        let id = self.entry.spec.id.clone();
        let from = self.entry.state;
        let path = acceptance.path_in_archive().unwrap_or_else(|| State::Archive.path_of(self.entry.file_name()));
        self.write_acceptance(acceptance)?;
        self.move_to(State::Archive, &path)?;
        let record_path = Acceptance::path(&id);
        let moved = Moved { id, from, state: State::Archive, path, waived };
        let branch = branch.filter(|_| commit.is_some());
        Ok(Archived {
            moved,
            record_path,
            changed_during_checks: Vec::new(),
            staged: commit.is_none(),
            commit,
            branch,
            judgement: acceptance.judged(),
        })
    }

    /// The spec's move and its records as changes to a tree, less any that git ignores.
    fn record_changes(
        &self,
        repository: &Repository,
        acceptance: &Acceptance,
        files: &[ProjectPath],
    ) -> Result<Vec<Change>> {
        let project = &self.factory().project;
        let id = &self.entry.spec.id;
        let prefix = repository.prefix_of(&project.root);
        let mut rewritten = vec![
            (acceptance.archived_path.clone(), self.entry.text(project)?.encode()),
            (self.trace.path.clone(), self.trace.encode()),
            (Acceptance::path(id), record::to_json(acceptance)?.into_bytes()),
        ];
        if let Some((path, manifest)) = self.trace.manifest_giving_way_to(project, acceptance) {
            rewritten.push((path, record::to_json(&manifest)?.into_bytes()));
        }
        let as_they_are = files.iter().filter(|file| rewritten.iter().all(|(path, _)| path != *file));
        let as_they_are: Vec<RepoPath> = as_they_are.map(|path| prefix.join(path)).collect();
        let mut changes = repository.store_files(&as_they_are)?;
        for (path, content) in rewritten {
            changes.push(repository.store(prefix.join(&path), content)?);
        }
        let paths: Vec<RepoPath> = changes.iter().map(|change| change.path.clone()).collect();
        let mut ignored = repository.ignored_among(&paths)?;
        // A spec is not whole without its attachments, whatever git makes of a name such as `crash.log`.
        if !ignored.contains(&prefix.join(&acceptance.archived_path)) {
            ignored.retain(|path| !path.is_below(&prefix.join(project::ATTACHMENTS)));
        }
        changes.retain(|change| !ignored.contains(&change.path));
        let places = State::OPEN.map(|state| state.path_of(self.entry.file_name()));
        let vacated = places.iter().filter(|path| !project.path(path).exists()).chain([&self.entry.path]);
        changes.extend(vacated.map(|path| Change::file(prefix.join(path), None)));
        Ok(changes)
    }
}
