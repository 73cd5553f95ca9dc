//! Finds out whether any test notices a probe: first the change's own tests, and then the rest.

use std::collections::BTreeSet;
use std::time::Duration;

use super::ProbeSite;
use crate::base::code::Code;
use crate::base::error::Result;
use crate::base::paths::RepoPath;
use crate::base::text;
use crate::host::mask;
use crate::proof::check_line::CheckLine;
use crate::proof::probes::Plan;
use crate::proof::{Outcome, Receipt, Red, Status, focus};
use crate::spec::{Check, TimeLimit};

/// A check on a probe is ended after this long, and `TIMES_ITS_OWN` the time that it took on the candidate.
const GRACE: Duration = Duration::from_secs(10);
const TIMES_ITS_OWN: u32 = 3;
/// How many probes' places are disturbed when the tests are tried on no fault.
const MOST_DISTURBED: usize = 100;

type Files = [(RepoPath, String)];

/// A test that failed on a probe. A check that names no test stands for one, and does not say how it failed.
#[derive(Debug, Clone)]
pub(super) struct Catcher {
    pub test: Option<String>,
    pub red: Option<Red>,
}

pub(super) enum Noticed {
    By(Vec<Catcher>),
    /// Only by tests whose failure does not count.
    ByCrashing,
    Not,
    /// The first tests passed, and the rest did not run to a result.
    NotAtFirst,
    /// The tests did not run to a result.
    Unbuilt,
}

/// One run of one check.
struct Pass<'a> {
    check: Check,
    green: &'a Receipt,
    /// The only tests that it asks for. With none, it asks for all.
    tests: Vec<String>,
    standing: Standing,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Standing {
    /// It has not been seen to pass on disturbed text.
    Untried,
    Sound,
    /// It says nothing of a probe, or nothing that another pass does not.
    Dropped,
}

pub(super) struct TestPasses<'a> {
    plan: &'a Plan,
    passes: Vec<Pass<'a>>,
    /// Set-up makes the copy of the code that the tests use.
    sets_up: bool,
    pub readers: BTreeSet<String>,
    pub notes: Vec<String>,
}

impl<'a> TestPasses<'a> {
    /// Each check is given with its green receipt. `first` are the ids of the tests to run before the others.
    pub fn new(plan: &'a Plan, checks: Vec<(Check, &'a Receipt)>, first: &BTreeSet<String>) -> Self {
        let mut narrow = Vec::new();
        let mut whole = Vec::new();
        for (mut check, green) in checks.into_iter().filter(|(check, _)| CheckLine::new(&check.run).may_run_tests()) {
            check.timeout = Some(TimeLimit(GRACE + Duration::from_millis(green.duration_ms) * TIMES_ITS_OWN));
            let passed = |id: &&String| green.test_report.status_of(id) == Some(Status::Passed);
            let tests: Vec<String> = first.iter().filter(passed).cloned().collect();
            if !tests.is_empty() && Some(tests.len() as u64) < green.test_report.ran {
                narrow.push(Pass { check: check.clone(), green, tests, standing: Standing::Untried });
            }
            whole.push(Pass { check, green, tests: Vec::new(), standing: Standing::Untried });
        }
        narrow.append(&mut whole);
        Self { plan, passes: narrow, sets_up: false, readers: BTreeSet::new(), notes: Vec::new() }
    }

    pub fn are_spent(&self) -> bool {
        self.passes.iter().all(|pass| pass.standing == Standing::Dropped)
    }

    /// Stops at the first failure that `counts`.
    pub fn run(
        &mut self,
        site: &mut dyn ProbeSite,
        files: &Files,
        counts: &dyn Fn(&Catcher) -> bool,
    ) -> Result<Noticed> {
        let mut so_far = Noticed::Unbuilt;
        // The checks whose first tests have run, so that the rest may stop early.
        let mut begun = BTreeSet::new();
        let mut place = 0;
        while let Some(pass) = self.passes.get(place) {
            let crashed = matches!(so_far, Noticed::ByCrashing);
            if pass.standing == Standing::Dropped {
                place += 1;
                continue;
            }
            let may_stop = begun.contains(&pass.check.id) && pass.green.outcome == Outcome::Passed;
            let stops_at_failure = may_stop && !crashed && self.readers.is_empty();
            let Some(receipt) = self.start(site, files, place, stops_at_failure)? else { return Ok(Noticed::Unbuilt) };
            let noticed = self.read(&self.passes[place], &receipt);
            let is_red = !matches!(noticed, Noticed::Not) && receipt.outcome != Outcome::TimedOut;
            if is_red && self.passes[place].standing == Standing::Untried && !self.try_on_no_fault(site, place)? {
                continue;
            }
            match noticed {
                Noticed::By(mut catchers) => {
                    catchers.retain(counts);
                    if !catchers.is_empty() {
                        return Ok(Noticed::By(catchers));
                    }
                    so_far = Noticed::ByCrashing;
                }
                Noticed::Unbuilt | Noticed::NotAtFirst => {
                    return Ok(if matches!(so_far, Noticed::Unbuilt) { so_far } else { Noticed::NotAtFirst });
                }
                Noticed::Not | Noticed::ByCrashing if !crashed => so_far = Noticed::Not,
                Noticed::Not | Noticed::ByCrashing => {}
            }
            begun.insert(self.passes[place].check.id.clone());
            self.drop_if_repeated(place, &receipt);
            place += 1;
        }
        Ok(so_far)
    }

    /// `None` if set-up fails on these files.
    fn start(
        &self,
        site: &mut dyn ProbeSite,
        files: &Files,
        place: usize,
        stops_at_failure: bool,
    ) -> Result<Option<Receipt>> {
        match site.put(files, self.sets_up) {
            Err(error) if error.code == Code::SetupFailed => return Ok(None),
            put => put?,
        }
        let pass = &self.passes[place];
        site.run(&pass.check, &focus::on(&pass.tests, stops_at_failure)).map(Some)
    }

    fn read(&self, pass: &Pass<'_>, receipt: &Receipt) -> Noticed {
        let green = &pass.green.test_report;
        let report = &receipt.test_report;
        let mut catchers = Vec::new();
        for (id, status) in report.statuses() {
            let passed_before = green.status_of(id).is_none_or(|before| before == Status::Passed);
            if let Status::Red(red @ (Red::Assertion | Red::Error)) = status
                && passed_before
                && !self.readers.contains(&mask::stored(id))
            {
                catchers.push(Catcher { test: Some(mask::stored(id)), red: Some(red) });
            }
        }
        if !catchers.is_empty() {
            return Noticed::By(catchers);
        }
        if receipt.outcome == Outcome::Passed {
            return Noticed::Not;
        }
        if receipt.outcome != Outcome::Failed {
            return Noticed::Unbuilt;
        }
        let has_runner = green.ran.is_some() || green.names_tests();
        let has_unnamed_failure = report.unfinished == 0 && report.failed > report.failures.len() as u64;
        if !has_runner || has_unnamed_failure {
            return Noticed::By(vec![Catcher { test: None, red: None }]);
        }
        // It is red for something else, such as too little coverage, if all its tests ran.
        let has_run = |id: &str| report.status_of(id).is_some_and(|status| status != Status::BUILD);
        let mut wanted = green.statuses().map(|(id, _)| id).filter(|id| pass.wants(id));
        if green.names_tests() && wanted.all(has_run) { Noticed::Not } else { Noticed::Unbuilt }
    }

    /// Runs a pass on code whose text alone is disturbed, since a test that fails there catches nothing.
    ///
    /// Says whether it passed, so that what it said of a probe stands.
    fn try_on_no_fault(&mut self, site: &mut dyn ProbeSite, place: usize) -> Result<bool> {
        let receipt = self.start(site, &self.plan.inert_files(MOST_DISTURBED), place, false)?;
        let noticed = receipt.map_or(Noticed::Unbuilt, |receipt| self.read(&self.passes[place], &receipt));
        let pass = &mut self.passes[place];
        pass.standing = Standing::Sound;
        match noticed {
            Noticed::Not => return Ok(true),
            // They may only need the other tests to run first.
            _ if !pass.tests.is_empty() => pass.standing = Standing::Dropped,
            Noticed::By(catchers) if catchers.iter().all(|catcher| catcher.test.is_some()) => {
                self.readers.extend(catchers.into_iter().filter_map(|catcher| catcher.test));
            }
            _ => {
                pass.standing = Standing::Dropped;
                let command = text::shorten(&text::one_line(&pass.check.run), 60);
                self.notes
                    .push(format!("`{command}` fails when only the text of the code changes, so it caught no probe"));
            }
        }
        Ok(false)
    }

    /// A runner that takes no hint has run everything already, and need not do so twice.
    fn drop_if_repeated(&mut self, place: usize, receipt: &Receipt) {
        let pass = &self.passes[place];
        if pass.tests.is_empty() || receipt.test_report.ran < pass.green.test_report.ran {
            return;
        }
        let id = pass.check.id.clone();
        self.passes[place].tests.clear();
        for later in self.passes.iter_mut().skip(place + 1).filter(|later| later.check.id == id) {
            later.standing = Standing::Dropped;
        }
    }

    /// Whether the tests use a copy of the code that set-up makes, as `pip install .` does. If so, it runs from now on.
    pub fn test_a_copy(&mut self, site: &mut dyn ProbeSite) -> Result<bool> {
        let Some(place) = self.passes.iter().position(|pass| pass.standing != Standing::Dropped) else {
            return Ok(false);
        };
        let files = self.plan.unloadable_files();
        let passes = |receipt: Option<Receipt>| receipt.is_some_and(|receipt| receipt.outcome == Outcome::Passed);
        if !site.has_set_up() || !passes(self.start(site, &files, place, false)?) {
            return Ok(false);
        }
        self.sets_up = true;
        // A set-up that cannot run twice fails on sound code too.
        self.sets_up =
            !passes(self.start(site, &files, place, false)?) && passes(self.start(site, &[], place, false)?);
        Ok(self.sets_up)
    }
}

impl Pass<'_> {
    fn wants(&self, id: &str) -> bool {
        self.tests.is_empty() || self.tests.binary_search_by(|test| test.as_str().cmp(id)).is_ok()
    }
}
