//! Accounts for what has changed in a checkout: each change is taken, is build output, or is left out and kept.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use super::SandboxedCheckout;
use crate::base::error::Result;
use crate::base::ids::{CommitId, TreeId};
use crate::base::paths::RepoPath;
use crate::base::text;
use crate::config::project;
use crate::host::fs;
use crate::host::git::{Change, Checkout, Entries, Selection, exact_pattern};
use crate::host::sandbox::SHORT_TEMP;
use crate::proof::language;
use crate::run::checkouts::inventory::{self, Inventory};
use crate::run::checkouts::kept::{Kept, KeptWork};
use crate::run::checkouts::left_out::{Content, Given, LeftOut, Reason, Survey};
use crate::run::checkouts::output::{self, Patterns};
use crate::run::checkouts::role::Role;
use crate::spec::SpecId;
use crate::store::record;

/// The file that holds what [`Given`] says.
const GIVEN: &str = "given.json";

/// All that has changed in a checkout.
pub struct Account {
    /// The files as a tree that holds only code.
    pub tree: TreeId,
    /// The paths under `factory/` that were left out of it.
    pub records_touched: Vec<RepoPath>,
    /// All the work that was left out of it.
    pub left_out: Vec<LeftOut>,
}

/// A snapshot, and what was seen on the way to it.
struct Taken {
    tree: TreeId,
    files: Inventory,
    given: Given,
    /// Files that were added to the checkout's own index, and that no candidate may hold.
    refused: Vec<PathBuf>,
}

impl SandboxedCheckout<'_> {
    /// Notes the files as they are, so that later ones can be told from them.
    pub(super) fn note_what_is_given(&self, checkout: &Checkout<'_>) -> Result<()> {
        checkout.note_filtered_files()?;
        let tracked = checkout.tracked()?;
        let given = Given::among(&self.inventory(checkout, &tracked)?, &tracked);
        fs::write_nofollow(&self.folder, GIVEN, record::to_json(&given)?)
    }

    pub(super) fn made_by_set_up(&self) -> &[String] {
        self.state.set_up.as_ref().map_or(&[], |done| &done.made)
    }

    fn copied(&self) -> Vec<String> {
        self.environment.copies.iter().map(|path| exact_pattern(path.as_str())).collect()
    }

    /// Gitignore patterns for what is no part of a candidate, and stays when the checkout is reset.
    pub(super) fn lasting(&self) -> Vec<String> {
        [&self.environment.build_output(), self.made_by_set_up()].concat()
    }

    /// Gitignore patterns for all that is no part of a candidate.
    pub(super) fn never_taken(&self) -> Vec<String> {
        [self.lasting(), throwaway_output()].concat()
    }

    /// What the settings and the languages say is output. Copies last as that does, but an edit to one is work.
    fn declared_output(&self) -> Patterns {
        let mut patterns = [self.environment.build_output(), throwaway_output()].concat();
        for copy in self.copied() {
            if let Some(place) = patterns.iter().position(|pattern| *pattern == copy) {
                patterns.remove(place);
            }
        }
        Patterns::new(&patterns)
    }

    /// A folder that holds tracked files is never a tool's own, whatever its name.
    fn inventory(&self, checkout: &Checkout<'_>, tracked: &Entries) -> Result<Inventory> {
        let holds_tracked = |folder: &Path| {
            let first = tracked.range(folder.to_owned()..).next();
            folder.as_os_str().is_empty() || first.is_some_and(|(path, _)| path.starts_with(folder))
        };
        inventory::take(&checkout.files, &self.declared_output(), &holds_tracked)
    }

    /// The files as a tree. Call it only when no command is running here.
    pub fn snapshot(&self) -> Result<TreeId> {
        self.snapshot_with(&self.checkout())
    }

    pub(super) fn snapshot_with(&self, checkout: &Checkout<'_>) -> Result<TreeId> {
        Ok(self.take(checkout)?.tree)
    }

    /// Takes what git does not ignore, and what was added to the checkout's own index in spite of that.
    fn take(&self, checkout: &Checkout<'_>) -> Result<Taken> {
        let tracked = checkout.tracked()?;
        let mut files = self.inventory(checkout, &tracked)?;
        let mut never_taken = self.never_taken();
        for work_tree in self.linked_work_trees(checkout) {
            if let Ok(inside) = work_tree.strip_prefix(&checkout.files) {
                files.retain(|path, _| !path.starts_with(inside));
                never_taken.push(exact_pattern(&inside.to_string_lossy()));
            }
        }
        // Without the note, every untracked file counts as new.
        let given = fs::read(&self.folder.join(GIVEN), 256 * fs::MIB)?.unwrap_or_default();
        let given: Given = serde_json::from_slice(&given).unwrap_or_default();

        let staged = checkout.staged(&tracked)?;
        let declared = self.declared_output();
        let copied = Patterns::new(&self.copied());
        let wanted = staged.added.into_iter().filter(|path| !given.is_untouched(path, &files) && !copied.covers(path));
        let (refused, forced): (Vec<PathBuf>, Vec<PathBuf>) = wanted.partition(|path| declared.covers(path));
        let selection = Selection { left_out: &never_taken, forced: &forced, untracked: &staged.removed };
        Ok(Taken { tree: checkout.snapshot(&selection)?, files, given, refused })
    }

    /// A snapshot as a tree that holds only code, and the paths under `factory/` that were left out of it.
    fn without_factory(&self, tree: TreeId, since: &CommitId) -> Result<(TreeId, Vec<RepoPath>)> {
        let environment = self.environment;
        let folder = environment.prefix.join(project::FACTORY);
        let changes = environment.repository.changes(since, &tree, &[])?;
        let undone: Vec<Change> =
            changes.iter().filter(|change| change.path.is_below(&folder)).map(Change::undone).collect();
        let tree = if undone.is_empty() { tree } else { environment.repository.tree_with(&tree, &undone)? };
        Ok((tree, undone.into_iter().map(|change| change.path).collect()))
    }

    /// Accounts for every change: each is in the tree, or is build output, or is among what was left out.
    pub fn account_since(&self, since: &CommitId) -> Result<Account> {
        let checkout = self.checkout();
        let Taken { tree: all, files, given, refused } = self.take(&checkout)?;
        let survey = Survey {
            checkout: &checkout,
            files: &files,
            tracked: &checkout.tracked()?,
            given: &given,
            by_name: OnceCell::new(),
            is_a_person_s: self.role == Role::Person,
            copied: Patterns::new(&self.copied()),
            made_by_set_up: Patterns::new(self.made_by_set_up()),
        };
        let mut left_out = survey.left_out()?;
        left_out.extend(refused.iter().map(|path| LeftOut::file(path, Reason::AmongOutput, Content::Edited)));
        left_out.extend(checkout.shelves(since, &all)?.into_iter().map(LeftOut::shelf));
        for work_tree in self.linked_work_trees(&checkout) {
            left_out.extend(self.work_in(&checkout, &work_tree)?);
        }
        let (tree, records_touched) = self.without_factory(all, since)?;
        for path in records_touched.iter().map(|path| Path::new(path.as_str())) {
            if files.contains_key(path) {
                left_out.push(LeftOut::file(path, Reason::FactorysOwn, Content::Edited));
            }
        }
        Ok(Account { tree, records_touched, left_out })
    }

    fn linked_work_trees(&self, checkout: &Checkout<'_>) -> Vec<PathBuf> {
        checkout.linked_work_trees(&self.folder, |path| {
            let in_seat = self.state.seat.as_ref().and_then(|seat| path.strip_prefix(seat).ok());
            let in_temp = path.strip_prefix(SHORT_TEMP).ok().map(|below| Path::new("tmp").join(below));
            in_temp.as_deref().or(in_seat).map_or_else(|| path.clone(), |below| self.folder.join(below))
        })
    }

    /// The files of a linked work tree that are no output, and that neither this checkout nor the repository has.
    fn work_in(&self, checkout: &Checkout<'_>, work_tree: &Path) -> Result<Vec<LeftOut>> {
        let mut differing = Vec::new();
        for path in inventory::take(work_tree, &self.declared_output(), &|folder| folder.as_os_str().is_empty())?.keys()
        {
            let file = work_tree.join(path);
            let is_output =
                output::has_output_name(path) || (output::usual_folder_of(path).is_some() && !output::is_source(path));
            if !is_output
                && !file.is_symlink()
                && file.is_file()
                && !fs::same_content(&file, &checkout.files.join(path))
            {
                differing.push(file);
            }
        }
        let as_left_out = |file: PathBuf| {
            let name = file.strip_prefix(&checkout.files).or(file.strip_prefix(&self.folder)).unwrap_or(&file);
            LeftOut {
                name: name.display().to_string(),
                reason: Reason::InOtherWorkTree,
                content: Content::Elsewhere(file.clone()),
            }
        };
        Ok(checkout.unknown_among(differing)?.into_iter().map(as_left_out).collect())
    }

    /// Copies the work that no snapshot takes to where it outlasts the checkout.
    pub fn keep_left_out(&self, id: &SpecId) -> Result<Vec<Kept>> {
        match self.commit() {
            Some(commit) => self.keep(id, &self.account_since(commit)?.left_out),
            None => Ok(Vec::new()),
        }
    }

    /// Keeps this work, in place of what was kept since the last load.
    pub fn keep(&self, id: &SpecId, work: &[LeftOut]) -> Result<Vec<Kept>> {
        KeptWork::of(self.environment, id).replace(&self.load_name(), &self.folder.join("files"), work)
    }

    /// Stops keeping what set-up and the checks have made again in the candidate's checkout.
    pub fn drop_reproduced(&self, id: &SpecId, checked: &SandboxedCheckout<'_>) -> Result<()> {
        KeptWork::of(self.environment, id).drop_reproduced(&checked.folder.join("files"), &self.load_name())
    }

    fn load_name(&self) -> String {
        format!("{}-{}", text::name_of(&self.role), self.state.load)
    }
}

fn throwaway_output() -> Vec<String> {
    language::each(|language| language.sandbox().throwaway_output).map(String::from).collect()
}
