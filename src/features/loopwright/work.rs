//! What a taskpack or a contract asks for, and the spec that carries it through the line.

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::document::Document;
use crate::base::code::Code;
use crate::base::embedded::ADAPTERS;
use crate::base::error::{Error, Result};
use crate::base::ids::BranchName;
use crate::base::text;
use crate::factory::lifecycle::Act;
use crate::factory::{Factory, Request, prompt};
use crate::host::fs;
use crate::run::{Delivery, RunOptions};
use crate::spec::{Budget, Check, Scope, Spec, SpecId};
use crate::store::queue::{Queue, State};
use crate::store::record::{self, Trace};

const TEMPLATE: &str = "templates/task.md";

/// A compiled document: a spec, and the options of its run. All of it is checked before any of it is written.
pub struct Work {
    text: String,
    pub spec: Spec,
    pub options: RunOptions,
    pub warnings: Vec<String>,
}

/// What a document says that goes into its spec.
pub struct Outline<'a> {
    pub name: &'a str,
    pub goal: &'a str,
    pub context: String,
    pub checks: Vec<Check>,
    pub scope: Scope,
    pub budget: Budget,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Publishing {
    mode: Option<Mode>,
    target_branch: Option<BranchName>,
    head_branch_prefix: Option<String>,
    title_template: Option<String>,
}

#[derive(Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Mode {
    PullRequest,
    Disabled,
}

/// The variables of the spec's template.
#[derive(Serialize)]
struct TemplateValues<'a> {
    id: &'a SpecId,
    title: &'a str,
    goal: &'a str,
    context: &'a str,
    kind: Option<&'a str>,
    checks: &'a [Check],
    scope: &'a Scope,
    budget: &'a Budget,
}

impl Work {
    pub(super) fn of(
        document: &Document,
        factory: &Factory,
        mut outline: Outline<'_>,
        options: RunOptions,
    ) -> Result<Self> {
        if let Ok(own_path) = document.file.strip_prefix(&factory.project.root) {
            outline.scope.protected.push(own_path.to_string_lossy().into_owned());
        }
        let name = SpecId::parse(outline.name).map_err(|why| document.invalid("metadata.name", &why))?;
        let id = current_id(name, &Queue::load(&factory.project));
        let goal = text::one_line(&text::inert(outline.goal));
        let values = TemplateValues {
            id: &id,
            title: &text::shorten(&goal, 72),
            goal: goal.trim_end_matches('?'),
            context: &outline.context,
            kind: document.text_at("kind"),
            checks: &outline.checks,
            scope: &outline.scope,
            budget: &outline.budget,
        };
        let text = prompt::render(TEMPLATE, ADAPTERS.text(TEMPLATE), &json!(values))?;
        let spec = Spec::parse(&text, id.as_str());
        if let Some(finding) = spec.first_error() {
            return Err(document.invalid("spec", &finding.message));
        }
        if spec.criteria.is_empty() {
            return Err(document.invalid("spec", "it has no goal"));
        }
        Ok(Self { text, spec, options, warnings: Vec::new() })
    }

    /// Applies what the document says of publishing: where to, or not at all. Only the command line can grant it.
    pub(super) fn publish_as(&mut self, document: &Document, given: Option<Publishing>) -> Result<()> {
        let Some(Publishing { mode, target_branch, head_branch_prefix, title_template }) = given else { return Ok(()) };
        if title_template.as_ref().is_some_and(|title| title.contains("${") || title.contains("{{")) {
            let why = "nothing fills in a title's variables";
            return Err(document.cannot_honour("spec.publication.titleTemplate", why));
        }
        let Some(delivery) = self.options.delivery.take() else {
            if mode == Some(Mode::PullRequest) {
                self.warnings.push("`spec.publication` asks for a pull request, which only `--publish` grants".into());
            }
            return Ok(());
        };
        if mode == Some(Mode::Disabled) {
            let refusal =
                Error::refused(Code::NotGranted, "it forbids publishing").hint("leave out `--publish` and `--claim`");
            return Err(document.refuse("spec.publication.mode", refusal));
        }
        self.options.delivery = Some(Delivery {
            target: delivery.target.or(target_branch),
            branch_prefix: head_branch_prefix,
            title: title_template,
            ..delivery
        });
        Ok(())
    }

    /// Writes the spec into the inbox, unless an earlier run left the same one open.
    pub fn file(&self, factory: &Factory) -> Result<()> {
        let id = &self.spec.id;
        let locked_queue = factory.locked_queue()?;
        let Some(open) = locked_queue.queue.open_entry(id.as_str()) else {
            fs::create(&factory.project.path(&format!("{}/{id}.md", State::Inbox.folder())), &self.text)?;
            return Ok(());
        };
        if open.spec.intent() != self.spec.intent() {
            let message = format!("{} is open, and asks for something else", open.path);
            return Err(Error::refused(Code::IntentUnchanged, message)
                .hint("finish that spec or delete it, or give this task another name"));
        }
        let work = record::Work::of(&factory.project, &Trace::read(&factory.project, id)?);
        let found_nothing = open.state == State::Review
            && matches!(work, record::Work::Candidate(work) if work.candidate().base == work.tip);
        drop(locked_queue);
        if found_nothing {
            let reason = Some("nothing needed changing last time; look again".into());
            factory.act(Act::Reject, id.as_str(), &Request { reason, ..Request::default() })?;
        }
        Ok(())
    }
}

/// The id of a task's present spec. A task that recurs gets a new spec each time that the last one is archived.
fn current_id(name: SpecId, queue: &Queue) -> SpecId {
    let is_archived = |id: &SpecId| matches!(queue.state_of(id.as_str()), Some((_, State::Archive)));
    (1..).map(|number| name.numbered(number)).find(|id| !is_archived(id)).unwrap_or(name)
}
