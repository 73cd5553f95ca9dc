//! The parts of Gradle's scripts that can change a check's verdict.
//!
//! There is no grammar for Groovy or Kotlin here. It is enough to know each statement's tokens, and the blocks that it is in.

use std::sync::LazyLock;

use regex::Regex;

use crate::base::text::is_among;
use crate::proof::language::manifest::{Counts, Setting};

const MAX_NESTING: usize = 64;
/// What a statement may speak of that switches work off, or swaps a dependency, wherever it stands.
const STEERING: &str = "ignoreFailures setIgnoreFailures isIgnoreFailures excludedTaskNames taskGraph substitute \
    useTarget includeBuild";
const SWITCHES: &str = "enabled isEnabled setEnabled onlyIf actions setActions";
/// What changes only how fast tests run, or how they are reported.
const HARMLESS: &str = "dependencies testLogging reports maxParallelForks maxHeapSize minHeapSize forkEvery \
    description group jacocoTestReport plugins import";
const ORDERING: &str = "finalizedBy shouldRunAfter mustRunAfter";

/// A comment, a string, a word or a sign.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?s)//[^\n]*|/\*.*?\*/|""".*?"""|'''.*?'''|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|\w+|\S|\n"#)
        .expect("the pattern is valid")
});

pub fn script(text: &str) -> Option<Vec<Setting>> {
    let mut settings = Vec::new();
    // The tokens before each `{` that is open.
    let mut blocks: Vec<Vec<&str>> = Vec::new();
    let mut statement: Vec<&str> = Vec::new();
    let mut brackets = 0_usize;
    let mut line = 1;
    let mut first_line = 1;
    for token in TOKEN.find_iter(text).map(|found| found.as_str()).chain(["\n"]) {
        let goes_on = brackets > 0 || statement.last().is_some_and(|last| is_among(", = . +", last));
        match token {
            "{" if blocks.len() == MAX_NESTING => return None,
            "{" => {
                blocks.push(std::mem::take(&mut statement));
                brackets = 0;
            }
            "\n" if goes_on => {}
            "}" | ";" | "\n" => {
                settings.extend(settings_in(&blocks, &std::mem::take(&mut statement), first_line));
                if token == "}" {
                    blocks.pop()?;
                }
            }
            // Groovy may leave out the brackets of a call.
            "(" | "[" => brackets += 1,
            ")" | "]" => brackets = brackets.saturating_sub(1),
            comment if comment.starts_with("//") || comment.starts_with("/*") => {}
            _ => {
                if statement.is_empty() {
                    first_line = line;
                }
                statement.push(token.trim_matches(['"', '\'']));
            }
        }
        line += token.matches('\n').count();
    }
    blocks.is_empty().then_some(settings)
}

fn settings_in(blocks: &[Vec<&str>], statement: &[&str], line: usize) -> Vec<Setting> {
    let Some(&first) = statement.first() else { return Vec::new() };
    if first == "include" && blocks.is_empty() {
        let projects = statement[1..].iter().filter(|token| **token != ",");
        return projects
            .map(|name| Setting::new(Counts::WhenLost, first, name.trim_matches(':'), Some(line)))
            .collect();
    }
    // A header can be as long as the file, and holds for every statement below it.
    let headers = blocks.iter().flat_map(|header| header.iter().take(MAX_NESTING));
    let tokens: Vec<&str> = headers.chain(statement).copied().filter(|token| *token != ",").collect();
    let has = |list: &str| tokens.iter().any(|token| is_among(list, token));
    let is_harmless = blocks.iter().flatten().chain([&first]).any(|token| is_among(HARMLESS, token))
        || statement.iter().any(|token| is_among(ORDERING, token));
    let is_about_tests = tokens.iter().any(|token| names_test_task(token)) && !is_harmless;
    let switches_tasks_off =
        has(SWITCHES) && has("all each forEach configureEach matching whenTaskAdded") && !has("withType");
    if !(is_about_tests || switches_tasks_off || has(STEERING)) {
        return Vec::new();
    }
    let name: Vec<&str> =
        tokens.iter().copied().take_while(|token| *token != "=").filter(|token| *token != ".").collect();
    vec![Setting::new(Counts::Always, name[..name.len().min(6)].join(" "), tokens, Some(line))]
}

fn names_test_task(token: &str) -> bool {
    let token = token.rsplit(':').next().unwrap_or(token);
    is_among("test check testing testOptions", token) || token.ends_with("Test") && !token.contains([' ', '.', '/'])
}
