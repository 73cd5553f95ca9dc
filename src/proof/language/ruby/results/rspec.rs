//! RSpec. Its text tells of the files that it could not load, and of failures where the hook does not reach.

use super::hook;
use crate::base::error::Result;
use crate::base::shell::Command;
use crate::proof::results::{
    Case, Counts, Line, Pattern, Reader, Request, Run, Seen, Site, Status, TestRunner, number_before,
};

static SUMMARY: Pattern = Pattern::new(" example", r"^([0-9]+ examples?, [0-9]+ failures?.*)$");
static FAILURE: Pattern = Pattern::new("rspec ", r"^rspec '?(\S+?\.rb)(?::[0-9]+|\[[0-9:]+\])'? # (.*)$");
static NOT_LOADED: Pattern = Pattern::new(
    "loading ",
    r"^(?:An error occurred while loading (\S+)\.(?: - .*)?|While loading (\S+) a.* occurred.*)$",
);

pub struct RSpec;

impl TestRunner for RSpec {
    fn name(&self) -> &'static str {
        "rspec"
    }

    fn is_run_by(&self, command: &Command) -> bool {
        command.program() == "rspec"
    }

    fn ask(&self, request: &mut Request<'_>) -> Result<()> {
        hook::ask(request)
    }

    fn reader(&self, site: &Site) -> Box<dyn Reader> {
        Box::new(Text { site: site.clone(), ..Text::default() })
    }
}

#[derive(Default)]
struct Text {
    site: Site,
    /// The files that could not be loaded since the last summary.
    not_loaded: Vec<String>,
    /// How many more were not there at all.
    missing: u64,
    faults: Vec<Run>,
    /// The failed examples are listed after the summary.
    runs: Vec<Run>,
}

impl Text {
    fn end(&mut self, line: usize, summary: &str) {
        let failed = number_before(summary, &["failure", "failures"]);
        let not_passed = failed.saturating_add(number_before(summary, &["pending"]));
        let passed = number_before(summary, &["example", "examples"]).saturating_sub(not_passed);
        self.runs.push(Run::starting_at(line).ended(line, Counts { passed, failed }));
        if number_before(summary, &["error", "errors"]) > std::mem::take(&mut self.missing) {
            self.end_loading(line);
        }
    }

    fn end_loading(&mut self, line: usize) {
        // Any other file is a helper, which every example needs.
        let start_of_ids = |file: String| if file.ends_with("_spec.rb") { format!("{file}::") } else { String::new() };
        self.faults.push(Run::of_unbuilt(line, self.not_loaded.drain(..).map(start_of_ids).collect()));
    }
}

impl Reader for Text {
    fn read(&mut self, Line { number, text }: Line<'_>) -> Seen {
        if let Some([summary]) = SUMMARY.parts(text) {
            self.end(number, summary);
        } else if let Some([file, description]) = FAILURE.parts(text)
            && let Some(run) = self.runs.last_mut()
        {
            run.cases.push(Case::new(self.site.relative(file), description, Status::ERROR));
        } else if let Some([file, exited]) = NOT_LOADED.parts(text) {
            self.not_loaded.push(self.site.relative(&format!("{file}{exited}")));
        } else if let Some(wanted) = text.strip_prefix("  cannot load such file -- ")
            && self.not_loaded.pop_if(|file| wanted.ends_with(&format!("/{file}"))).is_some()
        {
            self.missing += 1;
        } else {
            return Seen::Other;
        }
        Seen::Noted
    }

    fn finish(mut self: Box<Self>, _: &Site) -> Vec<Run> {
        if !self.not_loaded.is_empty() {
            self.end_loading(usize::MAX);
        }
        self.runs.append(&mut self.faults);
        self.runs
    }
}
