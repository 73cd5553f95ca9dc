//! Which of the factory's specs and records a checkout does without, so that its cost does not grow with them.

use super::environment::RunEnvironment;
use crate::config::project::{self, ATTACHMENTS, EVENTS, INSTANCES, PROMPTS, REVIEWS, RUNS, SPECS};
use crate::host::git::exact_pattern;
use crate::spec::Check;
use crate::store::queue::State;

/// Gitignore patterns for all specs and records but the open spec in a file of this name.
///
/// There are none if one of the checks, or set-up, may read them.
pub fn unwritten_records(environment: &RunEnvironment, spec_file: &str, checks: &[Check]) -> Vec<String> {
    let mut commands = checks.iter().map(|check| &check.run).chain(&environment.setup);
    if commands.any(|command| names_factory(command)) {
        return Vec::new();
    }
    let pattern = |folder: &str| exact_pattern(environment.prefix.join(folder).as_str());
    let mut patterns: Vec<String> =
        [SPECS, ATTACHMENTS, PROMPTS, RUNS, REVIEWS, EVENTS, INSTANCES].map(|folder| pattern(folder) + "/").into();
    for state in State::OPEN {
        patterns.push(format!("!{}/**{}", pattern(&state.folder()), exact_pattern(spec_file)));
    }
    patterns
}

/// Whether a shell line names the factory's folder or its program.
fn names_factory(command: &str) -> bool {
    let mut words = command.split(|letter: char| !letter.is_alphanumeric() && !"-_.".contains(letter));
    words.any(|word| word == project::FACTORY || word == env!("CARGO_PKG_NAME"))
}
