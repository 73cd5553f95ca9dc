//! Runs set-up in a checkout, when what it made there may no longer be right.

use super::SandboxedCheckout;
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::ids::CommitId;
use crate::base::text::{self, file_name};
use crate::config::policy::Purpose;
use crate::config::project;
use crate::host::git::{Checkout, exact_pattern};
use crate::host::process::{Ending, Job};
use crate::host::{fs, mask, process};
use crate::proof::language::{self, Language};
use crate::proof::toolchain::Toolchain;
use crate::run::checkouts::home::{self, Logins};
use crate::run::checkouts::missing_grants::{self, missing_grants, uncommitted_files};
use crate::run::checkouts::set_up_note::SetUpNote;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Due {
    /// Over the packages that it installed, since sources have changed which it may read. Whatever else it made goes first,
    /// since few generators remove what they no longer make.
    Again,
    /// With nothing left of what it made, since that may hold a package or a source's output that is gone.
    Anew,
}

impl SandboxedCheckout<'_> {
    pub(super) fn set_up_due(&self, commit: &CommitId) -> Option<Due> {
        let environment = self.environment;
        let Some(done) = &self.state.set_up else { return Some(Due::Anew) };
        if environment.setup.as_deref().unwrap_or_default() != done.command {
            return Some(Due::Anew);
        }
        if done.commit == *commit {
            return done.is_incomplete.then_some(Due::Again);
        }
        let records = [environment.prefix.join(project::FACTORY)];
        let Ok(changes) = environment.repository.changes(&done.commit, commit, &records) else {
            return Some(Due::Anew);
        };
        let named: Vec<&str> =
            done.command.split(|letter: char| letter.is_whitespace() || "/'\";=".contains(letter)).collect();
        let mut paths = changes.iter().map(|change| change.path.as_str());
        let has_new_inputs = paths.any(|path| Toolchain::is_manifest(path) || named.contains(&file_name(path)));
        let has_stale_copy = done.copies_sources && !changes.is_empty();
        let has_lost_a_source = done.reads_sources && changes.iter().any(|change| change.blob.is_none());
        if has_new_inputs || has_stale_copy || has_lost_a_source {
            return Some(Due::Anew);
        }
        (done.is_incomplete || (done.reads_sources && !changes.is_empty())).then_some(Due::Again)
    }

    /// Gitignore patterns for the untracked files that stay through a load.
    pub(super) fn kept_for(&self, due: Option<Due>) -> Vec<String> {
        match due {
            Some(Due::Anew) if self.environment.setup.is_some() => self.environment.outlasting_set_up(),
            Some(Due::Again) => {
                let files = self.folder.join("files");
                let is_environment =
                    |pattern: &&String| files.join(pattern.trim_matches('/')).join("pyvenv.cfg").exists();
                let environments = self.made_by_set_up().iter().filter(is_environment).cloned();
                self.environment.build_output().into_iter().chain(environments).collect()
            }
            Some(Due::Anew) | None => self.lasting(),
        }
    }

    /// What set-up has to do for the files that are here.
    pub fn set_up_line(&self) -> Option<String> {
        self.environment.set_up_for(&self.directory())
    }

    /// Runs the set-up command, notes what it made, and undoes what it did to tracked files.
    pub(super) fn set_up(
        &mut self,
        checkout: &Checkout<'_>,
        commit: &CommitId,
        due: Due,
        starting: &mut dyn FnMut(&str),
    ) -> Result<()> {
        let command = self.environment.setup.clone().unwrap_or_default();
        let mut note = SetUpNote::new(command, commit.clone());
        if due == Due::Anew {
            self.furnish()?;
        }
        let Some(line) = self.set_up_line() else {
            self.state.set_up = Some(note);
            return Ok(());
        };
        let manifests = manifests_in(checkout)?;
        note.copies_sources = self.any_manifest(&manifests, |language, name, text| language.copies_sources(name, text));
        note.reads_sources = note.copies_sources || self.reads_sources(&line, &manifests);
        if note.reads_sources {
            // uv builds a project again only when its manifest is new.
            for path in &manifests {
                fs::clear_path(&checkout.files, path)?;
            }
            checkout.restore(commit)?;
        }
        starting(&line);
        match self.run_set_up(&line) {
            // Some lines, such as `mkdir node_modules`, work only in a clean checkout.
            Err(error) if error.code == Code::SetupFailed && due == Due::Again => {
                checkout.reset(commit, &self.kept_for(Some(Due::Anew)))?;
                checkout.give_own_git_dir(commit, &self.never_taken())?;
                return self.set_up(checkout, commit, Due::Anew, starting);
            }
            ran => ran?,
        }
        note.made = self.take_stock(checkout)?;
        self.state.set_up = Some(note);
        checkout.restore(commit)?;
        checkout.give_own_git_dir(commit, &self.never_taken())
    }

    fn reads_sources(&self, line: &str, manifests: &[String]) -> bool {
        let files = self.folder.join("files");
        // The warm copy lacks such a folder, and so whatever set-up wrote there.
        let has_copied_folder = self.environment.copies.iter().any(|path| files.join(path.as_str()).is_dir());
        !Toolchain::only_installs(line)
            || has_copied_folder
            || self.any_manifest(manifests, |language, name, text| language.installs_from_sources(name, text))
    }

    /// Whether any language says yes of any manifest's name and text.
    fn any_manifest(&self, manifests: &[String], ask: fn(&dyn Language, &str, &str) -> bool) -> bool {
        manifests.iter().any(|path| {
            let text = fs::read_nofollow(&self.folder.join("files"), path, fs::MIB).unwrap_or_default();
            language::ALL.iter().any(|language| ask(*language, file_name(path), &text))
        })
    }

    /// Gives a pattern for each thing that set-up made, and removes what the detected one only built in passing.
    fn take_stock(&self, checkout: &Checkout<'_>) -> Result<Vec<String>> {
        let environment = self.environment;
        let languages = environment.toolchain.languages().filter(|_| environment.setup == environment.toolchain.setup);
        let in_passing: Vec<&str> =
            languages.flat_map(|language| language.sandbox().built_by_set_up).copied().collect();
        let mut made = Vec::new();
        for path in checkout.untracked()? {
            match path.strip_suffix('/') {
                Some(folder) if in_passing.contains(&file_name(folder)) => {
                    drop(fs::clear_path(&checkout.files, folder)?)
                }
                _ => made.push(exact_pattern(&path)),
            }
        }
        Ok(made)
    }

    pub(super) fn run_set_up(&self, command: &str) -> Result<()> {
        let environment = self.environment;
        let policy = &environment.policy;
        let logins =
            if policy.registry_logins { Logins::All } else { Logins::From(&policy.grants(Purpose::Setup).env) };
        let job = Job::new(process::shell(command), &self.directory(), environment.settings.check_timeout.0);
        let ran = home::copy_settings(&self.home(), logins)
            .and_then(|()| process::capture(self.confine(job, Purpose::Setup)?));
        home::copy_settings(&self.home(), Logins::From(&[]))?;
        let (ending, printed) = ran?;
        let how = match ending {
            Ending::Exited(0) => return Ok(()),
            Ending::Exited(code) => format!("exit {code}"),
            Ending::TimedOut => "timed out".into(),
        };
        let printed = mask::stored(printed.trim());
        let said = format!("{command}\n{printed}");
        let missing = &missing_grants(environment, Purpose::Setup, &said) | &uncommitted_files(environment, &said);
        let hint = missing_grants::advice(&missing).unwrap_or("correct `setup` in factory/factory.toml".into());
        let quoted: String = printed.lines().map(|line| format!("\n  | {line}")).collect();
        Err(Error::failed(Code::SetupFailed, format!("set-up failed: `{}`: {how}{quoted}", text::one_line(command)))
            .hint(hint))
    }
}

/// The tracked manifests, but for lockfiles.
pub(super) fn manifests_in(checkout: &Checkout<'_>) -> Result<Vec<String>> {
    let paths = checkout.tracked()?.into_keys().filter_map(|path| path.into_os_string().into_string().ok());
    Ok(paths.filter(|path| Toolchain::is_manifest(path) && !file_name(path).contains("lock")).collect())
}
