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
    /// Of the bytes that were parsed, so that nothing can change between the two.
    pub sha256: String,
}

#[derive(Deserialize)]
pub(super) struct Metadata {
    pub name: String,
}

impl Document {
    pub fn open(file: &Path, kinds: &[&str]) -> Result<Self> {
        let (shown_as, file) = (file.display().to_string(), fs::canonical(file)?);
        let read = || {
            let bytes = fs::read(&file, MAX_BYTES)?.unwrap_or_default();
            Ok((text::sha256(&bytes), yaml::parse_strictly(&Text::decode(bytes)?.content)?))
        };
        let (sha256, root) = read().map_err(|finding: Finding| finding.at(&shown_as))?;
        let document = Self { file, shown_as, root, sha256 };
        if document.text_at("apiVersion") != Some(API_VERSION) {
            return Err(document.invalid("apiVersion", &format!("it must be `{API_VERSION}`")));
        }
        if !document.text_at("kind").is_some_and(|kind| kinds.contains(&kind)) {
            return Err(document.invalid("kind", &format!("it must be `{}`", kinds.join("` or `"))));
        }
        Ok(document)
    }

    /// Whoever can commit must not be able to edit it.
    pub fn open_trusted(file: &Path, kind: &str, project: &Project) -> Result<Self> {
        let top = project.root.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(&project.root);
        let folder = fs::canonical(file.parent().unwrap_or(file))?;
        if fs::canonical(file)?.starts_with(top) || folder.starts_with(top) {
            return Err(Error::refused(Code::UntrustedFile, format!("{} is inside the repository", file.display()))
                .hint(format!("keep a {kind} outside it, where no commit can change it")));
        }
        Self::open(file, &[kind])
    }

    /// The nodes from the top towards a field such as `spec.roles.0.tools`, as far as they exist.
    fn walk(&self, field: &str) -> Vec<&Node> {
        let mut nodes = vec![&self.root];
        for key in field.split('.') {
            let Some(&node) = nodes.last() else { break };
            match node.get(key).or_else(|| node.items().get(key.parse::<usize>().ok()?)) {
                Some(next) => nodes.push(next),
                None => break,
            }
        }
        nodes
    }

    fn node(&self, field: &str) -> Option<&Node> {
        self.walk(field).get(field.split('.').count()).copied()
    }

    pub fn text_at(&self, field: &str) -> Option<&str> {
        self.node(field)?.text()
    }

    fn locate(&self, field: &str) -> String {
        format!("{}:{}: `{field}`", self.shown_as, self.walk(field).last().map_or(1, |node| node.line))
    }

    pub fn invalid(&self, field: &str, why: &str) -> Error {
        Error::usage(Code::BadValue, format!("{}: {why}", self.locate(field))).hint("correct it")
    }

    pub fn cannot_honour(&self, field: &str, why: &str) -> Error {
        Error::usage(Code::CannotHonour, format!("{} cannot be honoured: {why}", self.locate(field)))
            .hint("change it or remove it")
    }

    /// Says where a refusal was asked for.
    pub fn refuse(&self, field: &str, refusal: Error) -> Error {
        Error { message: format!("{}: {}", self.locate(field), refusal.message), ..refusal }
    }

    pub fn read<T: DeserializeOwned>(&self) -> Result<T> {
        let mut unread = Vec::new();
        let read = serde_ignored::deserialize(&self.root, |route| unread.push(dotted(&route)));
        let read = read.map_err(|mismatch| self.root.finding(mismatch).at(&self.shown_as));
        let is_envelope = |field: &str| {
            matches!(field.rsplit('.').next(), Some("apiVersion" | "kind"))
                && self.text_at(field).is_some_and(|text| text == API_VERSION || text.starts_with(char::is_uppercase))
        };
        unread.retain(|field| !is_envelope(field) && !self.node(field).is_some_and(asks_nothing));
        if unread.is_empty() {
            return Ok(read?);
        }
        let lines: Vec<String> =
            unread.iter().take(30).map(|field| format!("{} cannot be honoured", self.locate(field))).collect();
        Err(Error::usage(Code::CannotHonour, lines.join("\n"))
            .hint("check the spelling, or remove what the factory does not do"))
    }
}

fn dotted(route: &Route<'_>) -> String {
    let below = |parent: &Route<'_>, key: &dyn std::fmt::Display| {
        format!("{}.{key}", dotted(parent)).trim_start_matches('.').to_owned()
    };
    match route {
        Route::Root => String::new(),
        Route::Seq { parent, index } => below(parent, index),
        Route::Map { parent, key } => below(parent, key),
        Route::Some { parent } | Route::NewtypeStruct { parent } | Route::NewtypeVariant { parent } => dotted(parent),
    }
}

fn asks_nothing(node: &Node) -> bool {
    match &node.value {
        Value::Null => true,
        Value::Text(text) => ["false", "disabled", "off"].contains(&text.to_lowercase().as_str()),
        Value::List(items) => items.is_empty(),
        Value::Map(fields) => fields.iter().all(|field| asks_nothing(&field.node)),
    }
}
