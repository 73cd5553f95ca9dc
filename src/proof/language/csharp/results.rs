//! `dotnet test`, read from the TRX reports that it names. A test's id is `ASSEMBLY::CLASS.METHOD`.

use std::collections::HashMap;
use std::path::Path;
use std::time::SystemTime;

use roxmltree::Node;

use crate::base::error::Result;
use crate::base::shell::Command;
use crate::base::text::file_name;
use crate::host::fs;
use crate::proof::results::{
    Case, Counts, Line, MAX_TESTS, Pattern, Reader, Request, Run, Seen, Site, Status, TestRunner, junit,
};

pub const RUNNERS: &[&dyn TestRunner] = &[&DotnetTest];

/// How the names start of the reports that were asked for, which are removed once read.
const OWN_REPORTS: &str = "loop-factory-results";

/// `Results File: PATH`, in any language.
static REPORT: Pattern = Pattern::new(".trx", r"^[^:/\\]+: (.+\.trx)$");
static SUMMARY: Pattern = Pattern::new("!  ", r"^(?:Passed|Failed)! +- Failed: +([0-9]+), Passed: +([0-9]+),");
static NOT_COMPILED: Pattern =
    Pattern::new(": error ", r": error [A-Z]+[0-9]+: .*[/\\]([^/\\]+)\.(?:cs|fs|vb)proj(?:::.*)?\]$");

struct DotnetTest;

impl TestRunner for DotnetTest {
    fn name(&self) -> &'static str {
        "dotnet"
    }

    fn is_run_by(&self, command: &Command) -> bool {
        command.program() == "dotnet" && command.operands().first() == Some(&"test")
    }

    fn ask(&self, request: &mut Request<'_>) -> Result<()> {
        if !request.output_is_read {
            // MSBuild takes each variable for a property. `%3B` is a `;` that splits no list.
            request.suggest("VSTestLogger", &format!("trx%3BLogFilePrefix={OWN_REPORTS}"));
        }
        Ok(())
    }

    fn reader(&self, site: &Site) -> Box<dyn Reader> {
        // By the clock that dates files, which lags the exact one.
        let started = site.scratch.metadata().and_then(|folder| folder.modified()).unwrap_or(SystemTime::now());
        Box::new(Text { started, reports: Vec::new(), counted: Vec::new(), others: Vec::new() })
    }
}

struct Text {
    started: SystemTime,
    reports: Vec<String>,
    /// What its summaries say, for a run that writes no report.
    counted: Vec<Run>,
    others: Vec<Run>,
}

impl Reader for Text {
    fn read(&mut self, Line { number, text }: Line<'_>) -> Seen {
        if let Some([path]) = REPORT.parts(text) {
            self.reports.push(path.to_owned());
            return if path.contains(OWN_REPORTS) { Seen::Clutter } else { Seen::Noted };
        }
        if let Some(numbers) = SUMMARY.parts(text) {
            let [failed, passed] = numbers.map(|number| number.parse().unwrap_or(0));
            self.counted.push(Run::starting_at(number).ended(number, Counts { passed, failed }));
        } else if let Some([project]) = NOT_COMPILED.parts(text) {
            self.others.push(Run::of_unbuilt(number, vec![format!("{project}::")]));
        } else if text.starts_with("No test matches the given ") || text.starts_with("MSBUILD : error MSB1009") {
            self.others.push(Run::of_no_tests(number));
        } else if text.starts_with("The active test run was aborted") {
            self.others.push(Run::of_fault(number));
        } else {
            return Seen::Other;
        }
        Seen::Noted
    }

    fn finish(mut self: Box<Self>, site: &Site) -> Vec<Run> {
        self.reports.sort();
        self.reports.dedup();
        let mut runs: Vec<Run> = Vec::new();
        let mut tests = 0;
        for path in &self.reports {
            if tests <= MAX_TESTS
                && let Some(run) = take_report(&site.relative(path), self.started, site)
            {
                tests += run.cases.len();
                runs.push(run);
            }
        }
        if runs.len() < self.counted.len() {
            runs = self.counted;
        }
        runs.append(&mut self.others);
        runs
    }
}

fn take_report(path: &str, started: SystemTime, site: &Site) -> Option<Run> {
    let whole = site.directory.join(path);
    // The check printed this path, so it may lead anywhere.
    if path.contains("../") || Path::new(path).has_root() || whole.metadata().ok()?.modified().ok()? < started {
        return None;
    }
    let xml = fs::read_nofollow(&site.directory, path, junit::MAX_BYTES)?;
    if file_name(path).starts_with(OWN_REPORTS) {
        fs::remove_with_empty_folders(&whole, &site.directory).ok()?;
    }
    read_trx(&xml)
}

fn read_trx(xml: &str) -> Option<Run> {
    let document = junit::parse(xml)?;
    let all = |tag: &'static str| document.descendants().filter(move |node| node.has_tag_name(tag));
    let methods: HashMap<&str, Node<'_, '_>> =
        all("TestMethod").filter_map(|method| Some((method.parent()?.attribute("id")?, method))).collect();
    let mut run = Run::default();
    for result in all("UnitTestResult") {
        let method = result.attribute("testId").and_then(|id| methods.get(id));
        let of_method = |key: &str| method.and_then(|method| method.attribute(key)).unwrap_or_default();
        let assembly = of_method("codeBase").rsplit(['/', '\\']).next().unwrap_or_default().trim_end_matches(".dll");
        let class = of_method("className");
        // xUnit puts the class in a test's name, and NUnit and MSTest do not.
        let shown = result.attribute("testName").unwrap_or_default();
        let name = if shown.starts_with(class) { shown.to_owned() } else { format!("{class}.{shown}") };
        run.cases.push(Case::new(assembly, name, status_of(result)));
    }
    // They are listed as they happened to end.
    run.cases.sort_by_key(|case| case.status.is_red());
    run.counts = Some(run.named());
    Some(run)
}

fn status_of(result: Node<'_, '_>) -> Status {
    match result.attribute("outcome").unwrap_or_default() {
        "Passed" => Status::Passed,
        "NotExecuted" | "Inconclusive" | "Pending" => Status::Skipped,
        _ => {
            let message = result.descendants().find(|node| node.has_tag_name("Message")).and_then(|node| node.text());
            let first_line = message.unwrap_or_default().trim_start().lines().next().unwrap_or_default();
            let threw = first_line.contains("Exception :") || first_line.contains("threw exception");
            if threw { Status::ERROR } else { Status::ASSERTION }
        }
    }
}
