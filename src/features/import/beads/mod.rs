//! Reads Beads' `issues.jsonl` as a spec for each open issue. An epic stands for the issues in it.

mod issue;
mod tracker;

use self::issue::Issue;
use self::tracker::Tracker;
use super::item::{Item, Skip};
use super::json::Document;
use super::source::Source;
use crate::base::error::Result;

pub fn read(source: &Source<'_>) -> Result<Vec<Result<Item>>> {
    let document = Document::new(source.shown(), source.tracker_text()?);
    let mut read = Vec::new();
    let mut issues = Vec::new();
    for line in document.lines() {
        match line.and_then(|record| Issue::read(&record)) {
            Ok(issue) => issues.push(issue),
            Err(error) => read.push(Err(error)),
        }
    }
    let tracker = Tracker::of(issues);
    for issue in tracker.issues() {
        read.push(item_of(issue, &tracker));
    }
    Ok(read)
}

fn key_of(id: &str) -> String {
    format!("beads:{id}")
}

fn item_of(issue: &Issue, tracker: &Tracker) -> Result<Item> {
    let key = key_of(&issue.id);
    if let Some(skip) = &issue.skip {
        return Ok(Item::skipped(key, skip.clone()));
    }
    if tracker.is_container(issue) {
        return Ok(Item::skipped(key, Skip::NoWork("it is an epic: the issues in it are its work".into())));
    }
    let mut draft = issue.draft.clone();
    if let Some(parent) = tracker.parent_of(issue) {
        draft.context.push_str(&format!("\n\n## Part of {}\n\n{}", parent.id, parent.summary));
    }
    let after = tracker.blockers_of(issue)?.into_iter().map(key_of).collect();
    Ok(Item { key, place: issue.place.clone(), after, skip: None, draft, unmapped: issue.unmapped.clone() })
}
