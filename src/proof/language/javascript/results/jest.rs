//! Jest. Its text is read for where the hook does not reach.

use std::collections::HashMap;
use std::rc::Rc;

use super::hook::{self, Groups};
use crate::base::error::Result;
use crate::base::shell::Command;
use crate::proof::results::{
    Case, Counts, Focus, Line, Pattern, Reader, Request, Run, Seen, Site, Status, TestRunner, number_before,
};

static FILE: Pattern = Pattern::new(".", r"^(?:PASS|FAIL) (?:\S.* )??(\S+\.[cm]?[jt]sx?)(?: \(.*\))?$");
static LISTED: Pattern = Pattern::new("", r"^( +)(✓|√|✕|×|○ skipped|✎ todo) (.*?)(?: \([0-9.]+ m?s\))?$");
static SUMMARY: Pattern = Pattern::new("Tests:", r"^Tests: +([0-9]+ .*total|0 total)$");

pub struct Jest;

impl TestRunner for Jest {
    fn name(&self) -> &'static str {
        "jest"
    }

    fn is_run_by(&self, command: &Command) -> bool {
        hook::runs_program(command, "jest")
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

#[derive(Default, PartialEq)]
enum Part {
    /// Under `--verbose`, a file's tests follow its name.
    #[default]
    List,
    Details,
    /// The failures of every file, once more.
    Repeats,
}

#[derive(Default)]
struct Text {
    run: Option<Run>,
    file: Rc<str>,
    part: Part,
    groups: Groups,
    /// Where the file's listed failures are among the run's cases, until their details come.
    awaited: HashMap<String, Vec<usize>>,
    /// The case whose error is on the next line.
    showing: Option<usize>,
    ended: Vec<Run>,
}

impl Text {
    fn read_in_file(&mut self, text: &str) -> Option<Seen> {
        let run = self.run.as_mut().filter(|_| self.part != Part::Repeats)?;
        if let Some(title) = text.strip_prefix("  ● ") {
            self.part = Part::Details;
            if title == "Test suite failed to run" {
                run.unbuilt.push(format!("{}::", self.file));
                run.cases.push(Case::unbuilt(self.file.clone()));
            } else if title != "Console" {
                let name = title.replace(" › ", " > ");
                self.showing = Some(self.awaited.get_mut(&name).and_then(Vec::pop).unwrap_or_else(|| {
                    run.cases.push(Case::new(self.file.clone(), name, Status::ERROR).once_called(title));
                    run.cases.len() - 1
                }));
            }
            return Some(Seen::Noted);
        }
        if let Some(place) = self.showing.take() {
            run.cases[place].status = hook::red_of(text);
        }
        if self.part != Part::List || !text.starts_with("  ") {
            return None;
        }
        let Some([indent, mark, title]) = LISTED.parts(text) else {
            self.groups.open(text.len() - text.trim_start().len(), text.trim_start());
            return None;
        };
        let name = self.groups.name_of(indent.len(), title);
        let status = match mark {
            "✓" | "√" => Status::Passed,
            "✕" | "×" => Status::ERROR,
            _ => Status::Skipped,
        };
        if status.is_red() {
            self.awaited.entry(name.clone()).or_default().push(run.cases.len());
        }
        run.cases.push(Case::new(self.file.clone(), &name, status).once_called(name.replace(" > ", " › ")));
        Some(Seen::Noted)
    }
}

impl Reader for Text {
    fn read(&mut self, Line { number, text }: Line<'_>) -> Seen {
        if (text.starts_with("PASS ") || text.starts_with("FAIL "))
            && let Some([file]) = FILE.parts(text)
        {
            if self.part != Part::Repeats {
                let run = self.run.take().or(Some(Run::starting_at(number)));
                let ended = std::mem::take(&mut self.ended);
                *self = Self { run, file: file.trim_start_matches("./").into(), ended, ..Self::default() };
            }
        } else if text == "Summary of all failing tests" {
            self.part = Part::Repeats;
        } else if let Some([summary]) = SUMMARY.parts(text) {
            let run = self.run.take().unwrap_or(Run::starting_at(number));
            let failed = number_before(summary, &["failed"]).saturating_add(run.unbuilt.len() as u64);
            self.ended.push(run.ended(number, Counts { passed: number_before(summary, &["passed"]), failed }));
            self.part = Part::Details;
            self.showing = None;
        } else if text.starts_with("No tests found") {
            self.ended.push(Run::of_no_tests(number));
        } else if text.starts_with("Jest: ") && text.contains("threshold") {
            self.ended.push(Run::of_fault(number));
        } else {
            return self.read_in_file(text).unwrap_or(Seen::Other);
        }
        Seen::Noted
    }

    fn finish(mut self: Box<Self>, _: &Site) -> Vec<Run> {
        // Other programs print `PASS file.js` too, so that alone begins no run.
        self.ended.extend(self.run.filter(|run| !run.cases.is_empty()).map(Run::unfinished));
        self.ended
    }
}
