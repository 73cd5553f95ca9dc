//! One lesson, and its file.

use jiff::{SignedDuration, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::code::Code;
use crate::base::error::Result;
use crate::base::finding::Finding;
use crate::base::ids::BranchName;
use crate::base::{text, yaml};
use crate::proof::rules::Globs;
use crate::spec;

pub const MAX_LESSON_CHARS: usize = 1000;
pub const MAX_PATHS: usize = 16;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "Standing")]
pub enum LessonStatus {
    Proposed,
    Accepted,
    Expired,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Lesson {
    pub id: String,
    pub status: LessonStatus,
    pub text: String,
    /// What it is about. With none, it is about everything.
    pub paths: Vec<String>,
    /// The spec whose run proposed it.
    pub spec: Option<String>,
    pub expires: String,
    pub path: String,
    pub branch: Option<BranchName>,
}

/// A lesson's front matter.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Keys {
    version: Option<u32>,
    spec: Option<String>,
    #[serde(default)]
    paths: Vec<String>,
    expires: String,
}

impl Lesson {
    pub(super) fn parse(path: &str, content: &str) -> Result<Self, Finding> {
        let bad = |line, why: &str| {
            Finding::error(Code::BadLesson, line, why)
                .hint("give it front matter with `expires: YYYY-MM-DD`, then a few sentences")
        };
        let (node, body) = spec::split_front_matter(content)?.ok_or_else(|| bad(1, "it has no front matter"))?;
        let Keys { version, spec, paths, expires } = node.read()?;
        let line = node.get("expires").map_or(1, |node| node.line);
        let end = expires.parse::<jiff::civil::Date>().map_err(|_| bad(line, "`expires` is not a date"))?;
        let text = text::one_line(body);
        if version > Some(1) {
            return Err(Finding::error(Code::NewerFormat, 1, "a newer version wrote it").hint("upgrade loop-factory"));
        }
        if text.is_empty() || text.chars().count() > MAX_LESSON_CHARS {
            return Err(bad(line, &format!("a lesson holds from 1 to {MAX_LESSON_CHARS} characters")));
        }
        let status = if end.to_string() < date_in(0) { LessonStatus::Expired } else { LessonStatus::Accepted };
        let id = text::file_name(path).trim_end_matches(".md").to_owned();
        Ok(Self { id, status, text, paths, spec, expires: end.to_string(), path: path.to_owned(), branch: None })
    }

    pub(super) fn encode(&self) -> String {
        let paths: Vec<String> = self.paths.iter().map(|path| yaml::quote_strictly(path)).collect();
        let spec = match &self.spec {
            Some(spec) => format!("spec: {}\n", yaml::quote(spec)),
            None => String::new(),
        };
        format!(
            "---\nversion: 1\n{spec}paths: [{}]\nexpires: {}\n---\n\n{}\n",
            paths.join(", "),
            self.expires,
            self.text
        )
    }

    /// How closely it bears on a spec. `None` where both name paths, and they share none.
    pub(super) fn relevance(&self, scope: &[String], description: &str) -> Option<Relevance> {
        if self.paths.is_empty() {
            Some(Relevance::General)
        } else if !scope.is_empty() {
            let overlaps = covers_any(scope, &self.paths) || covers_any(&self.paths, scope);
            overlaps.then_some(Relevance::SamePaths)
        } else if self.paths.iter().any(|path| description.contains(path.as_str())) {
            Some(Relevance::SamePaths)
        } else {
            Some(Relevance::Unknown)
        }
    }
}

/// How closely a lesson bears on a spec, closest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Relevance {
    SamePaths,
    /// The lesson is about everything.
    General,
    /// The spec has no scope, and mentions none of the lesson's paths.
    Unknown,
}

fn covers_any(patterns: &[String], paths: &[String]) -> bool {
    let globs = Globs::new(patterns);
    paths.iter().any(|path| {
        let before_wildcard = path.split('*').next().unwrap_or(path).trim_end_matches('/');
        globs.covers(before_wildcard) || globs.covers(path)
    })
}

/// The date this many days from today, in UTC.
pub fn date_in(days: u16) -> String {
    let time = Timestamp::now().checked_add(SignedDuration::from_hours(24 * i64::from(days)));
    time.unwrap_or(Timestamp::MAX).strftime("%Y-%m-%d").to_string()
}
