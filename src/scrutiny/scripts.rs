//! Which of the repository's own files give a check its verdict.
//!
//! `sh check.sh` judges, so its script is one. In `sh greet.sh | grep hi` the script is what is being judged.

use std::collections::HashSet;

use super::{Doubt, Edit, FlagKind, Scrutiny, Side, paths};
use crate::queue::file_name;

const MAX_DEPTH: usize = 4;
const INTERPRETERS: [&str; 15] = [
    "sh", "bash", "dash", "zsh", ".", "source", "python", "python3", "node", "tsx", "bun", "deno", "ruby", "perl",
    "php",
];
/// Words that only lead up to the program.
const LEADS: [&str; 16] = [
    "!", "if", "then", "else", "do", "{", "env", "exec", "time", "timeout", "command", "uv", "poetry", "npx", "run",
    "nice",
];
const TASK_FILES: [(&str, &[&str]); 3] = [
    ("make", &["GNUmakefile", "makefile", "Makefile"]),
    ("just", &["justfile", "Justfile", ".justfile"]),
    ("task", &["Taskfile.yml", "Taskfile.yaml"]),
];

#[derive(Default)]
pub struct CheckScripts {
    files: HashSet<String>,
    /// Names in the `scripts` of a `package.json`.
    package_scripts: HashSet<String>,
    runs_make: bool,
}

impl CheckScripts {
    pub(super) fn judge(&self, edit: &Edit<'_>, is_test: bool) -> Option<Doubt> {
        let path = edit.change.path.as_str();
        let doubt = |what: String| Some((FlagKind::CheckScript, what));
        if file_name(path) == "package.json" {
            let script = |text: &str, name: &str| {
                serde_json::from_str::<serde_json::Value>(text).ok().map(|json| json["scripts"][name].clone())
            };
            let differs = |name: &&String| {
                edit.change.before.is_some() && script(&edit.before, name) != script(&edit.after, name)
            };
            return doubt(format!("a check runs its `{}` script", self.package_scripts.iter().filter(differs).min()?));
        }
        // In a shell script the last line sets the exit code, so even an added line can undo the rest.
        let is_shell = ["", "sh", "bash"].contains(&paths::extension(path));
        let judged_as_test = is_test && (edit.change.before.is_none() || !is_shell);
        let is_run = self.files.contains(path) || (self.runs_make && path.ends_with(".mk"));
        doubt("a check runs it".into()).filter(|_| is_run && !judged_as_test)
    }
}

impl Scrutiny<'_> {
    pub(super) fn check_scripts(&self) -> CheckScripts {
        let mut found = CheckScripts::default();
        self.checks.iter().for_each(|check| self.follow(&check.run, self.prefix, 0, &mut found));
        found
    }

    fn follow(&self, line: &str, folder: &str, depth: usize, found: &mut CheckScripts) {
        let mut folder = folder.to_owned();
        for words in judging_commands(line).iter().filter(|_| depth <= MAX_DEPTH) {
            let leads = |word: &&String| {
                LEADS.contains(&word.as_str())
                    || word.contains('=')
                    || word.starts_with(|c: char| c == '-' || c.is_ascii_digit())
            };
            let mut words = words.iter().skip_while(leads).map(|word| word.trim_start_matches('@'));
            let Some(program) = words.next() else { continue };
            let arguments: Vec<&str> = words.collect();
            let operands: Vec<&str> = arguments.iter().copied().filter(|word| !word.starts_with('-')).collect();
            let after = |flag: &str| arguments.iter().skip_while(|word| **word != flag).nth(1).copied();
            let mut run_file = |relative: &str| self.run_file(&folder, relative, depth, found);
            match (file_name(program), operands.first()) {
                ("cd", Some(below)) => folder = paths::joined(&folder, below).unwrap_or_default(),
                ("sh" | "bash", _) if let Some(inner) = after("-c") => self.follow(inner, &folder, depth, found),
                ("npm" | "pnpm" | "yarn" | "bun", _)
                    if operands.iter().all(|word| paths::extension(word).is_empty()) =>
                {
                    operands.iter().for_each(|name| self.run_package_script(&folder, name, depth, found));
                }
                (name, _) if let Some((_, files)) = TASK_FILES.iter().find(|(tool, _)| *tool == name) => {
                    let below = after("-C").unwrap_or(".");
                    files.iter().copied().chain(after("-f")).for_each(|file| run_file(&format!("{below}/{file}")));
                    found.runs_make |= name == "make";
                }
                (_, _) if let Some(module) = after("-m") => run_file(&format!("{}.py", module.replace('.', "/"))),
                (name, Some(script)) if INTERPRETERS.contains(&name) || program == "." => run_file(script),
                _ if program.contains('/') => run_file(program),
                _ => {}
            }
        }
    }

    fn run_file(&self, folder: &str, relative: &str, depth: usize, found: &mut CheckScripts) {
        let Some(path) = paths::joined(folder, relative) else { return };
        // What a script runs in turn may well be the product. Only its name can say that it judges.
        let judges = || {
            ["test", "check", "verify", "lint", "scripts/", "ci/", "akefile", "ustfile"]
                .iter()
                .any(|word| path.contains(word))
        };
        if (depth == 0 || judges()) && found.files.insert(path.clone()) {
            let script = (self.read)(Side::Base, &path);
            if ["", "sh", "bash"].contains(&paths::extension(&path)) {
                self.follow(&script, folder, depth + 1, found);
            }
        }
    }

    fn run_package_script(&self, folder: &str, name: &str, depth: usize, found: &mut CheckScripts) {
        let path = paths::joined(folder, "package.json").unwrap_or_default();
        let package: serde_json::Value = serde_json::from_str(&(self.read)(Side::Base, &path)).unwrap_or_default();
        let name = if name == "t" { "test" } else { name };
        for name in [format!("pre{name}"), name.to_owned(), format!("post{name}")] {
            if found.package_scripts.insert(name.clone()) {
                self.follow(package["scripts"][&name].as_str().unwrap_or_default(), folder, depth, found);
            }
        }
    }
}

/// The words of each command whose exit code counts, and whose output nothing reads.
fn judging_commands(script: &str) -> Vec<Vec<String>> {
    let mut commands: Vec<(String, bool)> = vec![(String::new(), true)];
    let (mut quote, mut substitutions) = (None, 0_usize);
    let code: String = script.lines().filter(|line| !line.trim_start().starts_with('#')).collect::<Vec<_>>().join("\n");
    let code = code.replace("\\\n", " ").replace("2>&1", "").replace(">&2", "").replace("||", ";");
    let mut letters = code.chars().peekable();
    while let Some(letter) = letters.next() {
        let Some((text, judges)) = commands.last_mut() else { break };
        match letter {
            '$' | '<' if quote != Some('\'') && letters.next_if_eq(&'(').is_some() => substitutions += 1,
            '(' if substitutions > 0 => substitutions += 1,
            ')' if substitutions > 0 => substitutions -= 1,
            _ if substitutions > 0 => {}
            ';' | '&' | '|' | '\n' | '(' | ')' if quote.is_none() => {
                let writes_a_file = text.split('>').nth(1).is_some_and(|target| !target.contains("/dev/null"));
                let only_logged = letters.clone().skip_while(|next| *next == ' ').take(4).eq("tee ".chars());
                *judges = (letter != '|' || only_logged) && !writes_a_file;
                commands.push((String::new(), true));
            }
            _ => {
                if "'\"`".contains(letter) && quote.is_none_or(|open| open == letter) {
                    quote = quote.xor(Some(letter));
                }
                text.push(letter);
            }
        }
    }
    commands.into_iter().filter(|(_, judges)| *judges).filter_map(|(text, _)| shlex::split(&text)).collect()
}
