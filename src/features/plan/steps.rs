//! The steps that every front end takes: find or start a plan, answer it, edit it, and take it on.

use std::path::{Path, PathBuf};

use super::answers::is_one_word;
use super::state::{Plan, Stage, Subject};
use super::status::Status;
use super::store::{Held, Shelf, no_such_plan};
use super::{edited, listing, planner};
use crate::base::code::Code;
use crate::base::error::{Error, Exit, Result};
use crate::base::{suggest, text};
use crate::factory::Factory;
use crate::factory::grill::{self, Key};
use crate::host::{fs, mask};
use crate::run::{AgentRef, Observer, RunOptions};
use crate::spec::{Risk, SpecId};
use crate::store::queue::{Entry, Queue};

pub const MAX_IDEA_BYTES: u64 = 100_000;
/// So many of an idea's first words make its id.
const WORDS_IN_AN_ID: usize = 4;

/// What the command line says of how to plan. What it leaves out stays as the plan has it.
#[derive(Default)]
pub struct Start {
    pub options: RunOptions,
    pub risk: Option<Risk>,
}

/// One plan, which may not have been saved yet.
pub struct Planning<'f> {
    factory: &'f Factory,
    shelf: Shelf,
    id: String,
    /// What it is if none is saved under its id.
    unsaved: Option<Plan>,
    start: Start,
}

impl<'f> Planning<'f> {
    /// The plan that has this id or this very idea, or else a new one of the idea.
    pub fn of_idea(factory: &'f Factory, words: &str, start: Start) -> Result<Self> {
        let shelf = shelf_of_ideas(factory)?;
        if words.len() as u64 > MAX_IDEA_BYTES {
            return Err(Error::usage(Code::TooLarge, format!("the idea is longer than {MAX_IDEA_BYTES} bytes"))
                .hint("commit the long text, and name its file in a shorter idea"));
        }
        let idea = mask::code(&text::inert(&words.replace("\r\n", "\n"))).trim().to_owned();
        if idea.is_empty() {
            return Self::the_unfinished_one(factory, start);
        }
        if is_one_word(&idea) {
            return Self::named(factory, &idea, start);
        }
        let is_of_the_idea = |plan: &Plan| matches!(&plan.subject, Subject::Idea(other) if other.split_whitespace().eq(idea.split_whitespace()));
        for (id, plan) in shelf.all() {
            match plan {
                Ok(plan) if is_of_the_idea(&plan) && is_spent(&plan, factory) => shelf.discard(&id)?,
                Ok(plan) if is_of_the_idea(&plan) => return Ok(Self { factory, shelf, id, unsaved: None, start }),
                _ => {}
            }
        }
        let opening: Vec<&str> =
            idea.split_whitespace().filter(|word| word.contains(char::is_alphanumeric)).take(WORDS_IN_AN_ID).collect();
        let wanted = SpecId::from_title(&opening.join(" "));
        let mut ids = (1..).map(|number| wanted.numbered(number).slug());
        let id = ids.find(|id| !shelf.has(id)).unwrap_or_else(|| wanted.slug());
        Ok(Self { factory, shelf, unsaved: Some(Plan::new(id.clone(), Subject::Idea(idea))), id, start })
    }

    pub fn named(factory: &'f Factory, id: &str, start: Start) -> Result<Self> {
        let shelf = shelf_of_ideas(factory)?;
        if shelf.has(id) {
            return Ok(Self { factory, shelf, id: id.to_owned(), unsaved: None, start });
        }
        let ids: Vec<String> = shelf.all().into_iter().map(|(id, _)| id).collect();
        Err(match suggest::most_like(id, ids.iter().map(String::as_str)) {
            Some(near) => no_such_plan(id).hint(format!("run `loop-factory plan {near}`, if that is the one")),
            None => no_such_plan(id),
        })
    }

    /// The ids of the plans that have not been approved, or cannot be read.
    pub fn unfinished(factory: &Factory) -> Result<Vec<String>> {
        shelf_of_ideas(factory)?;
        Ok(listing::unfinished(&factory.project).into_iter().map(|(id, _)| id).collect())
    }

    fn the_unfinished_one(factory: &'f Factory, start: Start) -> Result<Self> {
        let ids = Self::unfinished(factory)?;
        match &ids[..] {
            [] => {
                Err(Error { message: "there is no idea to plan, and no plan to go on with".into(), ..no_such_plan("") }
                .hint("give the idea in quotes, as in `loop-factory plan \"Let people tag notes\"`, or a file, or `-` for stdin"))
            }
            [only] => Self::named(factory, only, start),
            [first, ..] => {
                Err(Error::usage(Code::NoSuchPlan, format!("these plans are unfinished: {}", ids.join(", ")))
                    .hint(format!("name one, as in `loop-factory plan {first}`")))
            }
        }
    }

    /// The grill of a spec by an agent: the one that is under way, or a new one if `start` names an agent.
    pub fn of_spec(factory: &'f Factory, entry: &Entry, start: Start) -> Result<Option<Self>> {
        let id = entry.spec.id.to_string();
        let names_an_agent = start.options.agent.is_some();
        let Some(shelf) = Shelf::of_specs(&factory.project) else {
            return if names_an_agent { factory.project.repository().map(|_| None) } else { Ok(None) };
        };
        let is_open = grill::require_open(factory, entry);
        if !names_an_agent && (is_open.is_err() || !shelf.has(&id)) {
            return Ok(None);
        }
        is_open?;
        let mut plan = Plan::new(id.clone(), Subject::Spec);
        plan.risk = Some(entry.spec.risk);
        Ok(Some(Self { factory, shelf, id, unsaved: Some(plan), start }))
    }

    pub fn id(&self) -> &str {
        &self.id
    }

    pub fn is_new(&self) -> bool {
        !self.shelf.has(&self.id)
    }

    /// Where it stands as it was last saved, even while another command works on it.
    pub fn status(&self) -> Result<Status> {
        let plan = self.shelf.read(&self.id)?.ok_or_else(|| no_such_plan(&self.id))?;
        Ok(Status::of(&plan, self.factory))
    }

    /// Whether answers with these keys are for the spec's own file, although an agent is grilling it.
    pub(super) fn leaves_to_the_spec(&self, answers: &[(String, String)]) -> Result<bool> {
        let is_confirming = self.shelf.read(&self.id)?.is_some_and(|plan| plan.stage == Stage::Confirming);
        let is_the_spec_s = |key: &str| match Key::parse(key) {
            Ok(Key::Topic(_)) => !is_confirming,
            Ok(_) => true,
            Err(_) => false,
        };
        Ok(answers.iter().all(|(key, _)| is_the_spec_s(key)))
    }

    /// Saves all of the answers or none. Nothing else is done until `advance`.
    pub fn answer(&self, answers: &[(String, String)]) -> Result<()> {
        if self.is_new() {
            return Err(Error { message: "nothing has been asked yet".into(), ..no_such_plan("") }
                .hint("run the same command with `--next` in place of `--answer`"));
        }
        let mut held = self.hold()?;
        held.plan.answer(answers)?;
        held.save()
    }

    /// One step for someone who passes a person's answers on: saves any that there are, and goes to the next question.
    pub fn relay(&self, answers: &[(String, String)], observe: Observer<'_>) -> Result<Status> {
        if !answers.is_empty() {
            self.answer(answers)?;
        }
        self.advance(observe)
    }

    /// Does all that the factory can do without the person.
    pub fn advance(&self, observe: Observer<'_>) -> Result<Status> {
        let mut held = self.hold()?;
        if held.plan.stage.is_the_factory_s() {
            if let Some(AgentRef::Masked(line)) = &held.plan.options.agent {
                let why =
                    format!("its agent's command held a secret, which was not stored: `{}`", text::one_line(line));
                let hint = format!("give it again: `{}`", held.plan.command("--agent-command 'LINE'"));
                return Err(Error::refused(Code::NoAgent, why).hint(hint));
            }
            if self.is_new() {
                held.plan.options.agent_of(&Default::default(), None, self.factory)?.require_installed()?;
            }
            held.save()?;
            planner::advance(&mut held, self.factory, observe).map_err(|error| with_way_on(error, &held.plan))?;
        }
        let status = Status::of(&held.plan, &self.factory.reopened()?);
        // The spec holds it all now, and may be grilled again.
        if status.done && held.plan.subject == Subject::Spec {
            drop(held);
            self.discard()?;
        }
        Ok(status)
    }

    /// Writes the chain to a file for the person's editor. An edit that could not be read is still there.
    pub fn file_to_edit(&self) -> Result<PathBuf> {
        let plan = self.hold()?.plan;
        let file = self.shelf.folder_of(&self.id).join(format!("plan{}.yaml", plan.revision));
        fs::create(&file, edited::to_yaml(&plan)?)?;
        Ok(file)
    }

    /// Takes the edited file as the chain, which `advance` then tests.
    pub fn take_edit(&self, file: &Path) -> Result<()> {
        let mut held = self.hold()?;
        if held.plan.stage != Stage::Showing || !file.ends_with(format!("plan{}.yaml", held.plan.revision)) {
            let why = format!("{} has moved on since you began to edit it", self.id);
            return Err(Error::refused(Code::Changed, why).hint(format!("your edit is in {}", file.display())));
        }
        held.plan.specs = edited::read(file)?;
        held.plan.stage = Stage::Edited;
        held.save()
    }

    /// Forgets the plan. Specs that it has written stay.
    pub fn discard(&self) -> Result<()> {
        if self.is_new() {
            return Err(no_such_plan(&self.id));
        }
        self.shelf.discard(&self.id)
    }

    fn hold(&self) -> Result<Held> {
        if self.factory.caller.inside_a_run {
            return Err(Error::refused(Code::Actor, "an agent that the factory started cannot plan, or answer a plan")
                .hint("record the open question for a person"));
        }
        let mut held = self.shelf.hold(&self.id, self.unsaved.clone())?;
        let plan = &mut held.plan;
        plan.options = with_earlier(&self.start.options, &plan.options);
        if let Some(risk) = self.start.risk {
            plan.stated_risk = Some(risk);
            plan.risk = Some(risk);
        }
        Ok(held)
    }
}

fn shelf_of_ideas(factory: &Factory) -> Result<Shelf> {
    factory.project.repository()?;
    Shelf::of_ideas(&factory.project).ok_or_else(|| {
        Error::refused(Code::NoRepository, "there is no git directory above the project to keep a plan in")
            .hint("run it in the repository's own work tree")
    })
}

/// Whether a finished plan's specs have all been deleted, so that its idea is to be planned anew.
fn is_spent(plan: &Plan, factory: &Factory) -> bool {
    let queue = Queue::load(&factory.project);
    plan.stage == Stage::Done && plan.specs.iter().all(|spec| queue.state_of(&spec.id).is_none())
}

/// What was given anew, and for the rest what the plan had.
fn with_earlier(given: &RunOptions, earlier: &RunOptions) -> RunOptions {
    let mut options = given.after(earlier);
    let budget = &mut options.limits.budget;
    budget.minutes = budget.minutes.or(earlier.limits.budget.minutes);
    budget.tokens = budget.tokens.or(earlier.limits.budget.tokens);
    budget.usd = budget.usd.or(earlier.limits.budget.usd);
    let isolation = &mut options.isolation;
    isolation.sandbox = isolation.sandbox.or(earlier.isolation.sandbox);
    isolation.network = isolation.network.or(earlier.isolation.network);
    options
}

/// Says that the answers are safe, and names the command that goes on from them.
fn with_way_on(error: Error, plan: &Plan) -> Error {
    let command = plan.command("");
    let hint = match error.code {
        Code::Budget | Code::TotalBudget if error.exit == Exit::Budget => {
            format!(
                "its answers are saved; go on with `{command}` and a larger `--max-usd`, `--max-tokens` or `--max-minutes`"
            )
        }
        _ if error.is_interruption() => format!("its answers are saved; go on with `{command}`"),
        _ if error.hint.is_empty() => {
            format!("its answers are saved; try again with `{command}`, or add another `--agent` or `--model`")
        }
        _ => format!("{}; its answers are saved, and `{command}` goes on", error.hint),
    };
    error.hint(hint)
}
