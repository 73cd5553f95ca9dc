//! Splits a shell line into its simple commands: enough to see what it runs and writes, and never to run it.

use super::text::{file_name, shell_word};

/// One program of a pipeline or a list, and what it is given.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Command {
    /// The program and its arguments, less what only leads up to it, such as `env A=1`.
    pub words: Vec<String>,
    /// The files that its output is sent to, but for `/dev`.
    pub writes: Vec<String>,
    /// Another command reads its output.
    pub is_piped: bool,
    /// It is inside `$(...)`.
    pub is_substituted: bool,
}

/// Words that only lead up to the program.
const LEADS: [&str; 21] = [
    "!", "if", "then", "elif", "else", "while", "until", "do", "{", "env", "exec", "time", "timeout", "command", "uv",
    "poetry", "npx", "run", "nice", "sudo", "xargs",
];
const SHELLS: [&str; 4] = ["sh", "bash", "zsh", "dash"];
const MAX_DEPTH: usize = 8;
/// How far the end of `((` is looked for, in letters.
const LONGEST_ARITHMETIC: usize = 1000;
/// Stands in for a `>` that redirects, which no quoted text can then be taken for.
const REDIRECT: char = '\u{1}';

/// Lists the commands of a script, with those in substitutions and those given to `sh -c`.
pub fn commands(script: &str) -> Vec<Command> {
    let mut found = Vec::new();
    read(&script.replace("\r\n", "\n"), 0, false, &mut found);
    found
}

fn read(script: &str, depth: usize, is_substituted: bool, found: &mut Vec<Command>) {
    if depth <= MAX_DEPTH {
        Splitter::new(script, depth, is_substituted, found).read_until(None);
    }
}

/// Goes through a script a letter at a time, and cuts it where each command ends.
struct Splitter<'s, 'f> {
    /// What is still to be read.
    rest: &'s str,
    /// The command so far, with its quotes still in it.
    text: String,
    /// The quote that is open.
    quote: Option<char>,
    /// How many subshells are open.
    subshells: usize,
    /// How many `${` are open.
    expansions: usize,
    /// The here-documents that begin after this line.
    heredocs: Vec<Heredoc>,
    /// How many scripts this one is nested in.
    depth: usize,
    is_substituted: bool,
    found: &'f mut Vec<Command>,
}

/// A here-document that has been announced.
struct Heredoc {
    delimiter: String,
    /// Its delimiter has no quotes, so the substitutions in it are run.
    expands: bool,
    /// It is given to a shell.
    is_script: bool,
}

impl Heredoc {
    /// Splits text into the document and what follows it. `None` if nothing ends it.
    fn split<'s>(&self, text: &'s str) -> Option<(&'s str, &'s str)> {
        let split_at = |is_end: &dyn Fn(&str) -> bool| {
            let mut start = 0;
            for line in text.split_inclusive('\n') {
                if is_end(line) {
                    let end = start + line.find(&self.delimiter)? + self.delimiter.len();
                    return Some((&text[..start], &text[end..]));
                }
                start += line.len();
            }
            None
        };
        let is_exact = |line: &str| line.trim_start_matches('\t').trim_end_matches('\n') == self.delimiter;
        // A script may be indented as a whole, and bash lets a substitution close on the same line.
        let is_near = |line: &str| line.split(')').next().is_some_and(|word| word.trim() == self.delimiter);
        split_at(&is_exact).or_else(|| split_at(&is_near))
    }
}

impl<'s, 'f> Splitter<'s, 'f> {
    fn new(rest: &'s str, depth: usize, is_substituted: bool, found: &'f mut Vec<Command>) -> Self {
        Self {
            rest,
            text: String::new(),
            quote: None,
            subshells: 0,
            expansions: 0,
            heredocs: Vec::new(),
            depth,
            is_substituted,
            found,
        }
    }

    /// Reads to the end, or through the letter that closes a substitution, and gives what is left.
    fn read_until(mut self, closer: Option<char>) -> &'s str {
        while let Some(letter) = self.next() {
            if Some(letter) == closer && self.quote.is_none() && self.subshells == 0 {
                break;
            }
            self.take(letter);
        }
        self.end_command(false);
        self.rest
    }

    fn next(&mut self) -> Option<char> {
        let mut letters = self.rest.chars();
        let letter = letters.next();
        self.rest = letters.as_str();
        letter
    }

    /// Passes over this text if it comes next.
    fn skip(&mut self, text: &str) -> bool {
        let Some(rest) = self.rest.strip_prefix(text) else { return false };
        self.rest = rest;
        true
    }

    fn take(&mut self, letter: char) {
        let expands = self.quote != Some('\'');
        match letter {
            '\\' if expands && self.skip("\n") => self.text.push(' '),
            '\\' if expands => {
                let escaped = self.next();
                self.text.push(letter);
                self.text.extend(escaped);
            }
            '$' if expands && self.skip("(") => self.read_substitution(),
            '`' if expands => self.read_backquotes(),
            '\'' | '"' if self.quote.is_none() => {
                self.quote = Some(letter);
                self.text.push(letter);
            }
            _ if self.quote == Some(letter) => {
                self.quote = None;
                self.text.push(letter);
            }
            _ if self.quote.is_some() => self.text.push(letter),
            _ => self.take_unquoted(letter),
        }
    }

    fn take_unquoted(&mut self, letter: char) {
        match letter {
            '$' if self.rest.starts_with(['{', '[']) => {
                self.expansions += 1;
                self.text.push(letter);
            }
            '}' | ']' if self.expansions > 0 => {
                self.expansions -= 1;
                self.text.push(letter);
            }
            '<' if self.skip("(") => self.read_substitution(),
            '<' if self.skip("<<") => self.text.push_str("<<<"),
            '<' if self.expansions == 0 && self.skip("<") => self.announce_heredoc(),
            '#' if self.text.chars().last().is_none_or(char::is_whitespace) => self.skip_comment(),
            '&' if self.rest.starts_with('>') => {}
            '>' => self.mark_redirect(),
            '|' => {
                let is_or = self.skip("|");
                self.end_command(!is_or);
            }
            '(' if self.skip_arithmetic() => {}
            '(' => {
                self.subshells += 1;
                self.end_command(false);
            }
            ')' => {
                self.subshells = self.subshells.saturating_sub(1);
                self.end_command(false);
            }
            '\n' => {
                self.end_command(false);
                self.read_heredocs();
            }
            ';' | '&' => self.end_command(false),
            _ => self.text.push(letter),
        }
    }

    /// Reads from after a `$(` to the `)` that closes it.
    fn read_substitution(&mut self) {
        if !self.skip_arithmetic() && self.depth < MAX_DEPTH {
            self.rest = Splitter::new(self.rest, self.depth + 1, true, self.found).read_until(Some(')'));
        }
    }

    fn read_backquotes(&mut self) {
        let (inner, rest) = self.rest.split_once('`').unwrap_or((self.rest, ""));
        self.rest = rest;
        read(inner, self.depth + 1, true, self.found);
    }

    /// After a `(`, passes over `(...))`, in which `<<` and `>` are operators. `((a); b)` is two subshells.
    fn skip_arithmetic(&mut self) -> bool {
        let Some(inside) = self.rest.strip_prefix('(') else { return false };
        let mut open = 1;
        for (offset, letter) in inside.char_indices().take(LONGEST_ARITHMETIC) {
            match letter {
                '(' => open += 1,
                ')' if open > 1 => open -= 1,
                ')' => {
                    let Some(rest) = inside[offset..].strip_prefix("))") else { return false };
                    self.read_substitutions_in(&inside[..offset]);
                    self.rest = rest;
                    return true;
                }
                _ => {}
            }
        }
        false
    }

    /// Finds the commands in text that is expanded, but is no script.
    fn read_substitutions_in(&mut self, text: &str) {
        if self.depth >= MAX_DEPTH {
            return;
        }
        let mut inner = Splitter::new(text, self.depth + 1, true, self.found);
        while let Some(letter) = inner.next() {
            match letter {
                '\\' => drop(inner.next()),
                '$' if inner.skip("(") => inner.read_substitution(),
                '`' => inner.read_backquotes(),
                _ => {}
            }
        }
    }

    /// Reads the word after `<<`.
    fn announce_heredoc(&mut self) {
        self.skip("-");
        self.rest = self.rest.trim_start_matches([' ', '\t']);
        let mut quote = None;
        let ends_word = |letter: char| {
            match quote {
                None if "'\"".contains(letter) => quote = Some(letter),
                Some(open) if open == letter => quote = None,
                _ => {}
            }
            letter == '\n' || (quote.is_none() && " \t;&|<>()".contains(letter))
        };
        let (word, rest) = self.rest.split_at(self.rest.find(ends_word).unwrap_or(self.rest.len()));
        self.rest = rest;
        let delimiter = word.replace(['\'', '"', '\\'], "");
        let mut reader = Command::default();
        reader.read_words(&self.text);
        let is_script = SHELLS.contains(&reader.program()) && reader.operands().is_empty();
        self.text.push_str(" <<");
        self.text.push_str(&shell_word(&delimiter));
        self.heredocs.push(Heredoc { expands: delimiter == word, delimiter, is_script });
    }

    /// Passes over the documents of the line that has ended. What follows one that never ends is read as commands,
    /// so that a `<<` which was misunderstood hides nothing.
    fn read_heredocs(&mut self) {
        for heredoc in std::mem::take(&mut self.heredocs) {
            let Some((body, rest)) = heredoc.split(self.rest) else { continue };
            self.rest = rest;
            if heredoc.is_script {
                read(body, self.depth + 1, self.is_substituted, self.found);
            } else if heredoc.expands {
                self.read_substitutions_in(body);
            }
        }
    }

    fn skip_comment(&mut self) {
        self.rest = &self.rest[self.rest.find('\n').unwrap_or(self.rest.len())..];
    }

    /// Puts [`REDIRECT`] in place of `>`, `>>`, `2>` and the like. `>&2` becomes a write to `/dev/fd/2`.
    fn mark_redirect(&mut self) {
        if self.text.ends_with(" 2") || self.text.ends_with(" 1") {
            self.text.pop();
        }
        self.rest = self.rest.strip_prefix(['>', '|']).unwrap_or(self.rest);
        self.text.extend([' ', REDIRECT, ' ']);
        if self.skip("&") {
            self.text.push_str("/dev/fd/");
        }
    }

    fn end_command(&mut self, is_piped: bool) {
        let mut command = Command { is_piped, is_substituted: self.is_substituted, ..Command::default() };
        command.read_words(&self.text);
        self.text.clear();
        self.expansions = 0;
        if let Some(inner) = command.inner_script() {
            read(inner, self.depth + 1, self.is_substituted || is_piped, self.found);
            command.words.clear();
        }
        if !command.words.is_empty() || !command.writes.is_empty() {
            self.found.push(command);
        }
    }
}

fn leads_up_to_program(word: &str) -> bool {
    LEADS.contains(&word) || word.contains('=') || word.starts_with(|c: char| c == '-' || c.is_ascii_digit())
}

impl Command {
    /// Sorts a command's words into its arguments and its written files. Text that cannot be split gives neither.
    fn read_words(&mut self, text: &str) {
        let mut words = shlex::split(text).unwrap_or_default().into_iter();
        while let Some(word) = words.next() {
            if word.starts_with(REDIRECT) {
                if let Some(target) = words.next()
                    && !target.starts_with("/dev/")
                {
                    self.writes.push(target);
                }
            } else if !self.words.is_empty() || !leads_up_to_program(&word) {
                self.words.push(word);
            }
        }
    }

    /// The script that it gives to a shell, as in `sh -c SCRIPT`.
    fn inner_script(&self) -> Option<&str> {
        let [_, flag, script, ..] = self.words.as_slice() else { return None };
        let is_shell = SHELLS.contains(&self.program());
        if is_shell && ["-c", "-lc", "-ec"].contains(&flag.as_str()) { Some(script) } else { None }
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
        const READERS: &str = "cat head tail less ls tree grep rg wc nl cut tr diff cmp stat file pwd cd echo printf which test [ \
            true date jq ps basename dirname realpath uniq sleep done fi for";
        const GIT_READERS: &str = "diff show log status blame grep ls-files ls-tree rev-parse cat-file";
        if !self.writes.is_empty() {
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

/// Whether a word is in a list of words with spaces between.
fn is_among(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|listed| listed == word)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn programs_and_written_files_are_found_through_quotes_pipes_and_heredocs() {
        let script = "A=1 sudo mv 'a b' c 2>&1 | tee log # rm x\ncat <<'END' >> notes\nrm y\nEND\nbash -lc 'echo \">\" $(date) &>/dev/null'";
        let shown: Vec<String> = commands(script)
            .iter()
            .map(|command| format!("{} > {}", command.words.join("|"), command.writes.join("|")))
            .collect();
        assert_eq!(shown, ["mv|a b|c > ", "tee|log > ", "cat|<<END > notes", "date > ", "echo|> > "]);
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn quoted_text_is_one_argument_whatever_it_holds(text in r#"[ a;&|>#$()`'"\\é]{1,20}"#, noise in "[ -~\n]{0,40}") {
            let found = commands(&format!("echo {}", crate::base::text::shell_word(&text)));
            prop_assert_eq!(found, [Command { words: vec!["echo".into(), text], ..Command::default() }]);
            prop_assert!(commands(&noise).len() <= noise.len());
        }
    }
}
