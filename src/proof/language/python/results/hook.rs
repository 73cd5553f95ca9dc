//! Has Python load the hook that notes the results of pytest and unittest.

use crate::base::error::Result;
use crate::base::shell::Command;
use crate::proof::results::{Joined, Request};

pub fn ask(request: &mut Request<'_>) -> Result<()> {
    request.provide("python/sitecustomize.py", include_str!("sitecustomize.py"))?;
    request.provide("python/loop_factory_results.py", include_str!("loop_factory_results.py"))?;
    let folder = request.site.scratch.join("python");
    request.add("PYTHONPATH", &folder.to_string_lossy(), Joined::Folders);
    Ok(())
}

/// Whether a command runs a module, as `python -m pytest` and `coverage run -m unittest` do.
pub fn runs_module(command: &Command, module: &str) -> bool {
    command.words.windows(2).any(|pair| pair[0] == "-m" && pair[1] == module)
}
