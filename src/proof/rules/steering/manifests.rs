//! The parts of a package manifest that set how tests run. Dependencies are not among them.

use crate::base::text::file_name;
use crate::proof::language;
use crate::proof::language::Language;
use crate::proof::language::manifest::{Manifest, loses_an_item};
use crate::proof::rules::flag::{Doubt, FlagKind};
use crate::proof::rules::review::Edit;

pub fn judge(edit: &Edit<'_>) -> Option<Doubt> {
    for &language in language::ALL {
        if let Some(manifest) = language.manifest()
            && manifest.file_name == file_name(edit.path())
            && (manifest.is_judged_when_new || !edit.is_new())
        {
            let key = changed_key(edit, language, &manifest)?;
            return Some(Doubt::new(FlagKind::RunnerSettings, format!("its `{}` changed", key.replace('/', "."))));
        }
    }
    None
}

/// The first test setting that changed, or else the first list of a workspace's packages that lost one.
fn changed_key(edit: &Edit<'_>, language: &dyn Language, manifest: &Manifest) -> Option<&'static str> {
    let before = manifest.format.parse(&edit.before);
    let after = manifest.format.parse(&edit.after);
    for key in manifest.test_settings {
        let pointer = format!("/{key}");
        if language.setting_changed(key, before.pointer(&pointer), after.pointer(&pointer)) {
            return Some(key);
        }
    }
    let mut member_lists = language::each(|language| language.manifest().map_or(&[], |manifest| manifest.member_lists));
    member_lists.find(|key| {
        let pointer = format!("/{key}");
        loses_an_item(before.pointer(&pointer), after.pointer(&pointer))
    })
}
