//! The folders that the project's own build scripts write to. Cargo runs a script again over what it wrote before, so a
//! file that it no longer makes would stay.

use std::path::Path;

use crate::base::error::Result;
use crate::host::fs;
use crate::proof::language::Rebuild;
use crate::proof::language::manifest::Format;

/// Removes each such folder whose script the changes may cause to run again.
pub fn remove_stale_output(rebuild: &Rebuild<'_>) -> Result<()> {
    let folders = build_folders(rebuild);
    for manifest in rebuild.manifests.iter().map(Path::new).filter(|path| path.ends_with("Cargo.toml")) {
        let text = fs::read_nofollow(rebuild.files, &manifest.to_string_lossy(), fs::MIB).unwrap_or_default();
        let parsed = Format::Toml.parse(&text).unwrap_or_default();
        let Some(name) = parsed["package"]["name"].as_str() else { continue };
        let package = manifest.parent().unwrap_or(Path::new(""));
        let script = package.join(parsed["package"]["build"].as_str().unwrap_or("build.rs"));
        let mut helpers = parsed["build-dependencies"].as_object().into_iter().flatten();
        let may_use_own_crates = helpers.any(|(_, source)| !source["path"].is_null() || !source["workspace"].is_null());

        let is_its_own =
            |folder: &&String| folder.rsplit_once('-').is_some_and(|(start, _)| start.ends_with(&format!("/{name}")));
        for folder in folders.iter().filter(is_its_own) {
            let Some(printed) = fs::read_nofollow(rebuild.files, &format!("{folder}/output"), 8 * fs::MIB) else {
                continue;
            };
            let watched = printed.lines().filter_map(|line| Some(line.split_once("rerun-if-changed=")?.1));
            let mut inputs: Vec<_> =
                watched.map(|path| fs::without_dots(&rebuild.files.join(package).join(path))).collect();
            if inputs.is_empty() {
                inputs.push(rebuild.files.join(package));
            }
            inputs.extend([&script, &package.join("build"), manifest].map(|path| rebuild.files.join(path)));
            let is_an_input = |path: &&str| inputs.iter().any(|input| rebuild.files.join(path).starts_with(input));
            let is_another_crate_s =
                |path: &&str| path.ends_with(".rs") && !Path::new(path).starts_with(package.join("src"));
            if rebuild.changed.iter().any(|path| is_an_input(path) || (may_use_own_crates && is_another_crate_s(path)))
            {
                fs::clear_path(rebuild.files, folder)?;
            }
        }
    }
    Ok(())
}

/// Each `target/[PLATFORM/]PROFILE/build/PACKAGE-HASH`, from the top of the checkout.
fn build_folders(rebuild: &Rebuild<'_>) -> Vec<String> {
    let below = |folder: &String| {
        let names = fs::names_in(&rebuild.files.join(folder));
        Vec::from_iter(names.iter().map(|name| format!("{folder}/{name}")))
    };
    let first = below(&rebuild.project.join("target").to_string());
    let second: Vec<String> = first.iter().flat_map(below).collect();
    first.iter().chain(&second).flat_map(|profile| below(&format!("{profile}/build"))).collect()
}
