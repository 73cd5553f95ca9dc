//! Reads a Backlog.md task as one spec.

use super::front_matter::FrontMatter;
use super::item::{Item, Skip, remark_on_status};
use super::source::Source;
use super::{criteria, markdown};
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::factory::Draft;

const KNOWN_KEYS: [&str; 8] =
    ["id", "title", "status", "dependencies", "priority", "ordinal", "created_date", "updated_date"];

pub fn is_task(file: &Source<'_>) -> bool {
    let content = file.text_to_guess_by();
    let has = |key: &str| content.contains(&format!("\n{key}:"));
    has("id") && has("status") && (has("dependencies") || file.parent().parent().name() == "backlog")
}

pub fn read(source: &Source<'_>) -> Result<Item> {
    let shown = source.shown();
    let content = source.text()?;
    let (keys, body) = FrontMatter::split(&content, &shown)?;
    let Some(id) = keys.text("id") else {
        return Err(Error::usage(Code::BadSource, format!("{shown}:1: a task needs an `id` in its front matter"))
            .hint("import it with `--from markdown`"));
    };
    let body = without_comment_lines(body);
    let status = keys.text("status").unwrap_or_default();
    let mut unmapped = keys.unmapped(&KNOWN_KEYS);
    unmapped.extend(remark_on_status(&status));
    Ok(Item {
        key: key_of(&id),
        place: shown.clone(),
        after: keys.list("dependencies").iter().map(|id| key_of(id)).collect(),
        skip: Skip::of_status(&status),
        unmapped,
        draft: Draft {
            title: keys.text("title").unwrap_or_default(),
            id: Some(id),
            criteria: criteria::in_document(&markdown::sections(&body)).into_iter().map(without_number).collect(),
            priority: keys.text("priority"),
            context: format!("From {shown}\n\n{}", body.trim()),
            ..Draft::default()
        },
    })
}

fn key_of(id: &str) -> String {
    format!("backlog:{}", id.to_lowercase())
}

fn without_comment_lines(body: &str) -> String {
    let lines: Vec<&str> = body.lines().filter(|line| !(line.starts_with("<!--") && line.ends_with("-->"))).collect();
    lines.join("\n")
}

/// Drops the `#1 ` that Backlog.md puts before a criterion.
fn without_number(criterion: String) -> String {
    match criterion.strip_prefix('#').and_then(|rest| rest.split_once(' ')) {
        Some((number, rest)) if number.parse::<u32>().is_ok() => rest.to_owned(),
        _ => criterion,
    }
}
