//! Landing: one commit of a candidate's code, its archived spec and its records, on the user's branch.

use super::{Archived, Case, Moved, Request};
use crate::engine::Actor;
use crate::error::{Error, Result};
use crate::evidence::{Receipt, SigningKey, Subject, Verdict};
use crate::host::fs;
use crate::host::git::{Author, Change, Repository};
use crate::lifecycle::{Act, Checks};
use crate::queue::State;
use crate::record::{self, Acceptance, AcceptedRun, LastRun};
use crate::spec::Check;
use crate::{project, prompt, scrutiny};

pub struct Landing<'a> {
    pub repository: &'a Repository,
    pub head: &'a str,
    /// HEAD's tree with the candidate's change.
    pub merged: &'a str,
    /// The same, less specs and records.
    pub tree: String,
    pub checks: &'a [Check],
    pub receipts: Vec<Receipt>,
    pub run: &'a LastRun,
    pub tip: &'a str,
    /// Otherwise all is left staged.
    pub commit: bool,
}

impl Case<'_> {
    /// `None` if HEAD has moved, with nothing changed.
    ///
    /// The files move first, then HEAD, then the spec. Killed before HEAD moves, the same command finds
    /// the files already right; killed after, it finds the commit, and [`Self::finish_landing`] does the rest.
    pub fn land(&mut self, landing: Landing<'_>, request: &Request) -> Result<Option<Archived>> {
        let Landing { repository, head, merged, run, .. } = landing;
        if repository.head().as_deref() != Some(head) {
            return Ok(None);
        }
        let (factory, spec) = (self.factory(), self.entry.spec.clone());
        let project = &factory.project;
        if landing.receipts != run.manifest.receipts {
            factory.record_receipts(self, &landing.receipts)?;
        }
        let verdict = Verdict::of(
            &landing.receipts,
            landing.checks,
            &Subject::of(&spec, &landing.tree),
            &SigningKey::load_or_create()?,
        );
        let with_rebase = |error: Error| match error.code.as_str() {
            "checks-green" => error
                .hint(format!("that is with the current branch merged in; run `{}`", spec.id.command("run --rebase"))),
            _ => error,
        };
        let passage = self.decide(Act::Archive, request, Checks::Ran(verdict)).map_err(with_rebase)?;
        let earlier = [run.manifest.receipts.as_slice(), &run.record.receipts_without].concat();
        if let Some(flag) = scrutiny::from_receipts(&landing.receipts, &earlier)
            .first()
            .filter(|_| factory.caller.actor != Actor::Human)
        {
            let hint = format!("ask a person to run `{}`", spec.id.command("archive --accepted"));
            return self.refuse(
                Act::Archive,
                Error::refused("may-accept", format!("on the merge, {}", flag.message)).hint(hint),
            );
        }
        let candidate = &run.record.candidate;
        let accepted_run = AcceptedRun {
            run_id: run.manifest.run_id.clone(),
            commit: landing.tip.to_owned(),
            onto: head.to_owned(),
            proof: candidate.proof.filter(|_| run.is_current_and_green()),
            flags: candidate.flags.clone(),
            edited_by: candidate.edited_by.clone(),
        };
        let changes = repository.changes(head, merged, &[])?;
        let acceptance = Acceptance {
            run: Some(accepted_run),
            ..self.acceptance(&passage, request, landing.tree, changes.clone(), landing.receipts)?
        };
        let trace_before = self.trace.clone();
        self.push_passage(&passage, request, |_| {})?;
        let records = self.record_changes(repository, &acceptance)?;
        let commit = landing.commit.then(|| {
            let message = prompt::commit_message(project, &self.entry, &acceptance)?;
            repository.commit(&repository.tree_with(merged, &records)?, &[head], &message, Author::User)
        });
        let commit = commit.transpose()?;

        if let Err(error) = repository.switch_files(head, merged, &changes) {
            self.trace = trace_before;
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
        let waived = passage.waived.map(|failure| failure.guard);
        self.complete(repository, &acceptance, &records, commit, waived).map(Some)
    }

    /// Completes a landing that was killed after its commit.
    pub fn finish_landing(&mut self, repository: &Repository, tip: &str) -> Result<Option<Archived>> {
        let project = &self.factory().project;
        let (prefix, Some(head)) = (repository.prefix_of(&project.root), repository.head()) else { return Ok(None) };
        let at_head = |path: &str| repository.text_of(&format!("{head}:{prefix}{path}"));
        let Ok(acceptance) = serde_json::from_str::<Acceptance>(&at_head(&Acceptance::path(&self.entry.spec.id)))
        else {
            return Ok(None);
        };
        let is_this_one =
            |run: &&AcceptedRun| run.commit == tip && repository.resolve("HEAD^").as_ref() == Some(&run.onto);
        let Some(run) = acceptance.run.as_ref().filter(is_this_one) else { return Ok(None) };
        let mut records = repository.changes(&run.onto, &head, &[])?;
        records.retain(|change| change.path.starts_with(&format!("{prefix}{}/", project::FACTORY)));
        fs::write(&project.path(&self.trace.path), at_head(&self.trace.path))?;
        self.complete(repository, &acceptance, &records, Some(head.clone()), None).map(Some)
    }

    fn complete(
        &mut self,
        repository: &Repository,
        acceptance: &Acceptance,
        records: &[Change],
        commit: Option<String>,
        waived: Option<String>,
    ) -> Result<Archived> {
        let (id, from) = (self.entry.spec.id.clone(), self.entry.state);
        let path = acceptance
            .path_in_archive()
            .unwrap_or_else(|| format!("{}/{}", State::Archive.folder(), self.entry.file_name()));
        acceptance.write(&self.factory().project, &id)?;
        repository.set_in_index(records, acceptance.tree.as_ref().map_or(0, String::len))?;
        self.move_to(State::Archive, &path)?;
        let (record_path, moved) = (Acceptance::path(&id), Moved { id, from, state: State::Archive, path, waived });
        Ok(Archived { moved, record_path, changed_during_checks: Vec::new(), staged: commit.is_none(), commit })
    }

    /// The spec's move and its records as changes to a tree, less any that git ignores.
    fn record_changes(&self, repository: &Repository, acceptance: &Acceptance) -> Result<Vec<Change>> {
        let (project, id) = (&self.factory().project, &self.entry.spec.id);
        let prefix = repository.prefix_of(&project.root);
        let mut files: Vec<String> = self
            .trace
            .events
            .iter()
            .filter_map(|event| event.manifest.as_deref().map(record::Manifest::inside))
            .collect();
        for (folder, kinds) in [(project::PROMPTS, &["implement", "review"][..]), (project::REVIEWS, &["rejected"])] {
            let is_its = |name: &String| kinds.iter().any(|kind| name.starts_with(&format!("{id}.{kind}.")));
            files.extend(
                fs::names_in(&project.path(folder)).into_iter().filter(is_its).map(|name| format!("{folder}/{name}")),
            );
        }
        for keep in State::ALL.map(|state| format!("{}/.gitkeep", state.folder())) {
            fs::create(&project.path(&keep), "")?;
            files.push(keep);
        }
        files.sort();
        files.dedup();
        let files: Vec<String> =
            files.iter().filter(|path| project.path(path).is_file()).map(|path| format!("{prefix}{path}")).collect();
        let mut changes = repository.store_files(&files)?;
        for (path, content) in [
            (&acceptance.archived_path, self.entry.text(project)?.encode()),
            (&self.trace.path, self.trace.encode()),
            (&Acceptance::path(id), record::to_json(acceptance)?.into_bytes()),
        ] {
            changes.push(repository.store(&format!("{prefix}{path}"), content)?);
        }
        let ignored =
            repository.ignored_among(&changes.iter().map(|change| change.path.clone()).collect::<Vec<_>>())?;
        changes.retain(|change| !ignored.contains(&change.path));
        let places = State::OPEN.map(|state| format!("{}/{}", state.folder(), self.entry.file_name()));
        let vacated = places.iter().filter(|path| !project.path(path).exists()).chain([&self.entry.path]);
        changes.extend(vacated.map(|path| Change::file(&format!("{prefix}{path}"), None)));
        Ok(changes)
    }
}
