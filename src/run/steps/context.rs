//! One spec's turn at the checkouts, under its lease: where checks run, and where progress is told.

use std::cell::{Cell, RefCell};
use std::path::PathBuf;

use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::ids::{CommitId, RunId};
use crate::breaker::{Loop, Mode};
use crate::config::policy::Purpose;
use crate::host::fs;
use crate::host::lease::Lease;
use crate::host::process::Abort;
use crate::host::sandbox::Access;
use crate::proof::{CheckRunner, Place, Receipt, Subject, Suite};
use crate::run::checkouts::{Role, SandboxedCheckout};
use crate::run::planning::budget::{Meter, Spent};
use crate::run::planning::plan::Plan;
use crate::run::publishing::Claim;
use crate::run::status::log::Log;
use crate::run::{Progress, Runner, checkouts};
use crate::spec::{Check, SpecId};
use crate::store::memory::Memory;
use crate::store::record::LoopRecord;

pub struct RunContext<'r> {
    pub runner: &'r Runner<'r>,
    pub plan: Plan,
    pub lease: Lease,
    pub claim: Option<Claim>,
    pub model_calls: Cell<u32>,
    pub workspace: PathBuf,
    pub run_id: RunId,
    pub log: Log,
    /// The spec's own, then the whole run's.
    pub meters: [Meter; 2],
    pub iteration: Cell<u32>,
    pub loops: RefCell<Vec<LoopRecord>>,
}

impl Runner<'_> {
    pub fn lease(&self, id: &SpecId) -> Result<Lease> {
        self.leases
            .acquire(&self.store.lease_key(id.as_str()), self.environment.policy.lease.0)?
            .ok_or_else(|| running(id))
    }

    /// Its name says whose it is, and `tag` tells it from that spec's others.
    pub fn workspace(&self, id: &SpecId, tag: impl std::fmt::Display) -> Result<PathBuf> {
        Ok(checkouts::workspaces_of(&self.environment.project)?.join(format!("{}.{tag}", id.slug())))
    }

    /// Runs checks on a checkout that has been loaded.
    pub fn check_on(
        &self,
        checkout: &SandboxedCheckout<'_>,
        subject: Subject,
        suite: &Suite,
        checks: &[Check],
        starting: &mut dyn FnMut(&Check),
    ) -> Result<Vec<Receipt>> {
        let runner = CheckRunner {
            directory: &checkout.directory(),
            subject,
            key: &self.key,
            default_timeout: self.environment.settings.check_timeout.0,
            mask: &self.environment.mask,
            place: Place::Isolated,
            launch: &|job| checkout.confine(job, Purpose::Checks),
        };
        runner.run_all(suite, checks, starting)
    }
}

impl<'r> RunContext<'r> {
    /// For a single job outside any run, in a workspace that no other job has used.
    pub fn brief(runner: &'r Runner<'r>, plan: Plan, lease: Lease) -> Result<Self> {
        let meters = [Meter::for_spec(plan.allowance, Spent::default()), Meter::for_run(Default::default())];
        let (workspace, run_id) = (runner.workspace(plan.id(), lease.fence)?, crate::host::clock::new_run_id()?);
        fs::remove(&workspace)?;
        Ok(Self {
            runner,
            plan,
            lease,
            workspace,
            claim: None,
            model_calls: Cell::new(0),
            run_id,
            log: Log::default(),
            meters,
            iteration: Cell::new(0),
            loops: RefCell::default(),
        })
    }

    pub fn tell(&self, progress: Progress<'_>) {
        let mask = &self.runner.environment.mask;
        match &progress {
            Progress::Phase { iteration, name, usage } => {
                self.log.phase(&format!("iteration {iteration}: {name}"));
                self.log.live.phase(*iteration, name, *usage);
            }
            Progress::Running(command) => {
                self.log.line(&format!("$ {command}"), mask);
                self.log.live.step(&mask.apply(command), self.meters[0].spent().usage);
            }
            Progress::Feedback(why) => self.log.line(why, mask),
            Progress::Agent(_) | Progress::Ended(_) => {}
        }
        (self.runner.observe)(self.plan.id(), progress);
    }

    pub fn phase(&self, name: &str) {
        self.tell(Progress::Phase { iteration: self.iteration.get(), name, usage: self.meters[0].spent().usage });
    }

    /// The record is tracked, so it gets the loop's summary, which quotes no argument.
    pub fn note_loop(&self, found: &Loop, reason: &str) {
        let halt = self.runner.environment.settings.breaker.mode == Mode::Halt;
        self.tell(Progress::Feedback(&format!(
            "{}: {reason}",
            if halt { "stopped in a loop" } else { "would be stopped in a loop" }
        )));
        let record = LoopRecord {
            iteration: self.iteration.get(),
            rule: found.rule,
            reason: found.summary(),
            halt,
            would_halt: true,
        };
        self.loops.borrow_mut().push(record);
    }

    pub fn abort(&self) -> Abort {
        let meters = self.meters.clone();
        let abort = self.lease.abort().or_when(move || meters.iter().find_map(Meter::out_of_time));
        self.claim.iter().fold(abort, |abort, claim| abort.or_when(claim.loss()))
    }

    /// Does the work with the clock running.
    pub fn on_the_clock<T>(meters: &[Meter], work: impl FnOnce() -> T) -> T {
        meters.iter().for_each(Meter::start_clock);
        let result = work();
        meters.iter().for_each(Meter::stop_clock);
        result
    }

    pub fn checkout(&self, role: Role) -> SandboxedCheckout<'r> {
        let mut checkout = SandboxedCheckout::open(&self.runner.environment, &self.workspace, role);
        checkout.abort = self.abort();
        checkout.withheld.clone_from(&self.plan.withheld);
        checkout.withheld.extend(self.runner.publisher.iter().flat_map(|publisher| publisher.token_variables()));
        checkout.paths.extend(self.plan.hidden.iter().map(|path| (path.clone(), Access::Hidden)));
        let held_out = &self.plan.held_out;
        checkout.paths.extend(held_out.root.iter().chain(&held_out.folder).map(|path| (path.clone(), Access::Hidden)));
        checkout
            .paths
            .extend(held_out.folder.clone().filter(|_| role == Role::HeldOut).map(|folder| (folder, Access::Read)));
        checkout
    }

    pub fn memory(&self) -> Memory<'_> {
        Memory { project: &self.runner.environment.project, rules: &self.plan.memory }
    }

    pub fn load(&self, checkout: &mut SandboxedCheckout<'_>, commit: &CommitId) -> Result<()> {
        checkout.load(commit, &mut |setup| self.tell(Progress::Running(setup)))
    }

    /// Runs checks in a clean checkout of the commit.
    pub fn check(&self, role: Role, commit: &CommitId, checks: &[Check]) -> Result<Vec<Receipt>> {
        if checks.is_empty() {
            return Ok(Vec::new());
        }
        let (environment, mut checkout) = (&self.runner.environment, self.checkout(role));
        self.load(&mut checkout, commit)?;
        let subject =
            Subject::of(&self.plan.entry.spec, &environment.project.code_tree(&environment.repository, commit)?);
        let starting = &mut |check: &Check| self.tell(Progress::Running(&check.run));
        let receipts = self.runner.check_on(&checkout, subject, &self.plan.suite, checks, starting)?;
        receipts.iter().for_each(|receipt| self.log.line(&receipt.report(usize::MAX), &self.runner.environment.mask));
        Ok(receipts)
    }

    /// What they print stays in the log, which no agent can read.
    pub fn check_held_out(&self, commit: &CommitId) -> Result<Vec<Receipt>> {
        let receipts = self.check(Role::HeldOut, commit, &self.plan.held_out.checks)?;
        Ok(receipts.into_iter().map(|receipt| receipt.without_output(&self.runner.key)).collect())
    }
}

pub fn running(id: &SpecId) -> Error {
    let cancel = format!("loop-factory runs cancel {}", crate::base::text::shell_word(id.as_str()));
    Error::refused(Code::Running, format!("another runner has {id}")).hint(format!("wait for it, or run `{cancel}`"))
}
