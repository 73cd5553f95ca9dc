//! The questions that the factory asks of a test runner.

use super::focus::Focus;
use super::request::Request;
use super::run::Run;
use super::site::Site;
use crate::base::error::Result;
use crate::base::shell::Command;

pub trait TestRunner: Sync {
    /// What its hook calls it.
    fn name(&self) -> &'static str;

    fn is_run_by(&self, command: &Command) -> bool;

    /// Whether this command of its own always ends with a count of its tests.
    fn always_counts(&self, _command: &Command) -> bool {
        false
    }

    /// Whether this command of its own has more to do after its tests, which a failed test keeps it from.
    fn goes_on_after_tests(&self, _command: &Command) -> bool {
        false
    }

    /// Asks for every test's result, in a way that leaves the check's line and its meaning alone.
    fn ask(&self, _request: &mut Request<'_>) -> Result<()> {
        Ok(())
    }

    /// Asks it to run only some tests, or to stop at the first that fails.
    fn focus(&self, _request: &mut Request<'_>, _focus: &Focus<'_>) {}

    /// Makes a reader, just before the check starts.
    fn reader(&self, site: &Site) -> Box<dyn Reader>;
}

/// Picks one runner's results out of all that a check prints.
pub trait Reader {
    fn read(&mut self, line: Line<'_>) -> Seen;

    fn finish(self: Box<Self>, site: &Site) -> Vec<Run>;
}

/// A line of output, with no colours and no space at its end. It is never blank.
#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub number: usize,
    pub text: &'a str,
}

/// What a reader made of a line.
#[derive(Debug, PartialEq, Eq)]
pub enum Seen {
    /// It kept nothing of it.
    Other,
    /// It kept nothing of it, and people need not see it.
    Hidden,
    Noted,
    /// It noted it, and the line would only crowd the failures out of the output that is kept.
    Clutter,
    /// It noted it, and the kept output should have this in its place.
    Rewritten(String),
}
