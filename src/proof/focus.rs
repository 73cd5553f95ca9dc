//! What a check is asked to leave out when it runs on a probe: its linters, and tests that need not run yet.

use std::collections::BTreeSet;
use std::path::Path;

use super::results::{Focus, Joined, Request};
use super::{check_steps, language, test_names};
use crate::base::error::Result;
use crate::base::shell::Command;
use crate::base::text::is_among;
use crate::host::fs;

/// With more than this many names or files, none is passed on.
const MOST_NAMED: usize = 100;
/// The programs of which some linters are a part, as in `cargo clippy`.
const HOSTS: &str = "cargo go dotnet";

/// Asks for these tests alone, or with none for all.
pub fn on(tests: &[String], stops_at_failure: bool) -> Focus<'_> {
    let is_word =
        |name: &&str| !name.is_empty() && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    let is_plain = |path: &&str| {
        !path.starts_with('-') && path.chars().all(|letter| letter.is_alphanumeric() || "_-./".contains(letter))
    };
    Focus {
        tests,
        names: all_or_none(tests.iter().map(|id| Some(test_names::own_name(id)).filter(is_word))),
        files: all_or_none(tests.iter().map(|id| test_names::file_of(id).filter(is_plain))),
        stops_at_failure,
    }
}

fn all_or_none<'t>(parts: impl Iterator<Item = Option<&'t str>>) -> Vec<&'t str> {
    let parts: Option<BTreeSet<&str>> = parts.collect();
    Vec::from_iter(parts.filter(|parts| parts.len() <= MOST_NAMED).into_iter().flatten())
}

fn linters() -> impl Iterator<Item = &'static str> {
    let codes = language::ALL.iter().filter_map(|language| language.code());
    codes.flat_map(|code| code.probing().linters.split_whitespace())
}

fn is_linter(command: &Command) -> bool {
    let tool = match command.program() {
        host if is_among(HOSTS, host) => command.operands().into_iter().find(|word| !word.starts_with('+')),
        python if python.starts_with("python") => command.value_of("-m"),
        "tsc" => return command.words.iter().any(|word| word == "--noEmit"),
        program => Some(program),
    };
    linters().any(|linter| Some(linter) == tool)
}

/// A check's line with `true` for each part of it that only lints.
pub fn without_linters(line: &str, directory: &Path) -> String {
    let only_lints = |part: &str| {
        let steps = check_steps::steps_of(part, directory);
        !steps.is_empty() && steps.iter().all(|step| is_linter(&step.command) && !step.command.is_unknown)
    };
    let in_line = |line: &str| {
        let parts: Vec<&str> = line.split("&&").map(|part| if only_lints(part) { " true " } else { part }).collect();
        parts.join("&&")
    };
    line.split('\n').map(in_line).collect::<Vec<_>>().join("\n")
}

/// Has the linters that a check's scripts start pass without looking.
pub fn silence_linters(request: &mut Request<'_>) -> Result<()> {
    let folder = request.site.scratch.join("linters");
    for linter in linters().filter(|name| !is_among("fmt format vet", name)) {
        fs::create_with_mode(&folder.join(linter), b"#!/bin/sh\n", 0o700)?;
    }
    request.add("PATH", &folder.to_string_lossy(), Joined::Folders);
    request.suggest("LOOP_FACTORY_LINTERS", &linters().collect::<Vec<_>>().join(" "));
    Ok(())
}
