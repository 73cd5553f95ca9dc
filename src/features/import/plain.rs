//! A markdown file of no particular tool: one spec.

use super::{Item, Source, markdown};
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::yaml::{Node, Value};
use crate::factory::Draft;
use crate::spec;

pub fn read(source: &Source<'_>) -> Result<Item> {
    let (shown, content) = (source.shown(), source.text()?);
    if content.trim().is_empty() {
        return Err(Error::usage(Code::NothingToImport, format!("{shown} is empty")).hint("write the work down first"));
    }
    let (keys, body) = spec::split_front_matter(&content).map_err(|finding| finding.at(&shown))?.unzip();
    let (body, keys) = (body.unwrap_or(&content), Keys(keys));
    let sections = markdown::sections(body);
    let heading = sections.iter().find(|section| section.level > 0 && !markdown::names_criteria(section));
    let stem = source.path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let title = keys.text("title").or(heading.map(|section| section.heading.clone())).unwrap_or(stem);
    let draft = Draft {
        title,
        criteria: markdown::criteria(&sections),
        priority: keys.text("priority"),
        context: format!("From {shown}\n\n{body}"),
        ..Draft::default()
    };
    Ok(Item {
        key: format!("markdown:{shown}"),
        unmapped: keys.all_but(&["title", "priority"]),
        draft,
        ..Item::default()
    })
}

/// A source's front matter, if it has any.
pub struct Keys(pub Option<Node>);

impl Keys {
    pub fn text(&self, key: &str) -> Option<String> {
        self.list(key).into_iter().next()
    }

    pub fn list(&self, key: &str) -> Vec<String> {
        let items = self.0.iter().filter_map(|keys| keys.get(key)).flat_map(Node::items);
        items.filter_map(Node::text).map(str::to_owned).collect()
    }

    /// A remark on each other key that says something.
    pub fn all_but(&self, known: &[&str]) -> Vec<String> {
        let Some(Node { value: Value::Map(fields), .. }) = &self.0 else { return Vec::new() };
        let others = fields.iter().filter(|field| !known.iter().any(|key| key.eq_ignore_ascii_case(&field.key)));
        let remark = |key: &String| format!("`{key}` has no place in a spec: {}", self.list(key).join(", "));
        others.filter(|field| !field.node.items().is_empty()).map(|field| remark(&field.key)).collect()
    }
}
