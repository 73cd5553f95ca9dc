//! The files that one command names as code to run, or as a tool's settings.

use crate::base::shell::{Command, Script};
use crate::base::text::is_among;
use crate::proof::file_names::extension;
use crate::proof::language;
use crate::proof::language::Interpreter;

/// The options by which a runner or a linter is given its settings, and the kinds of file that those are.
const SETTINGS_OPTIONS: &str = "-c --config --config-file --configuration --rcfile --settings --require --options";
const SETTINGS_EXTENSIONS: &str = "ini cfg toml json jsonc yml yaml xml js cjs mjs ts rb";
/// To these, `-c` names no settings.
const COUNTERS: &str = "grep wc head tail cut uniq cmp diff jq sort cat gzip tar git node ruby";

/// The files that a command runs: its program, or what it gives to a shell or an interpreter.
pub fn files_run(command: &Command) -> Vec<String> {
    let mut files = Vec::from_iter(language::ALL.iter().find_map(|language| language.file_run_by(command)));
    let unversioned = command.program().trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '.');
    let is_its = |one: &Interpreter| is_among(one.programs, unversioned) || is_among(one.programs, command.program());
    if let Some(Script::File(file)) = command.script() {
        files.push(file.to_owned());
    } else if let Some(interpreter) = language::each(|language| language.runners().interpreters).find(is_its) {
        files.extend(files_run_by(interpreter, command));
    }
    let program = command.words.first().map_or("", |word| word.trim_start_matches('@'));
    if program.contains(['/', '$']) || is_among("py sh js ts", extension(program)) {
        files.push(program.to_owned());
    }
    files
}

/// The script that an interpreter is given, and the files that it runs before that.
fn files_run_by(interpreter: Interpreter, command: &Command) -> Vec<String> {
    let mut files = Vec::new();
    let mut words = command.words.iter().skip(1);
    while let Some(word) = words.next() {
        let (option, attached) =
            word.split_once('=').map_or((word.as_str(), None), |(name, value)| (name, Some(value)));
        if is_among(interpreter.inline, option) {
            return files;
        } else if is_among(interpreter.preloads, option) || is_among(interpreter.valued, option) {
            let value = attached.or_else(|| words.next().map(String::as_str));
            if is_among(interpreter.preloads, option) {
                files.extend(value.into_iter().flat_map(with_endings));
            }
        } else if !word.starts_with('-') && word != "run" {
            files.extend(with_endings(word));
            return files;
        }
    }
    files.extend(command.input.clone());
    files
}

/// A name, and the files that Node or Ruby would take it for if it has no extension.
fn with_endings(name: &str) -> Vec<String> {
    let endings: &[&str] = if extension(name).is_empty() && name.contains('/') { &["", ".js", ".rb"] } else { &[""] };
    endings.iter().map(|ending| format!("{name}{ending}")).collect()
}

/// The settings files that its options name.
pub fn settings_named_by(command: &Command) -> impl Iterator<Item = &str> {
    let values = SETTINGS_OPTIONS.split(' ').filter_map(|option| value_of(command, option));
    values.filter(|file| !is_among(COUNTERS, command.program()) && is_among(SETTINGS_EXTENSIONS, extension(file)))
}

/// The value of an option, as the next word or after `=`.
pub fn value_of<'c>(command: &'c Command, option: &str) -> Option<&'c str> {
    command
        .value_of(option)
        .or_else(|| command.words.iter().find_map(|word| word.strip_prefix(option)?.strip_prefix('=')))
}
