//! Import: work that was written down elsewhere becomes inbox specs. None is grilled, and no source is changed.

mod markdown;

use crate::factory::Draft;
use crate::spec::is_placeholder;

pub fn issue_id(number: u64) -> String {
    format!("issue-{number}")
}

/// It gets no check, since anybody can write an issue, and a check is a command that the user would run.
pub fn from_issue(number: u64, title: &str, body: &str, url: &str) -> Draft {
    let mut criteria = markdown::criteria(&markdown::sections(body));
    criteria.retain(|criterion| !is_placeholder(criterion));
    let context = format!("From {url}\n\n{body}");
    Draft { id: Some(issue_id(number)), title: title.to_owned(), criteria, context, ..Draft::default() }
}
