//! Reads one document strictly. A field that asks for something and that nothing here reads is an error.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_ignored::Path as Route;

use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::finding::Finding;
use crate::base::text::Text;
use crate::base::yaml::{Node, Value};
use crate::base::{text, yaml};
use crate::config::project::Project;
use crate::host::fs;

const API_VERSION: &str = "loopwright.dev/v1alpha1";
const MAX_BYTES: u64 = 64 * 1024;

pub struct Document {
    pub file: PathBuf,
    shown_as: String,
    root: Node,
    /// The digest of the very bytes that were parsed, so that nothing can change between the two.
    pub sha256: String,
}

#[derive(Deserialize)]
pub(super) struct Metadata {
    pub name: String,
}

impl Document {
    /// Opens a document that must be of one of these kinds.
    pub fn open(file: &Path, kinds: &[&str]) -> Result<Self> {
        let shown_as = file.display().to_string();
        let file = fs::canonical(file)?;
        let (sha256, root) = digest_and_parse(&file).map_err(|finding| finding.at(&shown_as))?;
        let document = Self { file, shown_as, root, sha256 };
        if document.text_at("apiVersion") != Some(API_VERSION) {
            return Err(document.invalid("apiVersion", &format!("it must be `{API_VERSION}`")));
        }
        if !document.text_at("kind").is_some_and(|kind| kinds.contains(&kind)) {
            return Err(document.invalid("kind", &format!("it must be `{}`", kinds.join("` or `"))));
        }
        Ok(document)
    }

    /// Opens a document that must lie outside the repository, so that whoever can commit cannot edit it.
    pub fn open_trusted(file: &Path, kind: &str, project: &Project) -> Result<Self> {
        let top = project.root.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(&project.root);
        let folder = fs::canonical(file.parent().unwrap_or(file))?;
        if fs::canonical(file)?.starts_with(top) || folder.starts_with(top) {
            return Err(Error::refused(Code::UntrustedFile, format!("{} is inside the repository", file.display()))
                .hint(format!("keep a {kind} outside it, where no commit can change it")));
        }
        Self::open(file, &[kind])
    }

    /// The node of a field such as `spec.roles.0.tools`.
    fn node(&self, field: &str) -> Option<&Node> {
        field.split('.').try_fold(&self.root, child)
    }

    /// The node of a field, or else the deepest that exists on the way to it.
    fn nearest_node(&self, field: &str) -> &Node {
        let mut node = &self.root;
        for key in field.split('.') {
            let Some(next) = child(node, key) else { break };
            node = next;
        }
        node
    }

    pub fn text_at(&self, field: &str) -> Option<&str> {
        self.node(field)?.text()
    }

    fn locate(&self, field: &str) -> String {
        format!("{}:{}: `{field}`", self.shown_as, self.nearest_node(field).line)
    }

    /// The error for a field that is wrong.
    pub fn invalid(&self, field: &str, why: &str) -> Error {
        Error::usage(Code::BadValue, format!("{}: {why}", self.locate(field))).hint("correct it")
    }

    /// The error for a field that asks for something that the factory does not do.
    pub fn cannot_honour(&self, field: &str, why: &str) -> Error {
        Error::usage(Code::CannotHonour, format!("{} cannot be honoured: {why}", self.locate(field)))
            .hint("change it or remove it")
    }

    /// Adds to a refusal the place of the field that asked for what is refused.
    pub fn refuse(&self, field: &str, refusal: Error) -> Error {
        Error { message: format!("{}: {}", self.locate(field), refusal.message), ..refusal }
    }

    /// Reads the document as a type. Fields that the type leaves unread are reported before a value that does not fit.
    pub fn read<T: DeserializeOwned>(&self) -> Result<T> {
        let mut unread = Vec::new();
        let read = serde_ignored::deserialize(&self.root, |route| unread.push(dotted(&route)));
        unread.retain(|field| !self.is_envelope(field) && !self.node(field).is_some_and(asks_nothing));
        if !unread.is_empty() {
            let lines: Vec<String> =
                unread.iter().take(30).map(|field| format!("{} cannot be honoured", self.locate(field))).collect();
            return Err(Error::usage(Code::CannotHonour, lines.join("\n"))
                .hint("check the spelling, or remove what the factory does not do"));
        }
        Ok(read.map_err(|mismatch| self.root.finding(mismatch).at(&self.shown_as))?)
    }

    /// Whether a field is the `apiVersion` or the `kind` of this document, or of one nested in it.
    fn is_envelope(&self, field: &str) -> bool {
        matches!(field.rsplit('.').next(), Some("apiVersion" | "kind"))
            && self.text_at(field).is_some_and(|text| text == API_VERSION || text.starts_with(char::is_uppercase))
    }
}

fn digest_and_parse(file: &Path) -> Result<(String, Node), Finding> {
    let bytes = fs::read(file, MAX_BYTES)?.unwrap_or_default();
    let sha256 = text::sha256(&bytes);
    let root = yaml::parse_strictly(&Text::decode(bytes)?.content)?;
    Ok((sha256, root))
}

/// A map's value by its key, or a list's item by its place.
fn child<'n>(node: &'n Node, key: &str) -> Option<&'n Node> {
    node.get(key).or_else(|| node.items().get(key.parse::<usize>().ok()?))
}

/// Spells a route as a field, such as `spec.roles.0.tools`.
fn dotted(route: &Route<'_>) -> String {
    let field = match route {
        Route::Root => String::new(),
        Route::Seq { parent, index } => format!("{}.{index}", dotted(parent)),
        Route::Map { parent, key } => format!("{}.{key}", dotted(parent)),
        Route::Some { parent } | Route::NewtypeStruct { parent } | Route::NewtypeVariant { parent } => dotted(parent),
    };
    field.trim_start_matches('.').to_owned()
}

fn asks_nothing(node: &Node) -> bool {
    match &node.value {
        Value::Null => true,
        Value::Text(text) => ["false", "disabled", "off"].contains(&text.to_lowercase().as_str()),
        Value::List(items) => items.is_empty(),
        Value::Map(fields) => fields.iter().all(|field| asks_nothing(&field.node)),
    }
}
