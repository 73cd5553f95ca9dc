//! Packages that the user installed from their own checkout as copies, as `pip install ./lib` does.
//!
//! Lent as they are, they would have the checks test the user's code. So each of their modules is lent as a link to its
//! source in the checkout.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::base::error::Result;
use crate::host::fs;

/// Where a package's folder may have its modules.
const SOURCE_FOLDERS: [&str; 4] = ["src", "", "lib", "python"];

/// For paths below a folder of installed packages: the source in the user's checkout, or `None` to leave it out.
#[derive(Debug, Default)]
pub struct OwnCopies(BTreeMap<PathBuf, Option<PathBuf>>);

impl OwnCopies {
    pub fn in_site(site: &Path, checkout: &Path) -> Self {
        let mut replaced = BTreeMap::new();
        for metadata in fs::names_in(site).iter().filter(|name| name.ends_with(".dist-info")) {
            let Some(origin) = copied_from(site, metadata).filter(|origin| origin.starts_with(checkout)) else {
                continue;
            };
            let record = fs::read_nofollow(site, &format!("{metadata}/RECORD"), 8 * fs::MIB).unwrap_or_default();
            let is_compiled = record.contains(".so,");
            let source_of = |module: &Path| {
                let mut places = SOURCE_FOLDERS.iter().map(|folder| origin.join(folder).join(module));
                places.find(|place| !is_compiled && place.exists())
            };
            let modules = modules_in(&record, metadata);
            if !modules.iter().any(|module| source_of(module).is_some()) {
                // Set-up then sees that it is not installed.
                replaced.insert(metadata.into(), None);
            }
            replaced.extend(modules.into_iter().map(|module| (module.to_owned(), source_of(module))));
        }
        Self(replaced)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether a package has to be installed from the checkout, since no link can stand for it.
    pub fn need_an_install(&self) -> bool {
        self.0.keys().any(|path| path.extension().is_some_and(|kind| kind == "dist-info"))
    }

    /// Fills a new folder with links to all that the site has. `moved` gives a path of the user's checkout in another.
    pub fn link_site(&self, site: &Path, links: &Path, moved: &dyn Fn(&str) -> String) -> Result<()> {
        let mut unvisited = vec![PathBuf::new()];
        while let Some(folder) = unvisited.pop() {
            for path in fs::names_in(&site.join(&folder)).iter().map(|name| folder.join(name)) {
                match self.0.get(&path) {
                    Some(Some(source)) => fs::link(Path::new(&moved(&source.to_string_lossy())), &links.join(path))?,
                    Some(None) => {}
                    // A namespace that other packages may share.
                    None if self.0.keys().any(|module| module.starts_with(&path)) => unvisited.push(path),
                    None => fs::link(&site.join(&path), &links.join(path))?,
                }
            }
        }
        Ok(())
    }
}

/// The folder that a package was installed from, unless that install is editable.
fn copied_from(site: &Path, metadata: &str) -> Option<PathBuf> {
    let origin: Value =
        serde_json::from_str(&fs::read_nofollow(site, &format!("{metadata}/direct_url.json"), fs::MIB)?).ok()?;
    if !origin["dir_info"].is_object() || origin["dir_info"]["editable"] == true {
        return None;
    }
    let path = percent_encoding::percent_decode_str(origin["url"].as_str()?.strip_prefix("file://")?);
    fs::canonical(&fs::path_from(&Vec::from_iter(path))).ok()
}

/// The outermost packages, and the loose modules, among the installed files that a `RECORD` lists.
fn modules_in<'r>(record: &'r str, metadata: &str) -> BTreeSet<&'r Path> {
    let listed = record.lines().filter_map(|line| line.rsplitn(3, ',').last());
    let is_code = |file: &&str| !file.starts_with("..") && !file.starts_with(metadata) && !file.ends_with(".pyc");
    let files: BTreeSet<&Path> = listed.filter(is_code).map(Path::new).collect();
    let is_package = |folder: &&Path| files.contains(folder.join("__init__.py").as_path());
    files.iter().map(|file| file.ancestors().filter(is_package).last().unwrap_or(file)).collect()
}
