//! A GitHub issue: one spec.

use std::convert::Infallible;
use std::ops::ControlFlow;
use std::path::Path;
use std::time::Duration;

use serde::Deserialize;

use super::item::Item;
use super::markdown;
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

pub fn issue_id(number: u64) -> String {
    format!("issue-{number}")
}

pub fn from_issue(number: u64, title: &str, body: &str, url: &str) -> Draft {
    let mut draft = draft_of(number, title, body, url);
    draft.criteria.retain(|criterion| !is_placeholder(criterion));
    draft
}

fn draft_of(number: u64, title: &str, body: &str, url: &str) -> Draft {
    Draft {
        id: Some(issue_id(number)),
        title: title.to_owned(),
        criteria: markdown::criteria(&markdown::sections(body)),
        context: format!("From {url}\n\n{body}"),
        imported_from: Some(url.to_owned()),
        ..Draft::default()
    }
}

/// An issue's URL, `#12` or `12`.
pub fn is_reference(typed: &str) -> bool {
    (typed.starts_with("http") && typed.contains("/issues/")) || typed.trim_start_matches('#').parse::<u64>().is_ok()
}

pub fn read(cwd: &Path, typed: &str) -> Result<Item> {
    let Issue { number, title, body, url, state, labels } = ask_gh(cwd, typed)?;
    let (body, issues) = (body.unwrap_or_default(), url.rsplit_once('/').unwrap_or_default().0);
    let labels: Vec<String> = labels.into_iter().map(|label| label.name).collect();
    Ok(Item {
        after: waits_for(&body).into_iter().map(|other| format!("{issues}/{other}")).collect(),
        is_done: state.eq_ignore_ascii_case("closed"),
        unmapped: Vec::from_iter(
            (!labels.is_empty()).then(|| format!("labels have no place in a spec: {}", labels.join(", "))),
        ),
        draft: draft_of(number, &title, &body, &url),
        key: url,
    })
}

fn ask_gh(cwd: &Path, typed: &str) -> Result<Issue> {
    let gh = env::find_program("gh").ok_or_else(|| {
        Error::usage(Code::NoSuchProgram, "importing an issue needs `gh`")
            .hint("install the GitHub CLI, and run `gh auth login`")
    })?;
    let arguments =
        ["issue", "view", "--json", "number,title,body,url,state,labels", "--", typed.trim_start_matches('#')];
    let job =
        Job::new([gh.into_os_string()].into_iter().chain(arguments.map(Into::into)), cwd, Duration::from_secs(60));
    let (mut answer, mut complaint) = (Tail::new(fs::MIB as usize), Tail::new(1024));
    let ending = process::run::<Infallible>(job, |output| {
        if matches!(output, Output::Stderr(_)) { &mut complaint } else { &mut answer }.push(output.bytes());
        ControlFlow::Continue(())
    })?;
    let issue = serde_json::from_str(&answer.into_text()).ok().filter(|_| ending == Ending::Exited(0));
    issue.ok_or_else(|| {
        Error::failed(
            Code::Gh,
            format!("gh did not give the issue {typed}: {}", text::one_line(&complaint.into_text())),
        )
        .hint("check the number, and `gh auth status`")
    })
}

/// From lines such as `Depends on #3 and #4`.
fn waits_for(body: &str) -> Vec<u64> {
    let body = body.to_lowercase();
    let rests =
        body.lines().filter_map(|line| Some(line.split_once("depends on").or(line.split_once("blocked by"))?.1));
    let words = rests.flat_map(|rest| rest.split(". ").next().unwrap_or_default().split([' ', ',', ':', '.']));
    words.filter_map(|word| word.strip_prefix('#')?.parse().ok()).collect()
}
