//! Reads a GitHub issue as one spec.

use std::convert::Infallible;
use std::ops::ControlFlow;
use std::path::Path;
use std::time::Duration;

use serde::Deserialize;

use super::item::{Item, Skip};
use super::{criteria, markdown, waiting};
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::text;
use crate::factory::Draft;
use crate::host::process::{Ending, Job, Output};
use crate::host::stream::Tail;
use crate::host::{env, fs, process};
use crate::spec::is_placeholder;

#[derive(Deserialize)]
struct Issue {
    number: u64,
    title: String,
    body: Option<String>,
    url: String,
    #[serde(default)]
    state: String,
    #[serde(default)]
    labels: Vec<Label>,
}

#[derive(Deserialize)]
struct Label {
    name: String,
}

/// The id of the spec that an issue becomes.
pub fn issue_id(number: u64) -> String {
    format!("issue-{number}")
}

/// An issue as a draft that is ready to file, with no placeholder among its criteria.
pub fn from_issue(number: u64, title: &str, body: &str, url: &str) -> Draft {
    let mut draft = draft_of(number, title, body, url);
    draft.criteria.retain(|criterion| !is_placeholder(criterion));
    draft
}

fn draft_of(number: u64, title: &str, body: &str, url: &str) -> Draft {
    Draft {
        id: Some(issue_id(number)),
        title: title.to_owned(),
        criteria: criteria::in_document(&markdown::sections(body)),
        context: format!("From {url}\n\n{body}"),
        imported_from: Some(url.to_owned()),
        ..Draft::default()
    }
}

/// Whether the text names an issue: its URL, `#12` or `12`.
pub fn is_reference(typed: &str) -> bool {
    (typed.starts_with("http") && typed.contains("/issues/")) || typed.trim_start_matches('#').parse::<u64>().is_ok()
}

pub fn read(cwd: &Path, typed: &str) -> Result<Item> {
    let Issue { number, title, body, url, state, labels } = ask_gh(cwd, typed)?;
    let body = body.unwrap_or_default();
    let (issues_url, _) = url.rsplit_once('/').unwrap_or_default();
    let mut unmapped = Vec::new();
    if !labels.is_empty() {
        let names: Vec<String> = labels.into_iter().map(|label| label.name).collect();
        unmapped.push(format!("labels have no place in a spec: {}", names.join(", ")));
    }
    Ok(Item {
        after: waits_for(&body).into_iter().map(|other| format!("{issues_url}/{other}")).collect(),
        skip: Skip::of_status(&state),
        place: url.clone(),
        unmapped,
        draft: draft_of(number, &title, &body, &url),
        key: url,
    })
}

fn ask_gh(cwd: &Path, typed: &str) -> Result<Issue> {
    let Some(gh) = env::find_program("gh") else {
        return Err(Error::usage(Code::NoSuchProgram, "importing an issue needs `gh`")
            .hint("install the GitHub CLI, and run `gh auth login`"));
    };
    let arguments =
        ["issue", "view", "--json", "number,title,body,url,state,labels", "--", typed.trim_start_matches('#')];
    let command = [gh.into_os_string()].into_iter().chain(arguments.map(Into::into));
    let job = Job::new(command, cwd, Duration::from_secs(60));
    let mut stdout = Tail::new(fs::MIB as usize);
    let mut stderr = Tail::new(1024);
    let ending = process::run::<Infallible>(job, |output| {
        let stream = if matches!(output, Output::Stderr(_)) { &mut stderr } else { &mut stdout };
        stream.push(output.bytes());
        ControlFlow::Continue(())
    })?;
    if ending == Ending::Exited(0)
        && let Ok(issue) = serde_json::from_str(&stdout.into_text())
    {
        return Ok(issue);
    }
    let message = format!("gh did not give the issue {typed}: {}", text::one_line(&stderr.into_text()));
    Err(Error::failed(Code::Gh, message).hint("check the number, and `gh auth status`"))
}

/// The issues that one waits for, from lines such as `Depends on #3 and #4`.
fn waits_for(body: &str) -> Vec<u32> {
    let number_of = |word: &str| word.strip_prefix('#')?.parse().ok();
    body.to_lowercase().lines().flat_map(|line| waiting::waited_for(line, number_of)).collect()
}
