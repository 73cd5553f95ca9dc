//! Maven, read from the reports of Surefire and Failsafe. Its text tells what else went wrong.

use std::collections::BTreeSet;

use super::reports::{self, Layout, Reports};
use crate::base::shell::Command;
use crate::proof::results::{Counts, Focus, Joined, Line, Pattern, Reader, Request, Run, Seen, Site, TestRunner};

const LAYOUT: Layout =
    Layout { build_files: &["pom.xml"], report_folders: &["target/surefire-reports", "target/failsafe-reports"] };
/// The phases that come after the tests.
const LATER_PHASES: [&str; 5] = ["package", "integration-test", "verify", "install", "deploy"];

static NOT_COMPILED: Pattern =
    Pattern::new("[ERROR] ", r"^\[ERROR\] (?:file://)?(.+?\.(?:java|kt|groovy|scala)):(?: ?[\[(]?[0-9])");
static GOAL_FAILED: Pattern = Pattern::new("Failed to execute goal", r"^\[ERROR\] Failed to execute goal (.*)$");
static SUMMARY: Pattern = Pattern::new(
    "Tests run: ",
    r"^(?:\[\w+\] )?Tests run: ([0-9]+), Failures: ([0-9]+), Errors: ([0-9]+), Skipped: ([0-9]+)(?:, Flakes: [0-9]+)?$",
);

pub struct Maven;

impl TestRunner for Maven {
    fn name(&self) -> &'static str {
        "maven"
    }

    fn is_run_by(&self, command: &Command) -> bool {
        let runs_tests = command.operands().iter().any(|goal| *goal == "test" || LATER_PHASES.contains(goal));
        ["mvn", "mvnw", "mvnd"].contains(&command.program()) && runs_tests
    }

    fn goes_on_after_tests(&self, command: &Command) -> bool {
        command.operands().iter().any(|goal| LATER_PHASES.contains(goal))
    }

    fn focus(&self, request: &mut Request<'_>, focus: &Focus<'_>) {
        let classes: BTreeSet<&str> =
            focus.tests.iter().filter_map(|id| id.split("::").next()?.rsplit('.').next()).collect();
        if !classes.is_empty() && classes.iter().all(|class| class.chars().all(char::is_alphanumeric)) {
            let picked = Vec::from_iter(classes).join(",");
            let options = format!("-Dtest={picked} -DfailIfNoTests=false -Dsurefire.failIfNoSpecifiedTests=false");
            request.add("MAVEN_OPTS", &options, Joined::Options);
        }
    }

    fn reader(&self, site: &Site) -> Box<dyn Reader> {
        Box::new(Text { before: Reports::find(&LAYOUT, site), site: site.clone(), ..Text::default() })
    }
}

#[derive(Default)]
struct Text {
    site: Site,
    before: Reports,
    has_failed: bool,
    /// What its summaries say, for a build that keeps its reports elsewhere.
    counted: Vec<Run>,
    others: Vec<Run>,
}

impl Reader for Text {
    fn read(&mut self, Line { number, text }: Line<'_>) -> Seen {
        if let Some([source]) = NOT_COMPILED.parts(text) {
            self.others.push(Run::of_unbuilt(number, reports::unbuilt_with(source, &self.site)));
        } else if let Some([why]) = GOAL_FAILED.parts(text) {
            self.has_failed = true;
            if why.contains("No tests were executed") || why.contains("No tests matching pattern") {
                self.others.push(Run::of_no_tests(number));
            } else if !why.contains("There are test failures") {
                self.others.push(Run::of_fault(number));
            }
        } else if text.starts_with("[ERROR] ") && text.contains("The forked VM terminated") {
            self.others.push(Run::of_fault(number));
        } else if let Some(numbers) = SUMMARY.parts(text) {
            let [total, failures, errors, skipped] = numbers.map(|number| number.parse::<u32>().map_or(0, u64::from));
            let counts =
                Counts { passed: total.saturating_sub(failures + errors + skipped), failed: failures + errors };
            self.counted.push(Run::starting_at(number).ended(number, counts));
        } else {
            return Seen::Other;
        }
        Seen::Noted
    }

    fn finish(self: Box<Self>, site: &Site) -> Vec<Run> {
        let mut runs = Reports::find(&LAYOUT, site).runs_since(&self.before, site, self.has_failed);
        let counted_failures = self.counted.iter().filter_map(|run| run.counts).map(|counts| counts.failed);
        if runs.is_empty() {
            runs = self.counted;
        } else if counted_failures.sum::<u64>() > runs.iter().map(|run| run.named().failed).sum() {
            runs.push(Run::default().unfinished());
        }
        runs.extend(self.others);
        runs
    }
}
