//! One simple command: its program, its arguments and its redirections.

use super::launchers;
use crate::base::text::{file_name, is_among};

const SHELLS: &str = "sh bash zsh dash ash ksh";

/// One program of a pipeline or a list, and what it is given.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Command {
    /// The program and its arguments, less what only leads up to it, such as `env A=1`. Substitutions are left out.
    pub words: Vec<String>,
    /// The program that the shell itself starts for it: a launcher such as `npx`, or else the first of `words`.
    pub started: Option<String>,
    /// The files that its output is sent to, but for `/dev`.
    pub writes: Vec<String>,
    /// The file that it is given with `<`.
    pub input: Option<String>,
    /// The folder that it alone is started in, as by `env -C`.
    pub folder: Option<String>,
    /// Another command reads its output.
    pub is_piped: bool,
    /// A command that reads its output does more than log or filter it.
    pub is_judged: bool,
    /// It is inside `$(...)`.
    pub is_substituted: bool,
    /// It stands for text that could not be read, and so may do anything.
    pub is_unknown: bool,
}

/// Where a shell gets its script.
#[derive(Debug, PartialEq, Eq)]
pub enum Script<'a> {
    Text(&'a str),
    File(&'a str),
    Input,
}

impl Command {
    pub(super) fn set_words(&mut self, mut words: Vec<String>) {
        let (start, folder) = launchers::lead(&words);
        self.started = words.iter().find(|word| !launchers::is_assignment(word)).cloned();
        self.words = words.split_off(start);
        self.folder = folder;
    }

    /// What it runs, if it is a shell.
    pub fn script(&self) -> Option<Script<'_>> {
        if !is_among(SHELLS, self.program()) {
            return None;
        }
        let mut letters = String::new();
        let mut words = self.words[1..].iter().map(String::as_str);
        let operand = loop {
            match words.next() {
                Some("--" | "-") => break words.next(),
                Some("--rcfile" | "--init-file") => drop(words.next()),
                Some(long) if long.starts_with("--") => {}
                Some(short) if short.starts_with(['-', '+']) => {
                    letters.push_str(short);
                    // Each `o` takes the name of an option, as in `-euo pipefail`.
                    for _ in short.matches(['o', 'O']) {
                        words.next();
                    }
                }
                operand => break operand,
            }
        };
        match operand {
            Some(text) if letters.contains('c') => Some(Script::Text(text)),
            // It only looks for faults of syntax.
            _ if letters.contains('n') => None,
            Some(file) if !letters.contains('s') => Some(Script::File(file)),
            _ => Some(self.input.as_deref().map_or(Script::Input, Script::File)),
        }
    }

    /// The program's name, without its folder, or the `@` of a Makefile.
    pub fn program(&self) -> &str {
        self.words.first().map_or("", |word| file_name(word.trim_start_matches('@')))
    }

    /// The arguments that are no options.
    pub fn operands(&self) -> Vec<&str> {
        self.words.iter().skip(1).map(String::as_str).filter(|word| !word.starts_with('-')).collect()
    }

    /// The word after an option.
    pub fn value_of(&self, option: &str) -> Option<&str> {
        self.words.iter().skip_while(|word| *word != option).nth(1).map(String::as_str)
    }

    pub fn edits_in_place(&self) -> bool {
        let in_place = |word: &String| {
            word.starts_with("--in-place") || (word.starts_with('-') && !word.starts_with("--") && word.contains('i'))
        };
        ["sed", "perl"].contains(&self.program()) && self.words.iter().any(in_place)
    }

    /// Whether it is one of the programs that only look.
    pub fn only_reads(&self) -> bool {
        const READERS: &str = "cat head tail less ls tree grep rg wc nl cut tr diff cmp stat file pwd cd echo printf which test [ [[ \
            true date jq ps basename dirname realpath uniq sleep read :";
        const GIT_READERS: &str = "diff show log status blame grep ls-files ls-tree rev-parse cat-file";
        if self.is_unknown || !self.writes.is_empty() {
            return false;
        }
        match self.program() {
            "git" => {
                self.operands().first().is_some_and(|verb| is_among(GIT_READERS, verb))
                    && !self.has_option(&["--output"])
            }
            "loop-factory" => self.operands().first().is_none_or(|verb| is_among("scan show log diff check", verb)),
            "find" => !self.has_option(&["-delete", "-exec", "-fprint", "-ok"]),
            "sort" => !self.has_option(&["-o"]),
            "sed" => !self.edits_in_place(),
            program => is_among(READERS, program),
        }
    }

    /// Whether any word starts with one of these.
    fn has_option(&self, options: &[&str]) -> bool {
        self.words.iter().any(|word| options.iter().any(|option| word.starts_with(option)))
    }
}
