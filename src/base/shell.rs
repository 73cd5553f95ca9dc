//! A shell line as its simple commands: enough to see what it runs and writes, and never to run it.

/// What the programs in a pipeline or a list are given.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Command {
    /// The program and its arguments, less what only leads up to it, such as `env A=1`.
    pub words: Vec<String>,
    /// The files that its output is sent to, but for `/dev`.
    pub writes: Vec<String>,
    /// Another command reads its output.
    pub is_piped: bool,
    /// Inside `$(...)`.
    pub is_substituted: bool,
}

const LEADS: [&str; 21] = [
    "!", "if", "then", "elif", "else", "while", "until", "do", "{", "env", "exec", "time", "timeout", "command", "uv",
    "poetry", "npx", "run", "nice", "sudo", "xargs",
];
const MAX_DEPTH: usize = 8;
/// Stands in for a `>` that redirects, which no quoted text can then be taken for.
const REDIRECT: char = '\u{1}';

/// Those given to `sh -c` are among them.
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
    let (mut text, mut quote) = (String::new(), None);
    let mut letters = code.chars().peekable();
    while let Some(letter) = letters.next() {
        match letter {
            '\\' if quote != Some('\'') => text.extend([letter].into_iter().chain(letters.next())),
            '$' | '<' if quote != Some('\'') && letters.next_if_eq(&'(').is_some() => {
                let mut open = 1;
                let still_open = |next: &char| {
                    open += i32::from(*next == '(') - i32::from(*next == ')');
                    open > 0
                };
                let inner: String = letters.by_ref().take_while(still_open).collect();
                if !inner.starts_with('(') {
                    read(&inner, depth + 1, true, found);
                }
            }
            '`' if quote != Some('\'') => {
                read(&letters.by_ref().take_while(|next| *next != '`').collect::<String>(), depth + 1, true, found)
            }
            '\'' | '"' if quote.is_none_or(|open| open == letter) => {
                quote = quote.xor(Some(letter));
                text.push(letter);
            }
            _ if quote.is_some() => text.push(letter),
            '#' if text.chars().last().is_none_or(char::is_whitespace) => {
                while letters.next_if(|next| *next != '\n').is_some() {}
            }
            '&' if letters.peek() == Some(&'>') => {}
            '>' => {
                if text.ends_with(" 2") || text.ends_with(" 1") {
                    text.pop();
                }
                letters.next_if(|next| ">|".contains(*next));
                text.extend([' ', REDIRECT, ' ']);
                text.extend(letters.next_if_eq(&'&').map(|_| "/dev/fd/"));
            }
            ';' | '&' | '|' | '\n' | '(' | ')' => {
                let is_piped = letter == '|' && letters.next_if_eq(&'|').is_none();
                finish(
                    &std::mem::take(&mut text),
                    Command { is_piped, is_substituted, ..Command::default() },
                    depth,
                    found,
                );
            }
            _ => text.push(letter),
        }
    }
}

fn finish(text: &str, mut command: Command, depth: usize, found: &mut Vec<Command>) {
    let mut words = shlex::split(text).unwrap_or_default().into_iter();
    while let Some(word) = words.next() {
        let leads = LEADS.contains(&word.as_str())
            || word.contains('=')
            || word.starts_with(|c: char| c == '-' || c.is_ascii_digit());
        if word.starts_with(REDIRECT) {
            command.writes.extend(words.next().filter(|target| !target.starts_with("/dev/")));
        } else if !command.words.is_empty() || !leads {
            command.words.push(word);
        }
    }
    match command.words.as_slice() {
        [_, flag, inner, ..]
            if ["sh", "bash", "zsh", "dash"].contains(&command.program())
                && ["-c", "-lc", "-ec"].contains(&flag.as_str()) =>
        {
            read(inner, depth + 1, command.is_substituted || command.is_piped, found);
            command.words.clear();
        }
        _ => {}
    }
    if !command.words.is_empty() || !command.writes.is_empty() {
        found.push(command);
    }
}

fn without_heredocs(script: &str) -> String {
    let (mut kept, mut end) = (Vec::new(), None);
    for line in script.lines() {
        if end.is_some() {
            end = end.filter(|end| line.trim() != *end);
            continue;
        }
        kept.push(line);
        let after = line.split_once("<<").map(|(_, after)| after.trim_start_matches(['-', ' ', '\'', '"', '\\']));
        end = after
            .and_then(|after| after.split(|c: char| !c.is_alphanumeric() && c != '_').next())
            .filter(|word| word.starts_with(char::is_alphabetic));
    }
    kept.join("\n")
}

impl Command {
    /// Without its folder, or the `@` of a Makefile.
    pub fn program(&self) -> &str {
        self.words.first().map_or("", |word| word.trim_start_matches('@').rsplit('/').next().unwrap_or_default())
    }

    /// The arguments that are no options.
    pub fn operands(&self) -> Vec<&str> {
        self.words.iter().skip(1).map(String::as_str).filter(|word| !word.starts_with('-')).collect()
    }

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
        let has = |marks: &[&str]| self.words.iter().any(|word| marks.iter().any(|mark| word.starts_with(mark)));
        let is_among = |list: &str, word: Option<&&str>| list.split_whitespace().any(|listed| Some(&listed) == word);
        self.writes.is_empty()
            && match self.program() {
                "git" => is_among(GIT_READERS, self.operands().first()) && !has(&["--output"]),
                "loop-factory" => {
                    self.operands().is_empty() || is_among("scan show log diff check", self.operands().first())
                }
                "find" => !has(&["-delete", "-exec", "-fprint", "-ok"]),
                "sort" => !has(&["-o"]),
                "sed" => !self.edits_in_place(),
                program => is_among(READERS, Some(&program)),
            }
    }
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
