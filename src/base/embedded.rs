//! The folders of readable files that are built into the binary.

use include_dir::{Dir, include_dir};

pub static ADAPTERS: Folder = Folder(include_dir!("$CARGO_MANIFEST_DIR/adapters"));
pub static CATALOG: Folder = Folder(include_dir!("$CARGO_MANIFEST_DIR/loops-catalog"));
pub static DEMO: Folder = Folder(include_dir!("$CARGO_MANIFEST_DIR/demo"));
pub static WEB: Folder = Folder(include_dir!("$CARGO_MANIFEST_DIR/web"));

pub struct Folder(Dir<'static>);

impl Folder {
    /// A file's text, which is empty if there is no such file.
    pub fn text(&'static self, path: &str) -> &'static str {
        self.0.get_file(path).and_then(|file| file.contents_utf8()).unwrap_or_default()
    }

    /// The names of the folders at the top level that hold a file of this name, in order.
    pub fn folders_with(&'static self, file: &str) -> impl Iterator<Item = &'static str> {
        let folders = self.0.dirs().filter(move |folder| folder.contains(folder.path().join(file)));
        folders.filter_map(|folder| folder.path().to_str())
    }

    /// The names of the files at the folder's top level.
    pub fn names(&'static self) -> impl Iterator<Item = &'static str> {
        self.0.files().filter_map(|file| file.path().to_str())
    }
}
