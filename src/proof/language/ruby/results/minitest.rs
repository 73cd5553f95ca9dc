//! minitest. Its text tells of the files that Ruby could not load, and of results where the hook does not reach.

use super::hook;
use crate::base::error::Result;
use crate::base::shell::Command;
use crate::base::text::file_name;
use crate::proof::results::{
    Case, Counts, Line, Pattern, Reader, Request, Run, Seen, Site, Status, TestRunner, number_before,
};

static HEADING: Pattern = Pattern::new(":", r"^(?: +[0-9]+\) )?(Failure|Error):$");
static NAMED: Pattern = Pattern::new("#test_", r"^(.+?)#(?:test_[0-9]{4}_)?(.+?)(?: \[.*\])?:$");
static SUMMARY: Pattern = Pattern::new(" assertions, ", r"^([0-9]+ (?:runs|tests), [0-9]+ assertions, .* skips)$");
/// A file that was being loaded when something was raised, or one with a fault of syntax.
static LOADING: Pattern =
    Pattern::new(".rb:", r"^(?:\tfrom )?([^\s#<]+\.rb):[0-9]+:(?:in [`'](?:<main>|<top \(required\)>)'| syntax error)");

pub struct Minitest;

fn is_test_file(path: &str) -> bool {
    let name = file_name(path);
    name.ends_with("_test.rb") || (name.starts_with("test_") && name.ends_with(".rb"))
}

impl TestRunner for Minitest {
    fn name(&self) -> &'static str {
        "minitest"
    }

    fn is_run_by(&self, command: &Command) -> bool {
        match command.program() {
            "minitest" => true,
            "rails" => command.operands().first() == Some(&"test"),
            "ruby" => command.operands().into_iter().any(is_test_file),
            _ => false,
        }
    }

    fn ask(&self, request: &mut Request<'_>) -> Result<()> {
        hook::ask(request)
    }

    fn reader(&self, site: &Site) -> Box<dyn Reader> {
        Box::new(Text { site: site.clone(), run: None, heading: None, ended: Vec::new() })
    }
}

struct Text {
    site: Site,
    run: Option<Run>,
    /// How the test failed that the next line names.
    heading: Option<Status>,
    ended: Vec<Run>,
}

impl Reader for Text {
    fn read(&mut self, Line { number, text }: Line<'_>) -> Seen {
        let heading = self.heading.take();
        if text.starts_with("Run options: ") && text.contains("--seed") {
            self.run.get_or_insert_with(|| Run::starting_at(number));
        } else if let Some([summary]) = SUMMARY.parts(text) {
            let failed = number_before(summary, &["failures", "errors"]);
            let not_passed = failed.saturating_add(number_before(summary, &["skips"]));
            let passed = number_before(summary, &["runs", "tests"]).saturating_sub(not_passed);
            let run = self.run.take().unwrap_or(Run::starting_at(number));
            self.ended.push(run.ended(number, Counts { passed, failed }));
        } else if let Some(run) = &mut self.run {
            if let Some([kind]) = HEADING.parts(text) {
                self.heading = Some(if kind == "Failure" { Status::ASSERTION } else { Status::ERROR });
            }
            let Some((status, [group, name])) = heading.zip(NAMED.parts(text)) else { return Seen::Other };
            run.cases.push(Case::new("", format!("{group}#{name}"), status));
        } else if let Some([file]) = LOADING.parts(text)
            && is_test_file(file)
        {
            self.ended.push(Run::of_unbuilt(number, vec![format!("{}::", self.site.relative(file))]));
        } else {
            return Seen::Other;
        }
        Seen::Noted
    }

    fn finish(mut self: Box<Self>, _: &Site) -> Vec<Run> {
        self.ended.extend(self.run.map(Run::unfinished));
        self.ended
    }
}
