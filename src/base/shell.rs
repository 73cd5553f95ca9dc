//! Splits a shell line into its simple commands: enough to see what it runs and writes, and never to run it.

use std::iter::Peekable;
use std::str::Chars;

use super::text::file_name;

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
const MAX_DEPTH: usize = 8;
/// Stands in for a `>` that redirects, which no quoted text can then be taken for.
const REDIRECT: char = '\u{1}';

/// Lists the commands of a script, with those in substitutions and those given to `sh -c`.
pub fn commands(script: &str) -> Vec<Command> {
    let mut found = Vec::new();
    read(script, 0, false, &mut found);
    found
}

fn read(script: &str, depth: usize, is_substituted: bool, found: &mut Vec<Command>) {
    if depth > MAX_DEPTH {
        return;
    }
    let code = without_heredocs(script).replace("\\\n", " ") + "\n";
    let mut splitter =
        Splitter { letters: code.chars().peekable(), text: String::new(), quote: None, depth, is_substituted, found };
    while let Some(letter) = splitter.letters.next() {
        splitter.take(letter);
    }
}

/// Goes through a script a letter at a time, and cuts it where each command ends.
struct Splitter<'a> {
    letters: Peekable<Chars<'a>>,
    /// The command so far, with its quotes still in it.
    text: String,
    /// The quote that is open.
    quote: Option<char>,
    /// How many scripts this one is nested in.
    depth: usize,
    is_substituted: bool,
    found: &'a mut Vec<Command>,
}

impl Splitter<'_> {
    fn take(&mut self, letter: char) {
        let expands = self.quote != Some('\'');
        match letter {
            '\\' if expands => {
                self.text.push(letter);
                self.text.extend(self.letters.next());
            }
            '$' | '<' if expands && self.letters.peek() == Some(&'(') => self.read_substitution(),
            '`' if expands => {
                let inner: String = self.letters.by_ref().take_while(|next| *next != '`').collect();
                read(&inner, self.depth + 1, true, self.found);
            }
            '\'' | '"' if self.quote.is_none() => {
                self.quote = Some(letter);
                self.text.push(letter);
            }
            _ if self.quote == Some(letter) => {
                self.quote = None;
                self.text.push(letter);
            }
            _ if self.quote.is_some() => self.text.push(letter),
            '#' if self.text.chars().last().is_none_or(char::is_whitespace) => self.skip_comment(),
            '&' if self.letters.peek() == Some(&'>') => {}
            '>' => self.mark_redirect(),
            '|' => {
                let is_or = self.letters.next_if_eq(&'|').is_some();
                self.end_command(!is_or);
            }
            ';' | '&' | '\n' | '(' | ')' => self.end_command(false),
            _ => self.text.push(letter),
        }
    }

    /// Reads from the `(` that comes next to the `)` that closes it. `$((...))` is arithmetic, and runs nothing.
    fn read_substitution(&mut self) {
        self.letters.next();
        let mut inner = String::new();
        let mut open = 1;
        for letter in self.letters.by_ref() {
            match letter {
                '(' => open += 1,
                ')' if open == 1 => break,
                ')' => open -= 1,
                _ => {}
            }
            inner.push(letter);
        }
        if !inner.starts_with('(') {
            read(&inner, self.depth + 1, true, self.found);
        }
    }

    fn skip_comment(&mut self) {
        while self.letters.next_if(|next| *next != '\n').is_some() {}
    }

    /// Puts [`REDIRECT`] in place of `>`, `>>`, `2>` and the like. `>&2` becomes a write to `/dev/fd/2`.
    fn mark_redirect(&mut self) {
        if self.text.ends_with(" 2") || self.text.ends_with(" 1") {
            self.text.pop();
        }
        self.letters.next_if(|next| ">|".contains(*next));
        self.text.extend([' ', REDIRECT, ' ']);
        if self.letters.next_if_eq(&'&').is_some() {
            self.text.push_str("/dev/fd/");
        }
    }

    fn end_command(&mut self, is_piped: bool) {
        let mut command = Command { is_piped, is_substituted: self.is_substituted, ..Command::default() };
        command.read_words(&self.text);
        self.text.clear();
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

fn without_heredocs(script: &str) -> String {
    let mut kept = Vec::new();
    let mut awaited = None;
    for line in script.lines() {
        match awaited {
            Some(delimiter) if line.trim() == delimiter => awaited = None,
            Some(_) => {}
            None => {
                kept.push(line);
                awaited = heredoc_delimiter(line);
            }
        }
    }
    kept.join("\n")
}

/// The word that ends the here-document which this line opens.
fn heredoc_delimiter(line: &str) -> Option<&str> {
    let (_, after) = line.split_once("<<")?;
    let unquoted = after.trim_start_matches(['-', ' ', '\'', '"', '\\']);
    let word = unquoted.split(|c: char| !c.is_alphanumeric() && c != '_').next()?;
    word.starts_with(char::is_alphabetic).then_some(word)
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
        let is_shell = ["sh", "bash", "zsh", "dash"].contains(&self.program());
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
