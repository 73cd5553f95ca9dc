//! Renders prompts from their templates. A spec's text is data in them, never a template.

use std::collections::BTreeSet;
use std::path::PathBuf;

use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment, UndefinedBehavior};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::agent::Agent;
use crate::base::code::Code;
use crate::base::embedded::ADAPTERS;
use crate::base::error::Result;
use crate::base::finding::Finding;
use crate::base::ids::{CommitId, Revision, TreeId};
use crate::base::paths::{ProjectPath, RepoPath};
use crate::base::text;
use crate::base::text::Text;
use crate::config::project;
use crate::config::project::Project;
use crate::host::fs::MIB;
use crate::host::git::Repository;
use crate::host::mask::Mask;
use crate::proof::Receipt;
use crate::spec::SpecId;
use crate::store::queue::{Entry, State};
use crate::store::record::{Acceptance, Candidate, Waiver};

const MAX_PATCH_BYTES: u64 = 200 * 1024;
const MAX_TEMPLATE_STEPS: u64 = 1_000_000;

#[derive(Debug, Serialize)]
pub struct Diff {
    pub from: Revision,
    pub to: Revision,
    pub files: Vec<RepoPath>,
    pub patch: String,
    pub truncated: bool,
}

impl Diff {
    /// Its later side, for a diff that ends at a tree.
    pub fn tree(&self) -> TreeId {
        TreeId::new(self.to.as_str())
    }

    pub fn between(project: &Project, repository: &Repository, from: Revision, to: Revision) -> Result<Self> {
        let left_out = project.bookkeeping(repository);
        let files = repository.changes(&from, &to, &left_out)?.into_iter().map(|change| change.path).collect();
        let patch = repository.patch(&from, &to, &left_out, MAX_PATCH_BYTES)?;
        let truncated = patch.len() as u64 == MAX_PATCH_BYTES;
        Ok(Self { from, to, files, patch: Mask::from_environment().apply(&String::from_utf8_lossy(&patch)), truncated })
    }
}

/// What the receipts say about the code as it is now.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[schemars(rename = "Standing")]
pub enum CheckStatus {
    Green,
    Red,
    Stale,
    NotRun,
    Manual,
}

#[derive(Serialize)]
pub struct Evidence<'a> {
    pub diff: Option<&'a Diff>,
    pub checks: CheckStatus,
    pub receipts: &'a [Receipt],
    pub waivers: Vec<Waiver>,
    pub rejections: Vec<&'a str>,
    pub candidate: Option<&'a Candidate>,
    /// A program will read the verdict.
    pub structured: bool,
    pub brief: &'a str,
}

/// Why an iteration did not do.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Feedback {
    pub cause: Cause,
    /// One line, with nothing in it that changes from one time to the next.
    pub summary: String,
    pub details: Vec<String>,
    pub agent_fault: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    Scope,
    Conflict,
    NoChange,
    Setup,
    Checks,
    HeldOut,
    Review,
    Gate,
}

impl Feedback {
    pub fn new(cause: Cause, summary: impl Into<String>, details: Vec<String>) -> Self {
        Self { cause, summary: summary.into(), details, agent_fault: None }
    }
}

/// What a run adds to the prompt.
#[derive(Serialize)]
pub struct Iteration<'a> {
    pub number: u32,
    pub of: u32,
    pub has_earlier_work: bool,
    pub base: &'a CommitId,
    pub regression: Vec<&'a str>,
    pub known_failures: &'a BTreeSet<String>,
    #[serde(rename = "setback")]
    pub feedback: Option<&'a Feedback>,
    pub loops: &'a [String],
    pub notes: &'a str,
    pub notes_path: PathBuf,
    pub question_path: PathBuf,
    /// `None` where no lessons are kept.
    pub lessons_path: Option<PathBuf>,
    /// This step's own instructions.
    pub brief: &'a str,
}

#[derive(Serialize)]
pub struct Built {
    pub id: SpecId,
    pub path: ProjectPath,
    pub state: State,
    pub text: String,
    pub files: Vec<RepoPath>,
    /// What has happened to those since.
    pub drift: Option<Value>,
}

pub fn implement(
    project: &Project,
    entry: &Entry,
    text: &Text,
    agent: &Agent,
    rejections: &[&str],
    lessons: &[String],
    run: Option<&Iteration<'_>>,
) -> Result<String> {
    let values = json!({"spec": spec_values(entry, text), "agent": agent_values(agent), "rejections": rejections, "lessons": lessons, "run": run});
    render_named(project, "implement.md", &values)
}

pub fn review(project: &Project, entry: &Entry, text: &Text, evidence: &Evidence<'_>) -> Result<String> {
    render_named(project, "review.md", &json!({"spec": spec_values(entry, text), "evidence": evidence}))
}

pub fn backprop(project: &Project, specs: &[Built], diff: Option<&Diff>, sandboxed: bool) -> Result<String> {
    render_named(project, "backprop.md", &json!({"specs": specs, "diff": diff, "sandboxed": sandboxed}))
}

pub fn commit_message(project: &Project, entry: &Entry, acceptance: &Acceptance) -> Result<String> {
    render_named(
        project,
        "commit.md",
        &json!({"spec": spec_values(entry, &entry.text(project)?), "acceptance": acceptance}),
    )
}

pub fn pull_request(
    project: &Project,
    entry: &Entry,
    text: &Text,
    acceptance: &Acceptance,
    run: &Value,
) -> Result<String> {
    render_named(
        project,
        "pull-request.md",
        &json!({"spec": spec_values(entry, text), "acceptance": acceptance, "run": run}),
    )
}

pub fn lessons(project: &Project, lessons: &[crate::store::memory::Lesson]) -> Result<String> {
    render_named(project, "lessons.md", &json!({"lessons": lessons}))
}

fn spec_values(entry: &Entry, text: &Text) -> Value {
    let spec = &entry.spec;
    json!({
        "id": spec.id,
        "title": spec.title,
        "path": entry.path,
        "risk": spec.risk,
        "criteria": spec.criteria,
        "checks": spec.verification.checks().iter().map(|check| &check.run).collect::<Vec<_>>(),
        "scope": spec.scope,
        "text": text.with_lf(),
    })
}

pub fn agent_values(agent: &Agent) -> Value {
    json!({"name": agent.name, "delegation": delegation(&agent.name)})
}

/// How an agent starts subagents, if that is known.
pub fn delegation(agent: &str) -> &'static str {
    ADAPTERS.text(&format!("{agent}/delegation.md")).trim()
}

/// The project's `factory/templates/<name>` if it has one, else the built-in template.
fn render_named(project: &Project, name: &str, values: &Value) -> Result<String> {
    let path = format!("{}/{name}", project::TEMPLATES);
    let source = project.read_text(&path, MIB)?.map(|text| text.with_lf());
    Ok(render(&path, source.as_deref().unwrap_or(ADAPTERS.text(&format!("prompts/{name}"))), values)?)
}

pub fn render(path: &str, source: &str, values: &Value) -> Result<String, Finding> {
    let render = || {
        let mut environment = Environment::new();
        let mut syntax = SyntaxConfig::builder();
        environment.set_syntax(syntax.trim_blocks(true).lstrip_blocks(true).keep_trailing_newline(true).build()?);
        environment.set_undefined_behavior(UndefinedBehavior::Strict);
        environment.set_auto_escape_callback(|_| AutoEscape::None);
        environment.set_fuel(Some(MAX_TEMPLATE_STEPS));
        environment.set_recursion_limit(100);
        environment.add_filter("fence", fence);
        environment.add_filter("markdown", text::as_markdown);
        environment.add_filter("yaml", crate::base::yaml::quote_strictly);
        environment.add_filter("shell", |word: &str| text::shell_word(word).into_owned());
        environment.set_loader(|name: &str| {
            let part = ADAPTERS.text(&format!("prompts/parts/{name}"));
            Ok((!part.is_empty()).then(|| part.to_owned()))
        });
        environment.render_str(source, Serde(values))
    };
    render().map_err(|error| {
        let message = format!("cannot render the template: {} {}", error.kind(), error.detail().unwrap_or_default());
        Finding::error(Code::BadTemplate, error.line().unwrap_or(1), message.trim())
            .at(path)
            .hint("correct it, or delete the file to use the built-in template")
    })
}

/// A code fence that nothing in the text can close.
fn fence(content: &str, language: Option<&str>) -> String {
    let longest = content.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let marks = "`".repeat((longest + 1).max(3));
    format!("{marks}{}\n{}\n{marks}", language.unwrap_or("text"), content.trim_end())
}
