//! The parts of `Cargo.toml` that can change a check's verdict.

use crate::proof::language::manifest::tree::{Tree, items};
use crate::proof::language::manifest::{Counts, Format, Manifest, Setting};

pub const MANIFESTS: &[Manifest] = &[Manifest { files: "Cargo.toml", read: cargo_toml, is_judged_when_new: false }];

const SETTINGS: &str = "lib/test lib/doctest lib/harness lib/path package/autotests package/build package/workspace \
    workspace/default-members profile/*/debug-assertions profile/*/overflow-checks profile/*/package/*/debug-assertions \
    profile/*/package/*/overflow-checks";
const DEPENDENCIES: &str = "dependencies/* dev-dependencies/* build-dependencies/* workspace/dependencies/* \
    target/*/dependencies/* target/*/dev-dependencies/*";

fn cargo_toml(text: &str) -> Option<Vec<Setting>> {
    let tree = Tree::parse(Format::Toml, text)?;
    let mut settings = tree.values(Counts::Always, SETTINGS);
    settings.extend(tree.values(Counts::WhenAdded, "patch/*/* replace/*"));
    settings.extend(tree.items(Counts::WhenAdded, "workspace/exclude"));
    settings.extend(tree.items(Counts::WhenLost, "workspace/members features/default test"));
    settings.extend(tree.of_tools(&[("clippy", "lints workspace/lints")]));
    for entry in tree.entries("test bin") {
        // A new target only adds tests, if it keeps the usual harness.
        let keys =
            if entry.keys == ["test"] { &["harness", "test", "required-features"][..] } else { &["harness", "test"] };
        let unusual = items(entry.value).iter().filter(|target| keys.iter().any(|key| target.get(key).is_some()));
        settings.extend(unusual.map(|target| entry.setting(Counts::WhenAdded, target.clone())));
    }
    for entry in tree.entries(DEPENDENCIES) {
        // What only tests use can bend them under another package's name too.
        let keys =
            if entry.keys.contains(&"dev-dependencies") { "path git registry package" } else { "path git registry" };
        settings.push(entry.dependency(entry.fields(keys)));
    }
    Some(settings)
}
