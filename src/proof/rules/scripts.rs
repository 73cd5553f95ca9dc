//! Which of the repository's own files give a check its verdict.
//!
//! `sh check.sh` judges, so its script is one. In `sh greet.sh | grep hi` the script is what is being judged.

use std::collections::HashSet;

use super::{ChangeReview, Doubt, Edit, FlagKind, Side, paths};
use crate::base::shell;
use crate::base::text::file_name;

const MAX_DEPTH: usize = 4;
const INTERPRETERS: [&str; 15] = [
    "sh", "bash", "dash", "zsh", ".", "source", "python", "python3", "node", "tsx", "bun", "deno", "ruby", "perl",
    "php",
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

impl ChangeReview<'_> {
    pub(super) fn check_scripts(&self) -> CheckScripts {
        let mut found = CheckScripts::default();
        self.checks.iter().for_each(|check| self.follow(&check.run, self.prefix, 0, &mut found));
        found
    }

    fn follow(&self, line: &str, folder: &str, depth: usize, found: &mut CheckScripts) {
        let mut folder = folder.to_owned();
        let commands = if depth <= MAX_DEPTH { shell::commands(line) } else { Vec::new() };
        for (place, command) in commands.iter().enumerate() {
            let is_only_logged = commands.get(place + 1).is_some_and(|next| next.program() == "tee");
            let is_read = command.is_substituted || !command.writes.is_empty() || (command.is_piped && !is_only_logged);
            let Some(program) = command.words.first().filter(|_| !is_read).map(|word| word.trim_start_matches('@'))
            else {
                continue;
            };
            let (operands, after) = (command.operands(), |option| command.value_of(option));
            let mut run_file = |relative: &str| self.run_file(&folder, relative, depth, found);
            match (file_name(program), operands.first()) {
                ("cd", Some(below)) => folder = paths::joined(&folder, below).unwrap_or_default(),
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
