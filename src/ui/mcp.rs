//! The MCP server: the line's acts as tools, over stdio. Its actor is always an agent.

use std::collections::BTreeMap;
use std::path::PathBuf;

use rmcp::handler::server::wrapper::Parameters;
use rmcp::model::{CallToolResult, Implementation, ServerCapabilities, ServerConfig};
use rmcp::{ServerHandler, ServiceExt, tool, tool_handler, tool_router};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::code::Code;
use crate::base::embedded::ADAPTERS;
use crate::base::error::{Error, Result};
use crate::factory::lifecycle::{Act, Caller};
use crate::factory::{Detail, Draft, Factory, Request, Summary, validate};
use crate::features::plan;
use crate::host::{fs, mask, runtime};
use crate::proof::judge::Links;
use crate::run::checkouts::Isolation;
use crate::run::{AgentRef, Hearing, Overrides, RunOptions};
use crate::spec::Risk;
use crate::store::queue::Queue;
use crate::{breaker, run};

/// The host policy's sandbox, and no progress, since stdout carries the protocol.
fn unwatched() -> Hearing<'static> {
    Hearing { isolation: Isolation::default(), observe: &|_, _| {} }
}

#[derive(Clone)]
pub struct Server {
    pub cwd: PathBuf,
    pub caller: Caller,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Named {
    /// The spec: its id, file name or a unique prefix
    id: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct List {
    /// Include the archive
    #[serde(default)]
    all: bool,
    /// Only specs that can be dispatched now
    #[serde(default)]
    ready: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct New {
    title: String,
    id: Option<String>,
    /// low, medium or high
    #[schemars(with = "Option<String>")]
    risk: Option<Risk>,
    /// What must be true when the work is done
    #[serde(default)]
    criteria: Vec<String>,
    /// Shell lines that fail now, and pass when it is done
    #[serde(default)]
    verify: Vec<String>,
    /// Specs that must come first
    #[serde(default)]
    after: Vec<String>,
    /// What someone new to this code needs to know
    #[serde(default)]
    context: String,
    /// critical, high, medium, low, or a number as text (lowest first)
    priority: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Grill {
    id: String,
    /// An agent to read the code and ask about this spec, in place of the six standing questions
    agent: Option<String>,
    /// The person's own answers, by each question's key
    #[serde(default)]
    answers: BTreeMap<String, String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Plan {
    /// What should change, in the person's words; or the id of a plan to go on with
    idea: String,
    /// The agent that plans, in place of the settings'
    agent: Option<String>,
    /// The person's own answer, by the `key` of the last result
    #[serde(default)]
    answers: BTreeMap<String, String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Prove {
    /// A spec; without one, the working tree is judged and nothing is recorded
    id: Option<String>,
    /// A git revision to compare with, in place of the main branch
    base: Option<String>,
    /// Shell lines to run, in place of the spec's checks or the project's tests
    #[serde(default)]
    verify: Vec<String>,
    /// The tests for each of the spec's criteria, by its number from 1, as in {"1": ["tests/test_a.py::test_x"]}
    criteria: Option<BTreeMap<String, Vec<String>>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Reject {
    id: String,
    /// What must change
    reason: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Check {
    /// A git revision; each spec archived since then needs a matching acceptance
    base: Option<String>,
    /// Fail on warnings too
    #[serde(default)]
    strict: bool,
}

#[derive(Deserialize, Serialize, JsonSchema)]
struct BreakerStep {
    /// Any name for the run, the same for each of its steps
    run_id: String,
    tool: String,
    /// Its arguments
    #[schemars(with = "Option<serde_json::Map<String, Value>>")]
    args: Option<Value>,
    /// How it failed, if it did
    error: Option<String>,
    /// What came back; with this, progress clears suspicion
    result: Option<String>,
    max_failures: Option<u32>,
    max_repeats: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
struct BreakerRun {
    run_id: String,
}

#[derive(Serialize)]
struct SpecList<'q> {
    specs: Vec<Summary<'q>>,
}

/// A command's result, with the text of the prompt that it wrote.
#[derive(Serialize)]
struct WithPrompt<'a, T> {
    #[serde(flatten)]
    result: &'a T,
    prompt: &'a str,
}

#[tool_router]
impl Server {
    /// List the specs in dispatch order, with why any is not ready
    #[tool(annotations(read_only_hint = true))]
    async fn list(&self, Parameters(List { all, ready }): Parameters<List>) -> CallToolResult {
        self.call(move |factory| {
            let queue = Queue::load(&factory.project);
            let entries = queue.in_dispatch_order().chain(if all { queue.archived() } else { &[] });
            let summaries = entries.map(|entry| Summary::of(entry, &queue));
            to_json(&SpecList { specs: summaries.filter(|summary| summary.ready || !ready).collect() })
        })
        .await
    }

    /// Show one spec: its criteria, checks, decisions and last receipts
    #[tool(annotations(read_only_hint = true))]
    async fn show(&self, Parameters(Named { id }): Parameters<Named>) -> CallToolResult {
        self.call(move |factory| {
            let queue = Queue::load(&factory.project);
            let entry = queue.resolve(&id, &factory.cwd)?;
            to_json(&Detail::of(entry.require_valid()?, &queue)?)
        })
        .await
    }

    /// Write a new spec into the inbox, where it waits for the grill
    #[tool(annotations(destructive_hint = false))]
    async fn new(
        &self,
        Parameters(New { title, id, risk, criteria, verify, after, context, priority }): Parameters<New>,
    ) -> CallToolResult {
        self.call(move |factory| {
            let draft =
                Draft { title, id, risk, criteria, checks: verify, after, context, priority, ..Draft::default() };
            draft.require_whole_context()?;
            let entry = factory.create(&draft)?;
            to_json(&Summary::of(&entry, &Queue::load(&factory.project)))
        })
        .await
    }

    /// Save any answers, and get the next open question. Ask the person; never answer for them
    #[tool(annotations(destructive_hint = false))]
    async fn grill(&self, Parameters(Grill { id, agent, answers }): Parameters<Grill>) -> CallToolResult {
        self.call(move |factory| {
            let answers = Vec::from_iter(answers);
            to_json(&plan::grill(factory, &id, planned_by(agent), &answers, unwatched().observe)?)
        })
        .await
    }

    /// Turn an idea into ready specs. Show the person each question, and at last the specs with their checks; never answer for them
    #[tool(annotations(destructive_hint = false))]
    async fn plan(&self, Parameters(Plan { idea, agent, answers }): Parameters<Plan>) -> CallToolResult {
        self.call(move |factory| {
            let planning = plan::Planning::of_idea(factory, &idea, planned_by(agent))?;
            to_json(&planning.relay(&Vec::from_iter(answers), unwatched().observe)?)
        })
        .await
    }

    /// Take a ready spec: moves it to active, and returns the prompt to follow
    #[tool(annotations(destructive_hint = false))]
    async fn dispatch(&self, Parameters(Named { id }): Parameters<Named>) -> CallToolResult {
        self.call(move |factory| {
            let dispatched = factory.dispatch_one(&id)?;
            let text = factory.project.read_text(&dispatched.prompt_path, 64 * fs::MIB)?;
            let prompt = text.map(|text| text.content).unwrap_or_default();
            to_json(&WithPrompt { result: &dispatched, prompt: &prompt })
        })
        .await
    }

    /// Run a spec's checks, and record a receipt for each. `ok` says whether they are green
    #[tool]
    async fn verify(&self, Parameters(Named { id }): Parameters<Named>) -> CallToolResult {
        self.call(move |factory| {
            let entry = Queue::load(&factory.project).resolve(&id, &factory.cwd)?;
            to_json(&run::verify(factory, &entry, unwatched())?)
        })
        .await
    }

    /// Judge a spec's work, or with no id the working tree: green, red without the change, and no test weakened
    #[tool(annotations(destructive_hint = false))]
    async fn prove(&self, Parameters(Prove { id, base, verify, criteria }): Parameters<Prove>) -> CallToolResult {
        let Self { cwd, caller } = self.clone();
        let links = criteria.map_or(Links::Absent, |listed| Links::parse(&serde_json::json!(listed).to_string()));
        let overrides = Overrides { base, checks: verify, links, ..Overrides::default() };
        answer(move || to_json(&run::prove(&cwd, caller, id.as_deref(), &overrides, unwatched())?)).await
    }

    /// Judge a spec's work, move it to review, and return a prompt with its criteria, diff and evidence
    #[tool(annotations(destructive_hint = false))]
    async fn review(&self, Parameters(Named { id }): Parameters<Named>) -> CallToolResult {
        self.call(move |factory| {
            let review = run::put_up_for_review(factory, &id, None, &Request::default(), false, unwatched())?;
            to_json(&WithPrompt { result: &review, prompt: &review.prompt })
        })
        .await
    }

    /// Send work back to active, with a reason that the next prompt carries
    #[tool(annotations(destructive_hint = false))]
    async fn reject(&self, Parameters(Reject { id, reason }): Parameters<Reject>) -> CallToolResult {
        self.call(move |factory| {
            let request = Request { reason: Some(reason), ..Request::default() };
            to_json(&factory.act(Act::Reject, &id, &request)?)
        })
        .await
    }

    /// Validate the whole queue. It runs no command from a spec
    #[tool(annotations(read_only_hint = true))]
    async fn check(&self, Parameters(Check { base, strict }): Parameters<Check>) -> CallToolResult {
        self.call(move |factory| {
            let queue = Queue::load(&factory.project);
            to_json(&validate::queue(&queue, base.as_deref(), strict)?)
        })
        .await
    }

    /// Judge one step of a run. If `halt` is true the run is stuck: stop, and tell the person
    #[tool(annotations(destructive_hint = false))]
    async fn breaker_check(&self, Parameters(step): Parameters<BreakerStep>) -> CallToolResult {
        self.call(move |factory| {
            let tuning = factory.settings.breaker;
            let history = history(factory)?;
            let request = breaker::Request::read(&to_json(&step)?, tuning.limits())?;
            to_json(&history.check_one(&request, tuning.mode)?)
        })
        .await
    }

    /// Show a run's loops, whether it is halted, and its last steps
    #[tool(annotations(read_only_hint = true))]
    async fn breaker_status(&self, Parameters(BreakerRun { run_id }): Parameters<BreakerRun>) -> CallToolResult {
        self.call(move |factory| to_json(&history(factory)?.status(breaker::Caller::LOCAL, &run_id)?)).await
    }

    /// Sum up the loops of the last seven days
    #[tool(annotations(read_only_hint = true))]
    async fn breaker_report(&self) -> CallToolResult {
        self.call(|factory| to_json(&history(factory)?.week(breaker::Caller::LOCAL)?)).await
    }
}

fn planned_by(agent: Option<String>) -> plan::Start {
    plan::Start { options: RunOptions { agent: agent.map(AgentRef::Named), ..RunOptions::default() }, risk: None }
}

fn history(factory: &Factory) -> Result<breaker::History> {
    breaker::History::open(&factory.cwd, factory.settings.breaker.keep_days)
}

fn to_json(value: &impl Serialize) -> Result<Value> {
    serde_json::to_value(value).map_err(|cause| Error::failed(Code::Internal, cause.to_string()))
}

#[tool_handler]
impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("loop-factory", env!("CARGO_PKG_VERSION")))
            .with_instructions(ADAPTERS.text("prompts/mcp.md"))
    }
}

/// Runs a tool's act off the server's thread. A refusal is a result, so that the model sees its hint.
async fn answer(act: impl FnOnce() -> Result<Value> + Send + 'static) -> CallToolResult {
    let done = tokio::task::spawn_blocking(act).await;
    match done.unwrap_or_else(|cause| Err(Error::failed(Code::Internal, cause.to_string()))) {
        Ok(result) => CallToolResult::structured(mask::value(result)),
        Err(error) => CallToolResult::structured_error(mask::value(serde_json::json!(error.document()))),
    }
}

impl Server {
    /// Answers with an act on the factory.
    async fn call(&self, act: impl FnOnce(&Factory) -> Result<Value> + Send + 'static) -> CallToolResult {
        let Self { cwd, caller } = self.clone();
        answer(move || act(&Factory::open(&cwd, caller)?)).await
    }

    /// Serves until the client closes stdin.
    pub fn serve_stdio(self) -> Result<()> {
        runtime::block_on(async {
            let failure = |cause: String| Error::failed(Code::Mcp, cause).hint("start it from an MCP client");
            let running = self.serve(rmcp::transport::stdio()).await.map_err(|cause| failure(cause.to_string()))?;
            running.waiting().await.map_err(|cause| failure(cause.to_string()))?;
            Ok(())
        })
    }
}
