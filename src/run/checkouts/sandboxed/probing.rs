//! Puts broken files into a checkout, and sees to it that nothing which they leave is used again.

use super::SandboxedCheckout;
use crate::base::error::Result;
use crate::base::ids::CommitId;
use crate::base::paths::RepoPath;
use crate::host::fs;

impl SandboxedCheckout<'_> {
    /// Makes a loaded checkout's files those of the commit, but for these. What has been built stays.
    pub fn put_broken(&mut self, commit: &CommitId, files: &[(RepoPath, String)], sets_up: bool) -> Result<()> {
        let checkout = self.checkout();
        if self.state.spent {
            checkout.reset(commit, &self.lasting())?;
        } else {
            self.state.spent = true;
            self.mark(None)?;
        }
        for (path, text) in files {
            fs::rewrite_nofollow(&checkout.files, path.as_str(), text)?;
        }
        match &self.set_up_line() {
            Some(command) if sets_up => self.run_set_up(command),
            _ => Ok(()),
        }
    }
}
