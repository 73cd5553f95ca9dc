//! `run` has agents work on specs.

use std::num::{NonZeroU32, NonZeroU64, NonZeroUsize};
use std::path::{Path, PathBuf};

use super::console::{DIM, GOOD, Page};
use super::flags::{AgentChoice, Sandboxing, Waiver, not_blank};
use super::progress::ProgressDisplay;
use super::team::Team;
use super::{Context, outcome};
use crate::base::error::{Exit, Result};
use crate::base::text;
use crate::factory::{Factory, caller};
use crate::run;
use crate::run::{AgentRef, Limits, Preview, RunOptions, RunRequest, Runs, Selection};
use crate::spec::{AgentAndModel, Amount, Budget, TimeLimit};

/// Have an agent work on specs in a sandbox, until the factory's own checks pass
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  loop-factory run add-login\n  loop-factory run --all --jobs 4 --stack\n  loop-factory run --new \"Trim the title\" --verify \"cargo test trim\" --accept"
)]
pub struct Args {
    /// The specs [default: the next one that is ready, or was interrupted or sent back]
    #[arg(value_name = "ID")]
    names: Vec<String>,
    /// Every spec that is ready, or was interrupted or sent back
    #[arg(long, conflicts_with = "names")]
    all: bool,
    /// Write a low-risk spec with this title as its criterion, waive its grill, and run it (humans only)
    #[arg(long, value_name = "TITLE", requires = "verify", conflicts_with_all = ["names", "all", "dry_run", "waive", "rebase"])]
    new: Option<String>,
    /// The new spec's check; repeat for more
    #[arg(long, value_name = "CMD", requires = "new", value_parser = not_blank)]
    verify: Vec<String>,
    /// How many specs to work on at once
    #[arg(long, short, value_name = "N", default_value = "1")]
    jobs: NonZeroUsize,
    /// Commit each candidate that is proven, unflagged and low-risk
    #[arg(long)]
    accept: bool,
    /// Have the agent write only the tests, and wait for you to approve them
    #[arg(long)]
    tests_first: bool,
    /// Start each spec from the green candidates of those that it depends on
    #[arg(long)]
    stack: bool,
    /// Move candidates, and those above them, to a fresh base; call an agent only for a conflict or a red check
    #[arg(long)]
    rebase: bool,
    /// Start over from HEAD on a new branch; the old one is kept
    #[arg(long, requires = "names", conflicts_with = "rebase")]
    fresh: bool,
    /// Say what would run, and start nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    agent: AgentChoice,
    /// The agent's model
    #[arg(long, value_parser = not_blank)]
    model: Option<String>,
    /// Who takes over from an agent that is stuck, out of iterations or at its usage limit; repeat for more, or `none`
    #[arg(long, value_name = "AGENT[:MODEL]", conflicts_with_all = ["taskpack", "contract"])]
    escalate: Vec<AgentAndModel>,
    /// A fresh, read-only agent that judges each green candidate, or `none`
    #[arg(long, value_name = "AGENT[:MODEL]")]
    reviewer: Option<AgentAndModel>,
    /// A shell line to use as the reviewer
    #[arg(long, value_name = "SHELL LINE", conflicts_with = "reviewer", value_parser = not_blank)]
    reviewer_command: Option<String>,
    /// A folder outside the repository whose DIR/<id>/ holds checks that the agent never sees
    #[arg(long, value_name = "DIR")]
    holdout: Option<PathBuf>,
    #[command(flatten)]
    sandboxing: Sandboxing,
    #[command(flatten)]
    waiver: Waiver,
    #[command(flatten)]
    budgets: Budgets,
    #[command(flatten)]
    team: Team,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Budgets", allow_negative_numbers = true)]
struct Budgets {
    /// For each spec [default: 5]
    #[arg(long, value_name = "N")]
    max_iterations: Option<NonZeroU32>,
    /// For each spec [default: 60]
    #[arg(long, value_name = "N")]
    max_minutes: Option<Amount>,
    /// For each spec [default: 5000000]
    #[arg(long, value_name = "N")]
    max_tokens: Option<NonZeroU64>,
    /// For each spec [default: 20]
    #[arg(long, value_name = "N")]
    max_usd: Option<Amount>,
    /// How long an agent may print nothing, such as 90s [default: 20m]
    #[arg(long, value_name = "TIME")]
    max_silence: Option<TimeLimit>,
    /// How long to wait for a usage limit to end [default: 8h]
    #[arg(long, value_name = "TIME")]
    max_wait: Option<TimeLimit>,
    /// For all specs together [default: 500]
    #[arg(long, value_name = "N")]
    total_iterations: Option<NonZeroU32>,
    /// For all specs together [default: 720]
    #[arg(long, value_name = "N")]
    total_minutes: Option<Amount>,
    /// For all specs together [default: 50000000]
    #[arg(long, value_name = "N")]
    total_tokens: Option<NonZeroU64>,
    /// For all specs together [default: 200]
    #[arg(long, value_name = "N")]
    total_usd: Option<Amount>,
}

impl Budgets {
    fn for_each_spec(&self) -> Limits {
        let budget = Budget {
            iterations: self.max_iterations,
            minutes: self.max_minutes,
            tokens: self.max_tokens,
            usd: self.max_usd,
        };
        Limits { budget, silence: self.max_silence, wait: self.max_wait }
    }

    fn total(&self) -> Budget {
        Budget {
            iterations: self.total_iterations,
            minutes: self.total_minutes,
            tokens: self.total_tokens,
            usd: self.total_usd,
        }
    }
}

impl Args {
    fn into_request(self, cwd: &Path) -> RunRequest {
        let selection = if self.all {
            Selection::All
        } else if self.names.is_empty() {
            Selection::Next
        } else {
            Selection::Named(self.names)
        };
        let options = RunOptions {
            agent: self.agent.reference(),
            model: self.model,
            reviewer: self
                .reviewer_command
                .map(AgentRef::Line)
                .or(self.reviewer.as_ref().map(|named| AgentRef::Named(named.agent.clone()))),
            reviewer_model: self.reviewer.and_then(|named| named.model),
            escalate: self.escalate,
            holdout: self.holdout.map(|folder| cwd.join(folder)),
            limits: self.budgets.for_each_spec(),
            isolation: self.sandboxing.into(),
            accept: self.accept,
            stack: self.stack,
            tests_first: self.tests_first,
            delivery: self.team.delivery(),
            ..RunOptions::default()
        };
        RunRequest {
            selection,
            jobs: self.jobs,
            options,
            total: self.budgets.total(),
            rebase: self.rebase,
            fresh: self.fresh,
            without_agent: false,
            dispatch: self.waiver.into(),
            installation: None,
        }
    }
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let documents = args.team.documents(&context.cwd);
    let new_title = args.new.clone();
    let new_checks = args.verify.clone();
    let dry_run = args.dry_run;
    let mut request = args.into_request(&context.cwd);
    let factory = match new_title {
        Some(title) => write_new_spec(&title, new_checks, &mut request, context)?,
        None => context.factory()?,
    };
    let unfiled = documents.apply(&mut request, &factory, dry_run, &|warning| context.console.warn(warning))?;
    if !dry_run {
        return Ok(run_and_report(&factory, &request, context)?.exit());
    }
    let preview = run::preview(&factory, &request, unfiled)?;
    context.console.result(&preview, |page| describe_preview(page, &preview));
    context.console.next("the same command without `--dry-run`");
    Ok(Exit::Done)
}

/// Writes the spec of `--new`, points the request at it, and gives back the factory that holds it.
fn write_new_spec(title: &str, checks: Vec<String>, request: &mut RunRequest, context: &Context) -> Result<Factory> {
    let caller = caller::identify(context.actor)?;
    let agent = request.options.agent.as_ref();
    let (factory, id, dispatch) = run::write_quick_spec(&context.cwd, caller, title, checks, agent)?;
    request.selection = Selection::Named(vec![id.to_string()]);
    request.dispatch = dispatch;
    Ok(factory)
}

/// Carries out a request, and prints its progress and how it ended.
pub fn run_and_report(factory: &Factory, request: &RunRequest, context: &Context) -> Result<Runs> {
    run::require_permitted(factory, request)?;
    let uncommitted = factory.project.uncommitted_code()?;
    if let Some(first) = uncommitted.first() {
        let paths = text::count(uncommitted.len(), "uncommitted path");
        context.console.warn(format!("a run starts from HEAD, so it will not see {paths}, such as {first}"));
    }
    let display = ProgressDisplay::new(context.console);
    let runs = run::run(factory, request, &|id, progress| display.show(id, progress))?;
    context.console.result(&runs, |page| outcome::describe(page, &runs));
    context.console.next(outcome::next_step(&runs));
    Ok(runs)
}

fn describe_preview(page: &mut Page, preview: &Preview) {
    page.line(format!("sandbox: {}; set-up: {}", preview.sandbox, preview.setup.as_deref().unwrap_or("none")));
    for planned in &preview.runs {
        let (Some(agent), Some(budget)) = (&planned.agent, planned.budget) else {
            let reason = planned.reason.as_deref().unwrap_or_default();
            page.labelled(DIM, "would skip", format!("{}: {reason}", planned.id));
            continue;
        };
        let limits = format!(
            "{}, {} minutes, {} tokens, ${}",
            text::count(budget.iterations as usize, "iteration"),
            budget.minutes,
            budget.tokens,
            budget.usd
        );
        let first = AgentAndModel { agent: agent.clone(), model: planned.model.clone() };
        let builders: Vec<String> = [&first].into_iter().chain(&planned.escalate).map(ToString::to_string).collect();
        let review = planned.reviewer.as_ref().map_or(String::new(), |reviewer| format!(", reviewed by {reviewer}"));
        let who = builders.join(", then ");
        page.labelled(GOOD, "would run ", format!("{}: {who}{review}, for at most {limits}", planned.id));
        for check in &planned.checks {
            page.line(format!("{:11}{}", "", text::one_line(check)));
        }
    }
}
