//! Runs the tests on each probe, within bounds on their number and their time.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use super::test_passes::{Catcher, Noticed, TestPasses};
use super::{ProbeSite, Submission};
use crate::base::error::Result;
use crate::proof::probes::{Plan, Probe, ProbeKind, Unit};
use crate::proof::{Receipt, Red};

const LEAST_TIME: Duration = Duration::from_secs(60);
/// How many times the checks' own time the probes may take, if that is more.
const TIMES_THE_CHECKS: u32 = 3;

/// What came of all the probes.
#[derive(Default)]
pub(super) struct Probed {
    pub tried: Vec<Tried>,
    pub skipped: usize,
    /// The functions that got no probe within the bounds.
    pub unreached: usize,
    /// The tests that fail when only the text of the code is disturbed.
    pub readers: BTreeSet<String>,
    /// A sentence for each thing that kept a probe from counting.
    pub notes: Vec<String>,
}

pub(super) struct Tried {
    pub probe: Probe,
    pub fate: Fate,
}

pub(super) enum Fate {
    Caught(Vec<Catcher>),
    Missed,
    /// The change's own tests missed it, and the others gave no result.
    Unfinished,
    Nothing,
}

impl Probed {
    /// How many probes a test caught.
    pub fn caught_by(&self, id: &str) -> usize {
        let is_it = |catcher: &Catcher| catcher.test.as_deref() == Some(id);
        self.tried.iter().filter(|tried| matches!(&tried.fate, Fate::Caught(by) if by.iter().any(is_it))).count()
    }

    /// Whether the change's own tests ran to a result on any probe. An undone hunk is only shown.
    pub fn has_results(&self) -> bool {
        self.tried.iter().any(|tried| tried.probe.kind != ProbeKind::Hunk && !matches!(tried.fate, Fate::Nothing))
    }
}

pub(super) struct Prober<'a> {
    pub submission: &'a Submission<'a>,
    pub plan: &'a Plan,
    pub passes: TestPasses<'a>,
    /// Whether a test is one that the change wrote, and has no assertion.
    pub asks_nothing: &'a dyn Fn(&str) -> bool,
}

impl Prober<'_> {
    /// `green` are the candidate's own receipts.
    pub fn run(mut self, site: &mut dyn ProbeSite, green: &[Receipt]) -> Result<Probed> {
        let checks_time = Duration::from_millis(green.iter().map(|receipt| receipt.duration_ms).sum());
        let allowed = LEAST_TIME.max(checks_time * TIMES_THE_CHECKS);
        let mut probed = self.try_each(site, allowed)?;
        let all_missed = probed.has_results() && probed.tried.iter().all(|tried| matches!(tried.fate, Fate::Missed));
        if all_missed && self.passes.test_a_copy(site)? {
            probed = self.try_each(site, allowed)?;
        }
        probed.readers = self.passes.readers;
        probed.notes = self.passes.notes;
        Ok(probed)
    }

    fn try_each(&mut self, site: &mut dyn ProbeSite, allowed: Duration) -> Result<Probed> {
        let started = Instant::now();
        let plan = self.plan;
        let most = self.submission.terms.probes.min(plan.probes.len());
        let mut tried: Vec<Tried> = Vec::new();
        // How many probes each function has survived, for those that survived being emptied.
        let mut unobserved: BTreeMap<&Unit, usize> = BTreeMap::new();
        for probe in &plan.probes {
            if tried.len() == most || started.elapsed() > allowed || self.passes.are_spent() {
                break;
            }
            let misses = unobserved.get(&probe.unit).copied();
            if misses.is_some_and(|misses| misses > 1) {
                continue;
            }
            site.announce(&format!("probe {} of {most}", tried.len() + 1));
            let fate = self.try_one(site, probe, misses.is_some())?;
            if matches!(fate, Fate::Missed) && (probe.kind == ProbeKind::Emptied || misses.is_some()) {
                *unobserved.entry(&probe.unit).or_default() += 1;
            }
            tried.push(Tried { probe: probe.clone(), fate });
        }
        let functions: BTreeSet<&Unit> =
            plan.probes.iter().map(|probe| &probe.unit).filter(|unit| unit.function.is_some()).collect();
        let unreached = functions.iter().filter(|unit| tried.iter().all(|tried| tried.probe.unit != ***unit)).count();
        Ok(Probed { skipped: plan.probes.len() - tried.len(), unreached, tried, ..Probed::default() })
    }

    /// A crash shows only that code runs. So it is no catch in a function that may as well be empty, or for a test
    /// that asks nothing.
    fn try_one(&mut self, site: &mut dyn ProbeSite, probe: &Probe, is_unobserved: bool) -> Result<Fate> {
        let asks_nothing = self.asks_nothing;
        let counts = |catcher: &Catcher| {
            catcher.red == Some(Red::Assertion) || !(is_unobserved || catcher.test.as_deref().is_some_and(asks_nothing))
        };
        Ok(match self.passes.run(site, &[self.plan.file_with(probe)], &counts)? {
            Noticed::By(catchers) => Fate::Caught(catchers),
            Noticed::Not => Fate::Missed,
            Noticed::ByCrashing if probe.kind == ProbeKind::Emptied => Fate::Missed,
            Noticed::NotAtFirst => Fate::Unfinished,
            Noticed::ByCrashing | Noticed::Unbuilt => Fate::Nothing,
        })
    }
}
