//! Gradle, read from the reports of its test tasks. Its text tells what else went wrong.

use super::reports::{self, Layout, Reports};
use crate::base::error::Result;
use crate::base::shell::Command;
use crate::host::fs;
use crate::proof::results::{Line, Pattern, Reader, Request, Run, Seen, Site, TestRunner};

const LAYOUT: Layout = Layout {
    build_files: &["build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"],
    report_folders: &["build/test-results"],
};

/// What javac and Kotlin say. An old Gradle leaves its task's name on the same line.
static NOT_COMPILED: Pattern =
    Pattern::new("src", r"^(?:(?::[\w-]+)* *(\S.*\.java):[0-9]+: error|e: (?:file://)?(.+\.kt):)");

pub struct Gradle;

/// The tasks that a command names, without their projects.
fn tasks(command: &Command) -> impl Iterator<Item = &str> {
    command.operands().into_iter().filter_map(|task| task.rsplit(':').next())
}

fn is_more_than_tests(task: &str) -> bool {
    task == "check" || task == "build"
}

impl TestRunner for Gradle {
    fn name(&self) -> &'static str {
        "gradle"
    }

    fn is_run_by(&self, command: &Command) -> bool {
        ["gradle", "gradlew"].contains(&command.program())
            && tasks(command).any(|task| task == "test" || task.ends_with("Test") || is_more_than_tests(task))
    }

    fn goes_on_after_tests(&self, command: &Command) -> bool {
        tasks(command).any(is_more_than_tests) && !command.words.iter().any(|word| word == "--continue")
    }

    /// Gradle passes over a test task whose reports are up to date, and an old report is no evidence.
    fn ask(&self, request: &mut Request<'_>) -> Result<()> {
        if request.commands.iter().any(|command| self.is_run_by(command)) {
            for path in Reports::find(&LAYOUT, request.site).paths() {
                // No link may lead to it.
                if fs::read_nofollow(&request.site.directory, path, 0).is_some() {
                    fs::remove(&request.site.directory.join(path))?;
                }
            }
        }
        Ok(())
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
    /// The line before said that a task failed, so this one says why.
    cause_is_next: bool,
    others: Vec<Run>,
}

impl Reader for Text {
    fn read(&mut self, Line { number, text }: Line<'_>) -> Seen {
        if std::mem::take(&mut self.cause_is_next) {
            if text.starts_with("> No tests found for given includes") || text.contains("did not discover any tests") {
                self.others.push(Run::of_no_tests(number));
            } else if !text.starts_with("> There were failing tests") {
                self.others.push(Run::of_fault(number));
            }
        } else if text.starts_with("Execution failed for task ") {
            self.has_failed = true;
            self.cause_is_next = true;
        } else if let Some([java, kotlin]) = NOT_COMPILED.parts(text) {
            self.others.push(Run::of_unbuilt(number, reports::unbuilt_with(&format!("{java}{kotlin}"), &self.site)));
        } else {
            return Seen::Other;
        }
        Seen::Noted
    }

    fn finish(self: Box<Self>, site: &Site) -> Vec<Run> {
        let mut runs = Reports::find(&LAYOUT, site).runs_since(&self.before, site, self.has_failed);
        runs.extend(self.others);
        runs
    }
}
