//! The JUnit reports that a build writes in each of its modules, and the classes that it could not compile.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::SystemTime;

use crate::host::fs;
use crate::proof::results::{MAX_TESTS, Pattern, Run, Site, junit};

/// How far below the project's folder a build may start, and how far a module may lie.
const BUILD_DEPTH: usize = 2;
const MODULE_DEPTH: usize = 8;

static SOURCE: Pattern = Pattern::new("src/", r"^(.*?)src/(\w+)/(?:java|kotlin|groovy|scala)/(.*/)?([^/]+)\.\w+$");

/// Where one build tool keeps things.
pub struct Layout {
    pub build_files: &'static [&'static str],
    /// In each module. The reports are in them, or one folder further down.
    pub report_folders: &'static [&'static str],
}

/// Every report there is at one moment, by its module and its path, with when it was written.
#[derive(Default)]
pub struct Reports {
    files: BTreeMap<(String, String), Option<SystemTime>>,
    modules_with_tests: BTreeSet<String>,
}

impl Reports {
    pub fn find(layout: &Layout, site: &Site) -> Self {
        let mut found = Self::default();
        let has_build =
            |folder: &String| layout.build_files.iter().any(|name| site.directory.join(folder).join(name).is_file());
        if !folders_in(&site.directory, BUILD_DEPTH).iter().any(has_build) {
            return found;
        }
        for module in folders_in(&site.directory, MODULE_DEPTH) {
            if has_build(&module) && site.directory.join(&module).join("src/test").is_dir() {
                found.modules_with_tests.insert(module.clone());
            }
            for folder in layout.report_folders.iter().map(|folder| site.directory.join(&module).join(folder)) {
                for entry in fs::walk(&folder, 2).flatten() {
                    let name = entry.file_name().to_string_lossy();
                    if name.starts_with("TEST-")
                        && name.ends_with(".xml")
                        && !entry.path().parent().is_some_and(is_copy)
                    {
                        let written = entry.metadata().ok().and_then(|metadata| metadata.modified().ok());
                        found.files.insert((module.clone(), site.relative(&entry.path().to_string_lossy())), written);
                    }
                }
            }
        }
        found
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.files.keys().map(|(_, path)| path.as_str())
    }

    /// One run for each report that was written since `before`.
    pub fn runs_since(&self, before: &Self, site: &Site, build_failed: bool) -> Vec<Run> {
        let mut runs = Vec::new();
        let mut silent_modules = self.modules_with_tests.clone();
        let mut tests = 0;
        for (place @ (module, path), written) in &self.files {
            if before.files.get(place) == Some(written) || tests > MAX_TESTS {
                continue;
            }
            let xml = fs::read_nofollow(&site.directory, path, junit::MAX_BYTES);
            let run = xml.and_then(|xml| junit::read(&xml, module)).unwrap_or(Run::default().unfinished());
            tests += run.cases.len();
            runs.push(run);
            silent_modules.remove(module);
        }
        // A build stops at the first module that fails.
        if build_failed && !runs.is_empty() && !silent_modules.is_empty() {
            runs.push(Run::default().unfinished());
        }
        runs
    }
}

/// TestNG writes each class's results a second time.
fn is_copy(folder: &Path) -> bool {
    folder.ends_with("junitreports")
}

/// The folders that may be modules, each ending in `/`. The first is the top, which is empty.
fn folders_in(top: &Path, max_depth: usize) -> Vec<String> {
    let mut folders = vec![String::new()];
    let mut next = 0;
    while let Some(folder) = folders.get(next).cloned() {
        next += 1;
        if folder.matches('/').count() >= max_depth {
            break;
        }
        for entry in fs::walk(&top.join(&folder), 1).flatten().filter(|entry| entry.depth() == 1) {
            let name = entry.file_name().to_string_lossy();
            let is_sources = folder.ends_with("src/") && ["main", "test"].contains(&&*name);
            let is_output = name.starts_with('.') || ["target", "build", "node_modules"].contains(&&*name);
            if entry.file_type().is_dir() && !is_sources && !is_output {
                folders.push(format!("{folder}{name}/"));
            }
        }
    }
    folders
}

/// How the ids start of the tests that a source file with a fault in it keeps from being built.
pub fn unbuilt_with(source: &str, site: &Site) -> Vec<String> {
    let path = site.relative(source);
    let Some([module, source_set, package, class]) = SOURCE.parts(&path) else { return Vec::new() };
    let package = package.replace('/', ".");
    if source_set == "main" {
        vec![module.to_owned()]
    } else if class.starts_with("Test") || ["Test", "Tests", "IT", "Spec"].iter().any(|end| class.ends_with(end)) {
        vec![format!("{module}{package}{class}::"), format!("{module}{package}{class}$")]
    } else {
        vec![format!("{module}{package}")]
    }
}
