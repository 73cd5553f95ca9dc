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
use crate::spec::Spec;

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

impl Lesson {
    pub(super) fn parse(path: &str, content: &str) -> Result<Self, Finding> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Keys {
            version: Option<u32>,
            spec: Option<String>,
            #[serde(default)]
            paths: Vec<String>,
            expires: String,
        }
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
        let spec = self.spec.iter().map(|spec| format!("spec: {}\n", yaml::quote(spec))).collect::<String>();
        format!(
            "---\nversion: 1\n{spec}paths: [{}]\nexpires: {}\n---\n\n{}\n",
            paths.join(", "),
            self.expires,
            self.text
        )
    }

    /// Higher is closer. `None` where both name paths, and they share none.
    pub(super) fn relevance(&self, spec: &Spec, spec_text: &str) -> Option<u8> {
        let scope = &spec.scope.writable;
        let covers = |wide: &[String], narrow: &[String]| {
            let globs = Globs::new(wide);
            narrow.iter().any(|path| {
                globs.covers(path.split('*').next().unwrap_or(path).trim_end_matches('/')) || globs.covers(path)
            })
        };
        match () {
            () if self.paths.is_empty() => Some(1),
            () if !scope.is_empty() => (covers(scope, &self.paths) || covers(&self.paths, scope)).then_some(2),
            () => Some(if self.paths.iter().any(|path| spec_text.contains(path.as_str())) { 2 } else { 0 }),
        }
    }
}

pub fn date_in(days: u16) -> String {
    let time = Timestamp::now().checked_add(SignedDuration::from_hours(24 * i64::from(days)));
    time.unwrap_or(Timestamp::MAX).strftime("%Y-%m-%d").to_string()
}
