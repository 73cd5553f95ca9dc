//! An errand: one agent session for a loop of the map, which has a prompt and no check.
//!
//! What it changes goes on a branch, and what it proposes into the inbox. Both wait for a person.

use serde::{Deserialize, Serialize};

use super::converse::Talk;
use super::log::Log;
use super::plan::Plan;
use super::shift::Shift;
use super::{Choices, Observer, Runner};
use crate::agent::{Fault, Task};
use crate::error::{Error, Exit, Result};
use crate::factory::{Draft, Factory};
use crate::host::fs;
use crate::host::git::Author;
use crate::mask::Mask;
use crate::queue::{Entry, Queue, State};
use crate::record::{BRANCH_PREFIX, RunOutcome};
use crate::spec::{Spec, SpecId};
use crate::text::Text;
use crate::workspace::Role;

const PROPOSALS: &str = "specs.jsonl";
const MAX_PROPOSALS: usize = 10;

pub struct Errand<'a> {
    pub name: &'a str,
    pub prompt: &'a str,
    pub choices: &'a Choices,
    /// Asked once the errand has its lease. It goes ahead only on `true`.
    pub claim: &'a dyn Fn() -> Result<bool>,
}

#[derive(Debug, Default, Serialize)]
pub struct ErrandReport {
    pub branch: Option<String>,
    pub specs: Vec<SpecId>,
    pub log: String,
}

#[derive(Deserialize)]
struct Proposal {
    title: String,
    #[serde(default)]
    criteria: Vec<String>,
}

pub fn run_errand(factory: &Factory, errand: &Errand<'_>, observe: Observer<'_>) -> Result<Option<ErrandReport>> {
    let runner = Runner::open(factory, errand.choices.isolation, observe)?;
    let entry =
        Entry { path: String::new(), state: State::Active, spec: Spec::parse("", &format!("loop {}", errand.name)) };
    let plan = Plan::of_text(&entry, Text::new(""), factory, &runner.site, errand.choices)?;
    plan.require_agents()?;
    let (head, lease) = (runner.head()?, runner.lease(plan.id())?);
    if !(errand.claim)()? {
        return Ok(None);
    }
    super::manage::remove_workspaces(&factory.project, plan.id(), true)?;
    // Each firing takes the place of the last one's log.
    let folder = runner.store.folder(&plan.id().slug());
    fs::remove(&folder)?;
    let shift = Shift { log: Log::open(&folder, lease.fence), ..Shift::brief(&runner, plan, lease)? };
    let mut report = ErrandReport { log: folder.display().to_string(), ..ErrandReport::default() };
    let done = Shift::on_the_clock(&shift.meters, || shift.errand(errand, &head, &mut report));
    fs::remove(&shift.workspace)?;
    let kept = report.branch.as_ref().map(|branch| format!("; its work is on {branch}")).unwrap_or_default();
    done.map(|()| Some(report)).map_err(|error| Error { message: error.message + &kept, ..error })
}

impl Shift<'_> {
    fn errand(&self, errand: &Errand<'_>, head: &str, report: &mut ErrandReport) -> Result<()> {
        let (site, mut bench) = (&self.runner.site, self.bench(Role::Agent));
        self.phase("agent");
        self.load(&mut bench, head)?;
        let variables = vec![("LOOP_FACTORY_SPECS", bench.mail().join(PROPOSALS))];
        let answer = self.converse(
            &mut bench,
            &Talk { cast: self.plan.implementer()?, task: Task::Build, prompt: errand.prompt, variables },
        );
        let (tree, _) = bench.code_since(head)?;
        let guard = self.lease.guard()?;
        if site.repository.tree_of(head).as_ref() != Some(&tree) {
            let branch = format!("{BRANCH_PREFIX}loop.{}.{}", errand.name, self.run_id);
            site.repository.move_branch(
                &branch,
                None,
                &site.repository.commit(&tree, &[head], &format!("The loop {}", errand.name), Author::Factory)?,
            )?;
            report.branch = Some(branch);
        }
        drop(guard);
        let (said, mask) = answer?;
        report.specs = self.file(&fs::read_left(&bench.mail(), PROPOSALS, fs::MIB).unwrap_or_default(), &mask);
        match said.fault {
            None => Ok(()),
            Some(Fault::Looped(reason)) => Err(Error::new(Exit::Halted, "halted", reason)),
            Some(Fault::Spent(reason)) => Err(Error::new(Exit::Budget, "budget", reason)),
            Some(fault) => Err(Error::failed(RunOutcome::FAILED, mask.apply(fault.message()))),
        }
    }

    /// With no check, since that would be a command of the agent's for the user to run. An open title is not filed twice.
    fn file(&self, proposals: &str, mask: &Mask) -> Vec<SpecId> {
        let factory = &self.runner.unattended;
        let file = |line: &str| {
            let Proposal { title, criteria } =
                serde_json::from_str(&mask.apply(line)).map_err(|cause| cause.to_string())?;
            if Queue::load(&factory.project)
                .open()
                .iter()
                .any(|entry| entry.spec.title == crate::text::one_line(&title))
            {
                return Err(format!("`{title}` is in the queue already"));
            }
            factory
                .create(&Draft { title, criteria, ..Draft::default() })
                .map(|entry| entry.spec.id)
                .map_err(|error| error.message)
        };
        let lines = proposals.lines().filter(|line| !line.trim().is_empty()).take(MAX_PROPOSALS);
        lines
            .filter_map(|line| {
                file(line)
                    .map_err(|why| self.tell(super::Progress::Setback(&format!("a spec was not filed: {why}"))))
                    .ok()
            })
            .collect()
    }
}
