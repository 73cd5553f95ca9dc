//! One function for each template that a project may replace.

use serde::Serialize;
use serde_json::{Value, json};

use super::values::{AgentValues, SpecValues};
use super::{Built, Diff, Evidence, Iteration, agent_values, render};
use crate::agent::Agent;
use crate::base::embedded::ADAPTERS;
use crate::base::error::Result;
use crate::base::text::Text;
use crate::config::project;
use crate::config::project::Project;
use crate::host::fs::MIB;
use crate::host::mask;
use crate::spec::Spec;
use crate::store::attachments;
use crate::store::memory::Lesson;
use crate::store::queue::Entry;
use crate::store::record::{Acceptance, Judged};

pub fn implement(
    project: &Project,
    entry: &Entry,
    text: &Text,
    agent: &Agent,
    rejections: &[&str],
    lessons: &[String],
    run: Option<&Iteration<'_>>,
) -> Result<String> {
    #[derive(Serialize)]
    struct Values<'a> {
        spec: SpecValues<'a>,
        agent: AgentValues<'a>,
        rejections: &'a [&'a str],
        lessons: &'a [String],
        run: Option<&'a Iteration<'a>>,
    }
    let values = Values { spec: SpecValues::of(entry, text), agent: agent_values(agent), rejections, lessons, run };
    let name = if run.is_some_and(|run| run.writes_tests) { "write-tests.md" } else { "implement.md" };
    let folder = match run {
        Some(run) => run.attachments_path.display().to_string(),
        None => attachments::folder_of(&entry.spec.id).to_string(),
    };
    with_attachments(render_named(project, name, &values)?, &entry.spec, &folder)
}

pub fn review(project: &Project, entry: &Entry, text: &Text, evidence: &Evidence<'_>) -> Result<String> {
    #[derive(Serialize)]
    struct Values<'a> {
        spec: SpecValues<'a>,
        evidence: &'a Evidence<'a>,
    }
    let prompt = render_named(project, "review.md", &Values { spec: SpecValues::of(entry, text), evidence })?;
    with_attachments(prompt, &entry.spec, &attachments::folder_of(&entry.spec.id))
}

/// A prompt that names the spec's attachments in this folder. That is no part of a template, so none can lose it.
fn with_attachments(prompt: String, spec: &Spec, folder: &str) -> Result<String> {
    if spec.attachments.is_empty() {
        return Ok(prompt);
    }
    let paths: Vec<String> = spec.attachments.iter().map(|file| format!("{folder}/{}", file.name())).collect();
    let path = "prompts/attachments.md";
    Ok(render(path, ADAPTERS.text(path), &json!({"prompt": prompt, "paths": paths}))?)
}

pub fn backprop(project: &Project, specs: &[Built], diff: Option<&Diff>, sandboxed: bool) -> Result<String> {
    #[derive(Serialize)]
    struct Values<'a> {
        specs: &'a [Built],
        diff: Option<&'a Diff>,
        sandboxed: bool,
    }
    render_named(project, "backprop.md", &Values { specs, diff, sandboxed })
}

pub fn pull_request(
    project: &Project,
    entry: &Entry,
    text: &Text,
    acceptance: &Acceptance,
    run: &Value,
) -> Result<String> {
    #[derive(Serialize)]
    struct Values<'a> {
        spec: SpecValues<'a>,
        acceptance: &'a Acceptance,
        run: &'a Value,
    }
    render_named(project, "pull-request.md", &Values { spec: SpecValues::of(entry, text), acceptance, run })
}

pub fn lessons(project: &Project, lessons: &[Lesson]) -> Result<String> {
    #[derive(Serialize)]
    struct Values<'a> {
        lessons: &'a [Lesson],
    }
    render_named(project, "lessons.md", &Values { lessons })
}

/// What a planner is asked. `name` is that of the template.
pub fn planning(project: &Project, name: &str, values: &impl Serialize) -> Result<String> {
    render_named(project, name, values)
}

/// A prompt with what a person has said to the agent. It is no part of a project's own template, so none can lose it.
pub fn with_messages(prompt: &str, messages: &[&str], is_interrupted: bool) -> Result<String> {
    if messages.is_empty() {
        return Ok(prompt.to_owned());
    }
    let values = json!({"prompt": prompt, "messages": messages, "is_interrupted": is_interrupted});
    let path = "prompts/told.md";
    Ok(render(path, ADAPTERS.text(path), &values)?)
}

/// What `prove` found, for a pull request. The change that is judged could replace a project's own template.
pub fn judgement(proved: &impl Serialize, judged: &Judged) -> Result<String> {
    let values = json!({"proved": proved, "grade": judged.grade(), "summary": judged.summary()});
    let path = "prompts/judgement.md";
    Ok(render(path, ADAPTERS.text(path), &values)?)
}

/// Renders the project's `factory/templates/<name>` if it has one, else the built-in template, and masks it.
pub(super) fn render_named(project: &Project, name: &str, values: &impl Serialize) -> Result<String> {
    let path = format!("{}/{name}", project::TEMPLATES);
    let own = project.read_text(&path, MIB)?.map(|text| text.with_lf());
    let source = own.as_deref().unwrap_or(ADAPTERS.text(&format!("prompts/{name}")));
    Ok(mask::code(&render(&path, source, &json!(values))?).into_owned())
}
