//! The parts of `package.json` and its neighbours that can change a check's verdict.

use serde_json::Value;

use crate::base::text::is_among;
use crate::proof::language::manifest::tree::Tree;
use crate::proof::language::manifest::{Counts, Format, Manifest, Setting};

pub const MANIFESTS: &[Manifest] = &[
    Manifest { files: "package.json", read: package_json, is_judged_when_new: true },
    Manifest { files: "pnpm-workspace.yaml", read: pnpm_workspace, is_judged_when_new: true },
    Manifest { files: "tsconfig.json tsconfig.*.json", read: tsconfig, is_judged_when_new: true },
];

const SETTINGS: &str = "jest mocha ava vitest tap c8 nyc babel config scripts/preinstall scripts/install \
    scripts/postinstall scripts/prepare lint-staged commitlint husky simple-git-hooks";
/// The options by which a test runner finds a module, though it checks no types.
const RESOLVING_OPTIONS: &str = "paths baseUrl rootDirs moduleSuffixes";

fn package_json(text: &str) -> Option<Vec<Setting>> {
    let tree = Tree::parse(Format::Json, text)?;
    let mut settings = tree.values(Counts::Always, SETTINGS);
    settings.extend(tree.of_tools(&[("eslint", "eslintConfig eslintIgnore xo standard"), ("prettier", "prettier")]));
    settings.extend(tree.items(Counts::WhenLost, "workspaces workspaces/packages"));
    settings.extend(tree.values(Counts::WhenAdded, "patchedDependencies/* pnpm/patchedDependencies/*"));
    settings.extend(redirects(&tree, "overrides/* overrides/*/* resolutions/* pnpm/overrides/* packageManager"));
    let dependencies = tree.entries("dependencies/* devDependencies/* optionalDependencies/*");
    settings.extend(dependencies.iter().map(|entry| entry.dependency(source(entry.value))));
    Some(settings)
}

fn pnpm_workspace(text: &str) -> Option<Vec<Setting>> {
    let tree = Tree::parse(Format::Yaml, text)?;
    let mut settings = tree.values(Counts::WhenAdded, "patchedDependencies/* scriptShell nodeOptions");
    settings.extend(redirects(&tree, "overrides/* catalog/* catalogs/*/*"));
    for mut package in tree.items(Counts::WhenLost, "packages") {
        if package.value.as_str().is_some_and(|pattern| pattern.starts_with('!')) {
            package.counts = Counts::WhenAdded;
        }
        settings.push(package);
    }
    Some(settings)
}

fn tsconfig(text: &str) -> Option<Vec<Setting>> {
    let tree = Tree::parse(Format::Json, text)?;
    let mut settings = tree.of_tools(&[("tsc", "extends files include exclude references")]);
    for entry in tree.entries("compilerOptions/*") {
        let option = entry.keys[1];
        if is_among(RESOLVING_OPTIONS, option) {
            settings.push(entry.setting(Counts::Always, entry.value.clone()));
        } else if let Some(strict_value) = strict_value_of(option) {
            let counts = if *entry.value == strict_value { Counts::WhenLost } else { Counts::WhenAdded };
            settings.push(entry.setting(counts, entry.value.clone()).only_with("tsc"));
        }
    }
    Some(settings)
}

/// The value with which an option makes `tsc` find more faults, if it is about finding them.
fn strict_value_of(option: &str) -> Option<bool> {
    let starts = |list: &str| list.split(' ').any(|start| option.starts_with(start));
    if starts("noCheck noStrict noImplicitUseStrict skip suppress allowUn") {
        Some(false)
    } else if starts(
        "strict alwaysStrict noImplicit noUn noFallthrough noPropertyAccess exactOptional useUnknown checkJs",
    ) {
        Some(true)
    } else {
        None
    }
}

/// The values that name a source. One that only pins a version is an ordinary dependency.
fn redirects(tree: &Tree<'_>, paths: &str) -> Vec<Setting> {
    let mut settings = tree.values(Counts::WhenAdded, paths);
    settings.retain(|setting| !source(&setting.value).is_null());
    settings
}

/// Where a dependency comes from, if that is a path, an address or another package. Its version is left out.
fn source(version: &Value) -> Value {
    match version.as_str() {
        Some(text) if text.starts_with("catalog:") => Value::Null,
        Some(text) if text.starts_with("workspace:") && !text.contains(['/', '@']) => "workspace".into(),
        Some(text) if text.starts_with("npm:") => {
            text.rsplit_once('@').filter(|(name, _)| *name != "npm:").map_or(text, |(name, _)| name).into()
        }
        Some(text) if text.contains([':', '/']) || text.ends_with(".tgz") => text.split('#').next().into(),
        _ => Value::Null,
    }
}
