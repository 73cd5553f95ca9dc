//! Gives a checkout what the user already has, so that set-up need not fetch it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::SandboxedCheckout;
use crate::base::error::Result;
use crate::base::paths::RepoPath;
use crate::config::policy::Purpose;
use crate::host::env;
use crate::host::fs::{self, Mirror, Twins};
use crate::proof::language::{self, Cached};
use crate::run::checkouts::inventory;

impl SandboxedCheckout<'_> {
    pub(super) fn furnish(&self) -> Result<()> {
        if let Some(python) = &self.environment.python {
            python.lend(&self.directory(), &self.home(), &|text| self.with_own_paths(text))?;
        }
        for mark in self.environment.toolchain.languages().flat_map(|language| language.sandbox().marks_in_home) {
            fs::write_nofollow(&self.home(), mark, "")?;
        }
        if self.environment.setup.is_some() {
            self.seed_caches()?;
        }
        Ok(())
    }

    pub(super) fn write_pins(&self) -> Result<()> {
        for pin in &self.environment.pins {
            fs::write_nofollow(&self.folder, pin.name, &pin.text)?;
        }
        match self.environment.overlooking(&self.home()) {
            Some(overlooking) => fs::write_nofollow(&self.home(), overlooking.name, overlooking.script),
            None => Ok(()),
        }
    }

    /// Lets `~/data` mean what the user has granted under that name, unless tools keep their own files there.
    pub(super) fn link_granted_paths(&self) -> Result<()> {
        let Some(users_home) = env::home() else { return Ok(()) };
        let grants = Purpose::ALL.map(|purpose| self.environment.policy.grants(purpose));
        let granted: BTreeSet<&PathBuf> =
            grants.iter().flat_map(|grants| grants.read.iter().chain(&grants.write)).collect();
        for path in granted.iter().filter(|path| !granted.iter().any(|above| above != *path && path.starts_with(above)))
        {
            let Some(below) = path.strip_prefix(&users_home).ok().and_then(Path::to_str) else { continue };
            let mut writable = language::each(|language| language.sandbox().writable_homes);
            let is_for_tools =
                below.starts_with('.') || writable.any(|(_, folder)| Path::new(below).starts_with(folder));
            if !below.is_empty() && !below.contains("..") && !is_for_tools {
                fs::link(path, &fs::clear_path(&self.home(), below)?)?;
            }
        }
        Ok(())
    }

    /// A text with this checkout's path wherever it has that of the user's.
    pub(super) fn with_own_paths(&self, text: &str) -> String {
        let theirs = self.environment.repository.root.to_string_lossy();
        let mut parts = text.split(theirs.as_ref());
        let mut moved = parts.next().unwrap_or_default().to_owned();
        for rest in parts {
            let is_another_name = rest.starts_with(|letter: char| letter.is_alphanumeric() || "-_.".contains(letter));
            moved +=
                &if is_another_name { theirs.to_string() } else { self.folder.join("files").display().to_string() };
            moved += rest;
        }
        moved
    }

    /// Copies what the lockfiles here name from the user's caches.
    fn seed_caches(&self) -> Result<()> {
        let environment = self.environment;
        for language in environment.toolchain.languages() {
            for name in language.sandbox().lockfiles {
                for path in BTreeSet::from([environment.prefix.join(name), RepoPath::new(*name)]) {
                    let Some(text) = fs::read_nofollow(&self.folder.join("files"), path.as_str(), 64 * fs::MIB) else {
                        continue;
                    };
                    language.cached_for(name, &text).iter().try_for_each(|cached| self.seed(cached))?;
                }
            }
        }
        Ok(())
    }

    fn seed(&self, cached: &Cached) -> Result<()> {
        let is_hidden = self.environment.policy.hide.iter().any(|hidden| cached.source.starts_with(hidden));
        if is_hidden || self.home().join(&cached.in_home).exists() {
            return Ok(());
        }
        let copy = fs::clear_path(&self.home(), &cached.in_home)?;
        let copied = if cached.source.is_dir() && !cached.source.is_symlink() {
            Mirror::new(&Twins::default()).folder(&cached.source, &copy, &|_| false)
        } else {
            inventory::copy_entry(&cached.source, &copy)
        };
        // Set-up fetches what cannot be read, such as a file that `sudo npm` left.
        copied.or_else(|_| fs::remove(&copy))
    }
}
