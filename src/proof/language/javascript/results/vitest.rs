//! Vitest. Its text is read for where the hook does not reach.

use super::hook;
use crate::base::error::Result;
use crate::base::shell::Command;
use crate::proof::results::{
    Case, Counts, Focus, Line, Pattern, Reader, Request, Run, Seen, Site, Status, TestRunner, number_before,
};

static BEGINS: Pattern = Pattern::new(" RUN ", r"^ RUN +v[0-9]");
/// A project's name comes first: between bars, or on a colour between spaces.
static LISTED: Pattern =
    Pattern::new(" ", r"^ (FAIL |✓|↓) (?:\|(.+?)\| | (\S.*?)  )?(\S+\.\w+)(?: > (.*?)(?: [0-9]+ms)?| (\[ .* \]))$");
static SUMMARY: Pattern = Pattern::new("Tests ", r"^ +Tests  ([0-9]+ [a-z].*|no tests)$");

pub struct Vitest;

impl TestRunner for Vitest {
    fn name(&self) -> &'static str {
        "vitest"
    }

    fn is_run_by(&self, command: &Command) -> bool {
        hook::runs_program(command, "vitest")
    }

    fn always_counts(&self, command: &Command) -> bool {
        !command.words.iter().any(|word| ["list", "bench"].contains(&word.as_str()))
    }

    fn ask(&self, request: &mut Request<'_>) -> Result<()> {
        hook::ask(request)
    }

    fn focus(&self, request: &mut Request<'_>, focus: &Focus<'_>) {
        hook::focus(request, focus);
    }

    fn reader(&self, _: &Site) -> Box<dyn Reader> {
        Box::new(Text::default())
    }
}

#[derive(Default)]
struct Text {
    run: Option<Run>,
    /// How many of the last cases have the error on the next line. Tests that fail alike share one.
    showing: usize,
    ended: Vec<Run>,
}

impl Reader for Text {
    fn read(&mut self, Line { number, text }: Line<'_>) -> Seen {
        if [" FAIL ", " ✓ ", " ↓ "].iter().any(|mark| text.starts_with(mark))
            && let Some([mark, barred, coloured, file, title, whole_file]) = LISTED.parts(text)
        {
            let run = self.run.get_or_insert_with(|| Run::starting_at(number));
            if !whole_file.is_empty() {
                run.unbuilt.push(format!("{file}::"));
                run.cases.push(Case::unbuilt(file));
                return Seen::Noted;
            }
            let status = match mark {
                "✓" => Status::Passed,
                "↓" => Status::Skipped,
                _ => Status::ERROR,
            };
            let name = match format!("{barred}{coloured}").as_str() {
                "" => title.to_owned(),
                project => format!("[{project}] > {title}"),
            };
            run.cases.push(Case::new(file, name, status).once_called(format!("{file} > {title}")));
            self.showing = if status.is_red() { self.showing + 1 } else { 0 };
            return Seen::Noted;
        }
        let showing = std::mem::take(&mut self.showing);
        if let Some(run) = &mut self.run {
            for case in run.cases.iter_mut().rev().take(showing).filter(|case| case.status == Status::ERROR) {
                case.status = hook::red_of(text);
            }
        }
        if BEGINS.fits(text) {
            self.ended.extend(self.run.replace(Run::starting_at(number)).map(Run::unfinished));
        } else if let Some([summary]) = SUMMARY.parts(text) {
            let run = self.run.take().unwrap_or(Run::starting_at(number));
            let failed = number_before(summary, &["failed"]).saturating_add(run.unbuilt.len() as u64);
            self.ended.push(run.ended(number, Counts { passed: number_before(summary, &["passed"]), failed }));
        } else if text.starts_with("No test files found") {
            self.run = None;
            self.ended.push(Run::of_no_tests(number));
        } else if text.starts_with("Vitest caught ") || text.starts_with("ERROR: Coverage for ") {
            self.ended.push(Run::of_fault(number));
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
