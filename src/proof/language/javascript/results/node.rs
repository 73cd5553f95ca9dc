//! `node --test`. Its text, TAP or `spec`, is read for where the hook does not reach, and names no test's file.

use super::hook::{self, Groups};
use crate::base::error::Result;
use crate::base::shell::Command;
use crate::proof::results::{Case, Counts, Line, Pattern, Reader, Request, Run, Seen, Site, Status, TestRunner};

static TAP_GROUP: Pattern = Pattern::new("# Subtest: ", r"^( *)# Subtest: (.*)$");
static TAP_RESULT: Pattern = Pattern::new("ok ", r"^( *)(ok|not ok) [0-9]+ - (.*?)( # (?:SKIP|TODO|skip)\b.*)?$");
static SPEC_GROUP: Pattern = Pattern::new("▶ ", r"^( *)▶ (.*)$");
static SPEC_RESULT: Pattern = Pattern::new("ms)", r"^( *)(✔|✖|﹣|⚠) (.*) \([0-9.]+ms\)( # .*)?$");
static COUNT: Pattern = Pattern::new(" ", r"^(?:#|ℹ) (pass|fail|cancelled) ([0-9]+)$");

pub struct Node;

impl TestRunner for Node {
    fn name(&self) -> &'static str {
        "node"
    }

    fn is_run_by(&self, command: &Command) -> bool {
        ["node", "tsx"].contains(&command.program()) && command.words.iter().any(|word| word == "--test")
    }

    fn always_counts(&self, _: &Command) -> bool {
        true
    }

    fn ask(&self, request: &mut Request<'_>) -> Result<()> {
        hook::ask(request)
    }

    fn reader(&self, _: &Site) -> Box<dyn Reader> {
        Box::new(Text::default())
    }
}

#[derive(Default)]
struct Text {
    run: Option<Run>,
    groups: Groups,
    /// It is Node.js that prints this TAP, so a summary must follow.
    is_node: bool,
    /// After its summary, `spec` lists the failures again.
    is_repeating: bool,
    ended: Vec<Run>,
}

impl Text {
    fn add(&mut self, line: usize, [indent, mark, title, directive]: [&str; 4]) {
        let status = match mark {
            _ if !directive.is_empty() => Status::Skipped,
            "ok" | "✔" => Status::Passed,
            "not ok" | "✖" => Status::ERROR,
            _ => Status::Skipped,
        };
        // `spec` ends a group with a line like a test's.
        let is_extra = mark == "✖" && self.groups.is_open_at(indent.len());
        let name = self.groups.name_of(indent.len(), title);
        let run = self.run.get_or_insert_with(|| Run::starting_at(line));
        run.cases.push(Case { is_extra, ..Case::new("", name, status).once_called(title) });
    }

    fn count(&mut self, line: usize, kind: &str, number: u64) {
        if kind == "pass" {
            let run = self.run.take().unwrap_or(Run::starting_at(line));
            self.ended.push(run.ended(line, Counts { passed: number, failed: 0 }));
            self.is_node = false;
        } else if let Some(counts) = self.ended.last_mut().and_then(|run| run.counts.as_mut()) {
            counts.failed = counts.failed.saturating_add(number);
        }
    }

    /// Reads what TAP says of the result before.
    fn read_detail(&mut self, detail: &str) -> Option<()> {
        let cases = &mut self.run.as_mut()?.cases;
        let status = cases.last()?.status;
        if detail == "type: 'suite'" && !status.is_red() {
            cases.pop();
        } else if detail == "type: 'suite'" {
            cases.last_mut()?.is_extra = true;
        } else if detail.starts_with("code: 'ERR_ASSERTION'") && status.is_red() {
            cases.last_mut()?.status = Status::ASSERTION;
        }
        Some(())
    }
}

impl Reader for Text {
    fn read(&mut self, Line { number, text }: Line<'_>) -> Seen {
        if let Some([indent, name]) = TAP_GROUP.parts(text).or_else(|| SPEC_GROUP.parts(text)) {
            self.groups.open(indent.len(), name);
            self.is_node = true;
            self.is_repeating = false;
        } else if let Some(parts) = TAP_RESULT.parts(text) {
            self.add(number, parts);
            return Seen::Noted;
        } else if let Some(parts @ [_, mark, _, _]) = SPEC_RESULT.parts(text) {
            self.is_repeating &= mark != "✔";
            if !self.is_repeating {
                self.add(number, parts);
                return Seen::Noted;
            }
        } else if text.starts_with(['#', 'ℹ'])
            && let Some([kind, count]) = COUNT.parts(text)
        {
            self.count(number, kind, count.parse().unwrap_or(0));
            return Seen::Noted;
        } else if text == "✖ failing tests:" {
            self.is_repeating = true;
        } else if text.starts_with("Could not find '") {
            self.ended.push(Run::of_no_tests(number));
            return Seen::Noted;
        } else {
            self.read_detail(text.trim_start());
        }
        Seen::Other
    }

    fn finish(mut self: Box<Self>, _: &Site) -> Vec<Run> {
        if let Some(run) = self.run {
            // TAP from any other program names failures, and is no whole list of tests.
            self.ended.push(Run { is_uncounted: true, is_unfinished: self.is_node, ..run });
        }
        self.ended
    }
}
