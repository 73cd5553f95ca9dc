//! Changes to the parts of a manifest that can change a check's verdict.

use std::collections::{BTreeMap, HashSet};
use std::sync::LazyLock;

use globset::GlobSet;

use super::scripts::{CheckScripts, MAX_BYTES};
use crate::base::text::{file_name, is_among};
use crate::proof::file_names::extension;
use crate::proof::language;
use crate::proof::language::manifest::{Counts, Manifest, Setting};
use crate::proof::rules::flag::{Doubt, FlagKind};
use crate::proof::rules::paths;
use crate::proof::rules::review::{ChangeReview, Edit};

/// Every finding in a manifest. `None` if the file is no manifest.
pub fn judge(review: &ChangeReview<'_>, edit: &Edit<'_>, scripts: &CheckScripts) -> Option<Vec<Doubt>> {
    let manifest = manifest_at(edit.path())?;
    if edit.is_new() {
        if let Some(doubt) = splits_off_tests(review, edit.path()) {
            return Some(vec![doubt]);
        }
        let is_sample = edit.path().split('/').any(|name| is_among("testdata fixtures __fixtures__", name));
        if !manifest.is_judged_when_new || is_sample || is_in_new_folder(review, edit.path()) {
            return Some(Vec::new());
        }
    }
    let read = |is_absent: bool, text: &str| match text.len() {
        _ if is_absent => Some(Vec::new()),
        0..=MAX_BYTES => (manifest.read)(&text.replace("\r\n", "\n")),
        _ => None,
    };
    let (Some(before), Some(after), false) =
        (read(edit.is_new(), &edit.before), read(edit.is_deleted(), &edit.after), edit.change.is_link())
    else {
        return Some(vec![Doubt::new(FlagKind::RunnerSettings, "it cannot be read, and may set how tests run")]);
    };
    let mut doubts = changes(&before, &after, |setting| {
        setting.tools.is_empty() || setting.tools.split(' ').any(|tool| scripts.runs(tool))
    });
    // pytest takes its own file, even an empty one, in place of any other.
    if doubts.is_empty() && edit.is_new() && edit.path().ends_with("pytest.ini") {
        doubts.push(Doubt::new(FlagKind::RunnerSettings, "it takes the place of pytest's other settings"));
    }
    Some(doubts)
}

fn manifest_at(path: &str) -> Option<&'static Manifest> {
    static ALL: LazyLock<Vec<(GlobSet, Manifest)>> = LazyLock::new(|| {
        let manifests = language::each(|language| language.manifests());
        manifests.map(|manifest| (paths::anywhere(manifest.files.split(' ')), manifest)).collect()
    });
    ALL.iter().find(|(globs, _)| globs.is_match(path)).map(|(_, manifest)| manifest)
}

/// Whether a new manifest is in a folder that the base lacks, so that it can steer nothing which was there.
fn is_in_new_folder(review: &ChangeReview<'_>, path: &str) -> bool {
    let Some((folder, name)) = path.rsplit_once('/') else { return false };
    // Other files are read from afar: Maven's options, Rake's tasks and Gradle's plugins.
    let is_package = is_among("package.json tsconfig.json pyproject.toml build.gradle build.gradle.kts", name);
    let is_loaded = folder.split('/').any(|name| is_among("node_modules buildSrc", name));
    is_package && !is_loaded && (review.base_files_in)(folder).is_empty()
}

/// Objects to a new file, such as a nested `go.mod`, that takes old tests out of the module which ran them.
fn splits_off_tests(review: &ChangeReview<'_>, path: &str) -> Option<Doubt> {
    let language = language::ALL.iter().find(|language| language.module_root() == Some(file_name(path)))?;
    let (folder, _) = path.rsplit_once('/')?;
    if format!("{folder}/") == review.prefix {
        return None;
    }
    let is_its_test = |path: &str| language.files().extensions.contains(&extension(path)) && paths::has_test_name(path);
    let test = (review.base_files_in)(folder).into_iter().find(|file| is_its_test(file.as_str()))?;
    Some(Doubt::new(FlagKind::RunnerSettings, format!("it takes {test} out of the module above it")))
}

/// One finding for each name under which something that counts has changed.
fn changes(before: &[Setting], after: &[Setting], is_read: impl Fn(&Setting) -> bool) -> Vec<Doubt> {
    let key = |setting: &Setting| {
        let mut value = setting.value.clone();
        value.sort_all_objects();
        (setting.name.clone(), value.to_string())
    };
    let old: HashSet<_> = before.iter().map(key).collect();
    let new: HashSet<_> = after.iter().map(key).collect();
    let old_names: HashSet<&str> = before.iter().map(|setting| setting.name.as_str()).collect();
    let new_names: HashSet<&str> = after.iter().map(|setting| setting.name.as_str()).collect();

    let mut found = BTreeMap::new();
    for setting in after.iter().filter(|setting| is_read(setting) && !old.contains(&key(setting))) {
        let name = setting.name.as_str();
        let reason = match setting.counts {
            Counts::Always | Counts::WhenAdded => format!("its `{name}` changed"),
            Counts::WhenRedirected if old_names.contains(name) && !setting.value.is_null() => {
                format!("it takes `{name}` from another source")
            }
            Counts::WhenRedirected | Counts::WhenLost => continue,
        };
        found.entry(name).or_insert(Doubt { line: setting.line, ..Doubt::new(FlagKind::RunnerSettings, reason) });
    }
    for setting in before.iter().filter(|setting| is_read(setting) && !new.contains(&key(setting))) {
        let name = setting.name.as_str();
        if matches!(setting.counts, Counts::Always | Counts::WhenLost) {
            let how = if new_names.contains(name) { "lost a part" } else { "is gone" };
            found.entry(name).or_insert(Doubt::new(FlagKind::RunnerSettings, format!("its `{name}` {how}")));
        }
    }
    let mut doubts: Vec<Doubt> = found.into_values().collect();
    doubts.sort_by_key(|doubt| doubt.line);
    doubts
}
