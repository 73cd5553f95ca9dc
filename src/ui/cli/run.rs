//! `run`

use std::num::{NonZeroU32, NonZeroU64, NonZeroUsize};
use std::path::PathBuf;

use super::console::{DIM, GOOD, Page};
use super::flags::{AgentChoice, Sandboxing, Waiver, not_blank};
use super::progress::Ticker;
use super::team::Team;
use super::{Context, outcome};
use crate::base::error::{Exit, Result};
use crate::base::text;
use crate::factory::{Factory, caller};
use crate::run;
use crate::run::{AgentRef, Limits, Preview, RunOptions, RunRequest, Runs, Selection};
use crate::spec::{Amount, Budget, TimeLimit};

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
    /// Start each spec from the green candidates of those that it depends on
    #[arg(long)]
    stack: bool,
    /// Move candidates, and those above them, to a fresh base; call an agent only for a conflict or a red check
    #[arg(long)]
    rebase: bool,
    /// Say what would run, and start nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    agent: AgentChoice,
    /// The agent's model
    #[arg(long, value_parser = not_blank)]
    model: Option<String>,
    /// A fresh, read-only agent that judges each green candidate
    #[arg(long, value_name = "AGENT")]
    reviewer: Option<String>,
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

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let given = args.budgets;
    let budget = Budget {
        iterations: given.max_iterations,
        minutes: given.max_minutes,
        tokens: given.max_tokens,
        usd: given.max_usd,
    };
    let mut order = RunRequest {
        selection: match (args.all, args.names.is_empty()) {
            (true, _) => Selection::All,
            (false, true) => Selection::Next,
            (false, false) => Selection::Named(args.names),
        },
        jobs: args.jobs,
        options: RunOptions {
            agent: args.agent.reference(),
            model: args.model,
            reviewer: args.reviewer_command.map(AgentRef::Line).or(args.reviewer.map(AgentRef::Named)),
            holdout: args.holdout.map(|folder| context.cwd.join(folder)),
            limits: Limits { budget, silence: given.max_silence, wait: given.max_wait },
            isolation: args.sandboxing.into(),
            accept: args.accept,
            stack: args.stack,
            delivery: args.team.delivery(),
            ..RunOptions::default()
        },
        total: Budget {
            iterations: given.total_iterations,
            minutes: given.total_minutes,
            tokens: given.total_tokens,
            usd: given.total_usd,
        },
        rebase: args.rebase,
        without_agent: false,
        dispatch: args.waiver.into(),
        installation: None,
    };
    if let Some(title) = &args.new {
        let (factory, id, request) = run::write_quick_spec(
            &context.cwd,
            caller::identify(context.actor)?,
            title,
            args.verify,
            order.options.agent.as_ref(),
        )?;
        args.team.apply(&mut order, &factory, false, context)?;
        (order.selection, order.dispatch) = (Selection::Named(vec![id.to_string()]), request);
        return carry_out(&factory, &order, context);
    }
    let factory = context.factory()?;
    let unfiled = args.team.apply(&mut order, &factory, args.dry_run, context)?;
    if !args.dry_run {
        return carry_out(&factory, &order, context);
    }
    let preview = run::preview(&factory, &order, unfiled)?;
    context.console.result(&preview, |page| describe_preview(page, &preview));
    context.console.next("the same command without `--dry-run`");
    Ok(Exit::Done)
}

pub fn carry_out(factory: &Factory, order: &RunRequest, context: &Context) -> Result<Exit> {
    report_on(factory, order, context).map(|runs| runs.exit())
}

pub fn report_on(factory: &Factory, order: &RunRequest, context: &Context) -> Result<Runs> {
    run::require_permitted(factory, order)?;
    let uncommitted = factory.project.uncommitted_code()?;
    if let Some(first) = uncommitted.first() {
        let paths = text::count(uncommitted.len(), "uncommitted path");
        context.console.warn(format!("a run starts from HEAD, so it will not see {paths}, such as {first}"));
    }
    let ticker = Ticker::new(context.console);
    let runs = run::run(factory, order, &|id, progress| ticker.show(id, progress))?;
    context.console.result(&runs, |page| outcome::describe(page, &runs));
    context.console.next(outcome::next_step(&runs));
    Ok(runs)
}

fn describe_preview(page: &mut Page, preview: &Preview) {
    page.line(format!("sandbox: {}; set-up: {}", preview.sandbox, preview.setup.as_deref().unwrap_or("none")));
    for planned in &preview.runs {
        let (Some(agent), Some(budget)) = (&planned.agent, planned.budget) else {
            page.labelled(
                DIM,
                "would skip",
                format!("{}: {}", planned.id, planned.reason.as_deref().unwrap_or_default()),
            );
            continue;
        };
        let limits = format!(
            "{} iterations, {} minutes, {} tokens, ${}",
            budget.iterations, budget.minutes, budget.tokens, budget.usd
        );
        page.labelled(GOOD, "would run ", format!("{}: {agent}, for at most {limits}", planned.id));
        planned.checks.iter().for_each(|check| _ = page.line(format!("{:11}{}", "", text::one_line(check))));
    }
}
