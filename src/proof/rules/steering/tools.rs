//! Which tools the checks run.

use std::collections::HashSet;

use crate::base::shell::Command;
use crate::base::text::{file_name, is_among};
use crate::proof::language;

/// Programs whose first operand names a tool.
const HOSTS: &str = "cargo cross go pnpm yarn bun node deno";

#[derive(Default)]
pub struct Tools {
    names: HashSet<String>,
    /// Part of a check could not be read.
    pub are_unknown: bool,
}

impl Tools {
    pub fn has(&self, tool: &str) -> bool {
        self.are_unknown || self.names.contains(tool)
    }

    pub fn add_command(&mut self, command: &Command) {
        self.add(command.program());
        if let Some(module) = command.value_of("-m").filter(|_| !is_among("pytest git", command.program())) {
            self.add(module);
        }
        if is_among(HOSTS, command.program()) {
            let mut operands = command.operands().into_iter();
            let tool = operands.find(|word| !word.starts_with('+') && !is_among("run tool", word));
            self.add(file_name(tool.unwrap_or_default()).trim_end_matches(".js"));
        }
        // `find` runs what follows `-exec`, and an option may bring in a plugin.
        for option in ["-exec", "-execdir"] {
            self.add(command.value_of(option).map_or("", file_name));
        }
        self.add_wrappers_in(&command.words.join(" "));
    }

    /// Takes every word of some text that cannot be followed for a tool that may run.
    pub fn add_words(&mut self, text: &str) {
        for word in words(text) {
            self.add(word);
            // As in the hook `ruff-check`, and the repository `mirrors-mypy`.
            word.split(['-', '_']).for_each(|part| self.add(part));
        }
    }

    /// Adds the tools that some options bring in. A wrapper with a plain name, such as `next`, may be any word.
    pub fn add_wrappers_in(&mut self, text: &str) {
        for word in words(text).filter(|word| word.contains('-')) {
            self.add_wrapped_by(word);
        }
    }

    fn add(&mut self, name: &str) {
        // As in `npx eslint@9`.
        let name = name.split('@').next().unwrap_or_default().to_lowercase();
        if !self.names.contains(&name) {
            self.add_wrapped_by(&name);
            self.names.insert(name);
        }
    }

    fn add_wrapped_by(&mut self, name: &str) {
        for (_, tools) in language::each(|language| language.runners().wrappers).filter(|(wrapper, _)| *wrapper == name)
        {
            self.names.extend(tools.split(' ').map(str::to_owned));
        }
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    let lines = text.lines().filter(|line| !line.trim_start().starts_with('#'));
    lines.flat_map(|line| line.split(|letter: char| !letter.is_alphanumeric() && !"-_".contains(letter)))
}
