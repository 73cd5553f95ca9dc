//! Whether a changed file as a whole sets how tests, CI or agents run.

use super::scripts::{CheckScripts, MAX_BYTES};
use crate::proof::language::manifest::Format;
use crate::proof::rules::flag::{Doubt, FlagKind};
use crate::proof::rules::paths;
use crate::proof::rules::review::Edit;

pub fn judge(edit: &Edit<'_>, scripts: &CheckScripts) -> Option<Doubt> {
    let kind = paths::settings_in(edit.path())?;
    if kind.tools.is_empty() {
        return Some(Doubt::new(kind.flag, kind.reason));
    }
    let tool = kind.tools.split(' ').find(|tool| scripts.runs(tool))?;
    Some(Doubt::new(kind.flag, format!("it sets how `{tool}` judges, and a check runs that")))
}

/// Whether a script or a settings file changed only in its comments and its layout.
pub fn says_the_same(edit: &Edit<'_>, scripts: &CheckScripts) -> bool {
    let kind = paths::settings_in(edit.path());
    // With no change of its text, its mode changed, or something past what is read of it.
    let is_edited = !edit.is_new() && !edit.is_deleted() && edit.change.is_plain_file() && edit.before != edit.after;
    if !is_edited || edit.after.len() > MAX_BYTES || (kind.is_none() && !scripts.is_run(edit.path())) {
        return false;
    }
    let format = Format::of(edit.path(), &edit.before);
    // To an agent a comment is an instruction, and in a language that is not known `#` may begin no comment.
    let is_prose = kind.is_some_and(|kind| kind.flag == FlagKind::AgentSettings);
    if is_prose || (kind.is_none() && matches!(format, Format::Lines)) {
        let lines = |text| str::lines(text).map(str::trim_end).filter(|line| !line.is_empty());
        return lines(&edit.before).eq(lines(&edit.after));
    }
    format.parse(&edit.before).is_some_and(|before| Some(before) == format.parse(&edit.after))
}
