//! Cleans up after runs, and refuses when a spec that was asked for would lose work.

use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::factory::Factory;
use crate::run::status::history::{Cleaned, History, Listed};

/// Cleans the runs of one spec, or of all. Among all, a spec that is kept is only reported.
pub fn clean(history: &History, factory: &Factory, only: Option<&Listed>, force: bool) -> Result<Cleaned> {
    let cleaned = history.clean(factory, only, force)?;
    if only.is_some()
        && let Some(kept) = cleaned.kept.first()
    {
        let message = format!("cannot clean {}: that would lose {}", kept.id, kept.would_lose);
        return Err(
            Error::refused(Code::UnmergedWork, message).hint("accept the work, or add `--force` to throw it away")
        );
    }
    Ok(cleaned)
}
