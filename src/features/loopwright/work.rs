//! What a taskpack or a contract asks for, and the spec that carries it through the line.

use serde::Deserialize;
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
use crate::store::queue::State;
use crate::store::record::{self, Trace};

/// All of it is checked before any of it is written.
pub struct Work {
    text: String,
    pub spec: Spec,
    pub options: RunOptions,
    pub warnings: Vec<String>,
}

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

impl Work {
    pub(super) fn of(
        document: &Document,
        factory: &Factory,
        mut outline: Outline<'_>,
        options: RunOptions,
    ) -> Result<Self> {
        let file =
            document.file.strip_prefix(&factory.project.root).ok().map(|path| path.to_string_lossy().into_owned());
        outline.scope.protected.extend(file);
        let Outline { name, goal, context, checks, scope, budget } = outline;
        let name = SpecId::parse(name).map_err(|why| document.invalid("metadata.name", &why))?;
        // A task that recurs gets a new spec each time that the last one is archived.
        let queue = crate::store::queue::Queue::load(&factory.project);
        let is_current = |id: &SpecId| queue.state_of(id.as_str()).is_none_or(|(_, state)| state != State::Archive);
        let id = (1..).map(|number| name.numbered(number)).find(is_current).unwrap_or(name);
        let goal = text::one_line(&text::inert(goal));
        let values = json!({
            "id": id, "title": text::shorten(&goal, 72), "goal": goal.trim_end_matches('?'), "context": context,
            "kind": document.text_at("kind"), "checks": checks, "scope": scope, "budget": budget,
        });
        let text = prompt::render("templates/task.md", ADAPTERS.text("templates/task.md"), &values)?;
        let spec = Spec::parse(&text, id.as_str());
        let fault = spec
            .first_error()
            .map(|finding| finding.message.as_str())
            .or(spec.criteria.is_empty().then_some("it has no goal"));
        match fault {
            Some(fault) => Err(document.invalid("spec", fault)),
            None => Ok(Self { text, spec, options, warnings: Vec::new() }),
        }
    }

    /// Only the command line can grant publishing. The document says where to, or forbids it.
    pub(super) fn publish_as(&mut self, document: &Document, given: Option<Publishing>) -> Result<()> {
        let Some(Publishing { mode, target_branch, head_branch_prefix, title_template }) = given else { return Ok(()) };
        if title_template.as_ref().is_some_and(|title| title.contains("${") || title.contains("{{")) {
            return Err(
                document.cannot_honour("spec.publication.titleTemplate", "nothing fills in a title's variables")
            );
        }
        match (self.options.delivery.take(), mode) {
            (Some(_), Some(Mode::Disabled)) => {
                let refusal = Error::refused(Code::NotGranted, "it forbids publishing")
                    .hint("leave out `--publish` and `--claim`");
                return Err(document.refuse("spec.publication.mode", refusal));
            }
            (Some(delivery), _) => {
                let target = delivery.target.clone().or(target_branch);
                self.options.delivery =
                    Some(Delivery { target, branch_prefix: head_branch_prefix, title: title_template, ..delivery });
            }
            (None, Some(Mode::PullRequest)) => {
                self.warnings.push("`spec.publication` asks for a pull request, which only `--publish` grants".into());
            }
            (None, _) => {}
        }
        Ok(())
    }

    /// Writes the spec into the inbox, unless an earlier run left the same one open.
    pub fn file(&self, factory: &Factory) -> Result<()> {
        let (locked_queue, id) = (factory.locked_queue()?, &self.spec.id);
        let Some(open) = locked_queue.queue.open_entry(id.as_str()) else {
            return fs::create(&factory.project.path(&format!("{}/{id}.md", State::Inbox.folder())), &self.text)
                .map(drop);
        };
        if open.spec.intent() != self.spec.intent() {
            return Err(Error::refused(
                Code::IntentUnchanged,
                format!("{} is open, and asks for something else", open.path),
            )
            .hint("finish that spec or delete it, or give this task another name"));
        }
        let work = record::Work::of(&factory.project, &Trace::read(&factory.project, id)?);
        let found_nothing = open.state == State::Review
            && matches!(work, record::Work::Candidate(work) if work.candidate().base == work.tip);
        drop(locked_queue);
        let again =
            Request { reason: Some("nothing needed changing last time; look again".into()), ..Request::default() };
        found_nothing.then(|| factory.act(Act::Reject, id.as_str(), &again)).transpose().map(drop)
    }
}
