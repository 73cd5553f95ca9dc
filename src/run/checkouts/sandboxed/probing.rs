//! Puts broken files into a checkout, and sees to it that nothing which they leave is used again.

use super::{SandboxedCheckout, State, WRITABLE_FOLDERS};
use crate::base::error::Result;
use crate::base::ids::CommitId;
use crate::base::paths::RepoPath;
use crate::host::fs;

impl SandboxedCheckout<'_> {
    /// Makes a loaded checkout's files those of the commit, but for these. What has been built stays.
    pub fn put_broken(&mut self, commit: &CommitId, files: &[(RepoPath, String)], sets_up: bool) -> Result<()> {
        let checkout = self.checkout();
        if self.state.probed {
            checkout.reset(commit, &self.lasting())?;
        } else {
            self.state.probed = true;
            self.mark(None)?;
        }
        for (path, text) in files {
            fs::rewrite_nofollow(&checkout.files, path.as_str(), text)?;
        }
        match &self.environment.setup {
            Some(command) if sets_up => self.run_set_up(command),
            _ => Ok(()),
        }
    }

    /// Deletes all of it. Its state goes last, so that a kill leaves it marked.
    pub(super) fn discard(&mut self) -> Result<()> {
        for name in WRITABLE_FOLDERS.into_iter().chain(["git", "files"]) {
            fs::remove(&self.folder.join(name))?;
        }
        fs::remove(&self.folder)?;
        self.state = State::default();
        Ok(())
    }
}
