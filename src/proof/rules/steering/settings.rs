//! Whether a changed file sets how tests, CI or agents run.

use crate::proof::rules::flag::Doubt;
use crate::proof::rules::paths;
use crate::proof::rules::review::Edit;

pub fn judge(edit: &Edit<'_>) -> Option<Doubt> {
    let kind = paths::settings_in(edit.path())?;
    Some(Doubt::new(kind.flag, kind.reason))
}
