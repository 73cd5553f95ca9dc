//! Whether a changed file sets how tests, CI or agents run.

use super::flag::{Doubt, FlagKind};
use super::review::Edit;
use super::{paths, patterns};
use crate::proof::language;

pub fn judge(edit: &Edit<'_>) -> Option<Doubt> {
    for language in language::ALL {
        if let Some(reason) = language.runs_before_tests(edit.path(), &edit.before, &edit.after, patterns::is_import) {
            return Some(Doubt::new(FlagKind::RunnerSettings, reason));
        }
    }
    let kind = paths::settings_in(edit.path())?;
    Some(Doubt::new(kind.flag, kind.reason))
}
