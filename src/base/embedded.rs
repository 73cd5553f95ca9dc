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

    /// The names of the files at the folder's top level.
    pub fn names(&'static self) -> impl Iterator<Item = &'static str> {
        self.0.files().filter_map(|file| file.path().to_str())
    }
}
