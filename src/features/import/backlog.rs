//! A Backlog.md task: one spec.

use super::front_matter::Keys;
use super::item::Item;
use super::markdown;
use super::source::Source;
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::factory::Draft;
use crate::spec;

const KNOWN: [&str; 8] =
    ["id", "title", "status", "dependencies", "priority", "ordinal", "created_date", "updated_date"];

pub fn is_task(file: &Source<'_>) -> bool {
    let content = file.text().unwrap_or_default().to_lowercase();
    ["\nid:", "\nstatus:", "\ndependencies:"].iter().all(|key| content.contains(key))
}

pub fn read(source: &Source<'_>) -> Result<Item> {
    let (shown, content) = (source.shown(), source.text()?);
    let (keys, body) = spec::split_front_matter(&content).map_err(|finding| finding.at(&shown))?.unzip();
    let keys = Keys(keys);
    let id = keys.text("id").ok_or_else(|| {
        Error::usage(Code::BadSource, format!("{shown}:1: a task needs an `id` in its front matter"))
            .hint("import it with `--from markdown`")
    })?;
    let lines = body.unwrap_or_default().lines().filter(|line| !(line.starts_with("<!--") && line.ends_with("-->")));
    let body = lines.collect::<Vec<_>>().join("\n");
    let unnumbered = |criterion: String| match criterion.strip_prefix('#').and_then(|rest| rest.split_once(' ')) {
        Some((number, rest)) if number.parse::<u32>().is_ok() => rest.to_owned(),
        _ => criterion,
    };
    let key = |id: &String| format!("backlog:{}", id.to_lowercase());
    Ok(Item {
        key: key(&id),
        after: keys.list("dependencies").iter().map(key).collect(),
        is_done: keys.text("status").is_some_and(|status| status.eq_ignore_ascii_case("done")),
        unmapped: keys.all_but(&KNOWN),
        draft: Draft {
            title: keys.text("title").unwrap_or_default(),
            id: Some(id),
            criteria: markdown::criteria(&markdown::sections(&body)).into_iter().map(unnumbered).collect(),
            priority: keys.text("priority"),
            context: format!("From {shown}\n\n{}", body.trim()),
            ..Draft::default()
        },
    })
}
