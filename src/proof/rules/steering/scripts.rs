//! Which of the repository's own files give a check its verdict.
//!
//! `sh check.sh` judges, so its script is one. In `sh greet.sh | grep hi` the script is what is being judged.

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::base::shell;
use crate::base::text::file_name;
use crate::proof::file_names::{extension, joined};
use crate::proof::language;
use crate::proof::language::{PackageScripts, TaskRunner};
use crate::proof::rules::flag::{Doubt, FlagKind};
use crate::proof::rules::review::{ChangeReview, Edit, Side};

const MAX_DEPTH: usize = 4;
/// Parts of a path which say that a script judges.
const JUDGING_WORDS: [&str; 8] = ["test", "check", "verify", "lint", "scripts/", "ci/", "akefile", "ustfile"];

/// What the checks run, as the base has it.
#[derive(Default)]
pub struct CheckScripts {
    files: HashSet<String>,
    /// The names of package scripts, by the name of the manifest that holds them.
    package_scripts: HashMap<&'static str, BTreeSet<String>>,
    /// How the names end of files that a task runner may include.
    included_suffixes: HashSet<&'static str>,
    /// The names of the programs that are run, and of their operands, since one may be the tool, as in `cargo clippy`.
    tools: HashSet<String>,
}

impl CheckScripts {
    pub fn find(review: &ChangeReview<'_>) -> Self {
        let mut search = Search { review, found: Self::default() };
        for check in review.checks {
            search.follow(&check.run, review.prefix, 0);
        }
        search.found
    }

    /// Whether a check runs a tool of this name, such as `eslint` or `clippy`, itself or through its scripts.
    #[allow(dead_code, reason = "the rule for silenced linters is its caller")]
    pub fn runs(&self, tool: &str) -> bool {
        self.tools.contains(tool)
    }

    pub fn judge(&self, edit: &Edit<'_>, is_test: bool) -> Option<Doubt> {
        let path = edit.path();
        if let Some(scripts) = all_package_scripts().find(|scripts| scripts.manifest == file_name(path)) {
            let name = self.changed_package_script(edit, scripts)?;
            return Some(Doubt::new(FlagKind::CheckScript, format!("a check runs its `{name}` script")));
        }
        // In a shell script the last line sets the exit code, so even an added line can undo the rest.
        let judged_as_test = is_test && (edit.is_new() || !is_shell_script(path));
        let is_run = self.files.contains(path) || self.included_suffixes.iter().any(|suffix| path.ends_with(suffix));
        (is_run && !judged_as_test).then(|| Doubt::new(FlagKind::CheckScript, "a check runs it"))
    }

    /// The first, by name, of the scripts that a check runs and that differ in this manifest.
    fn changed_package_script(&self, edit: &Edit<'_>, scripts: PackageScripts) -> Option<&String> {
        if edit.is_new() {
            return None;
        }
        let names = self.package_scripts.get(scripts.manifest)?;
        let before = (scripts.read)(&edit.before);
        let after = (scripts.read)(&edit.after);
        names.iter().find(|&name| before.as_ref().map(|all| &all[name]) != after.as_ref().map(|all| &all[name]))
    }
}

/// A walk from the checks' shell lines through the scripts that they run.
struct Search<'a> {
    review: &'a ChangeReview<'a>,
    found: CheckScripts,
}

impl Search<'_> {
    fn follow(&mut self, line: &str, folder: &str, depth: usize) {
        if depth > MAX_DEPTH {
            return;
        }
        let mut folder = folder.to_owned();
        let commands = shell::commands(line);
        for (place, command) in commands.iter().enumerate() {
            self.found.tools.insert(command.program().to_owned());
            self.found.tools.extend(command.operands().into_iter().take(2).map(|word| file_name(word).to_owned()));
            if is_output_read(command, commands.get(place + 1)) {
                continue;
            }
            let Some(program) = command.words.first().map(|word| word.trim_start_matches('@')) else { continue };
            if file_name(program) == "cd"
                && let Some(below) = command.operands().first()
            {
                folder = joined(&folder, below).unwrap_or_default();
            } else {
                self.follow_command(program, command, &folder, depth);
            }
        }
    }

    fn follow_command(&mut self, program: &str, command: &shell::Command, folder: &str, depth: usize) {
        let name = file_name(program);
        let operands = command.operands();
        if let Some(scripts) = all_package_scripts().find(|scripts| scripts.programs.contains(&name))
            && operands.iter().all(|word| extension(word).is_empty())
        {
            for script in operands {
                self.follow_package_script(scripts, script, folder, depth);
            }
        } else if let Some(runner) = task_runner(name) {
            let below = command.value_of("-C").unwrap_or(".");
            for file in runner.files.iter().copied().chain(command.value_of("-f")) {
                self.follow_file(&format!("{below}/{file}"), folder, depth);
            }
            self.found.included_suffixes.extend(runner.included_suffix);
        } else if let Some(file) = language::ALL.iter().find_map(|language| language.file_run_by(command)) {
            self.follow_file(&file, folder, depth);
        } else if let Some(script) = operands.first()
            && is_interpreter(name)
        {
            self.follow_file(script, folder, depth);
        } else if program.contains('/') {
            self.follow_file(program, folder, depth);
        }
    }

    fn follow_file(&mut self, relative: &str, folder: &str, depth: usize) {
        let Some(path) = joined(folder, relative) else { return };
        // What a script runs in turn may well be the product. Only its name can say that it judges.
        let judges = depth == 0 || JUDGING_WORDS.iter().any(|word| path.contains(word));
        if judges && self.found.files.insert(path.clone()) && is_shell_script(&path) {
            let script = (self.review.read)(Side::Base, &path);
            self.follow(&script, folder, depth + 1);
        }
    }

    fn follow_package_script(&mut self, scripts: PackageScripts, name: &str, folder: &str, depth: usize) {
        let path = joined(folder, scripts.manifest).unwrap_or_default();
        let lines = (scripts.read)(&(self.review.read)(Side::Base, &path)).unwrap_or_default();
        for name in (scripts.run_for)(name) {
            let is_unseen = self.found.package_scripts.entry(scripts.manifest).or_default().insert(name.clone());
            if is_unseen && let Some(line) = lines[&name].as_str() {
                self.follow(line, folder, depth);
            }
        }
    }
}

/// Whether something else judges what a command prints. `tee` only logs it.
fn is_output_read(command: &shell::Command, next: Option<&shell::Command>) -> bool {
    let is_only_logged = next.is_some_and(|next| next.program() == "tee");
    command.is_substituted || !command.writes.is_empty() || (command.is_piped && !is_only_logged)
}

/// Whether a file can be read as a check's own line is.
fn is_shell_script(path: &str) -> bool {
    ["", "sh", "bash"].contains(&extension(path))
}

fn is_interpreter(program: &str) -> bool {
    language::each(|language| language.runners().interpreters).any(|interpreter| interpreter == program)
}

fn task_runner(program: &str) -> Option<TaskRunner> {
    language::each(|language| language.runners().task_runners).find(|runner| runner.program == program)
}

fn all_package_scripts() -> impl Iterator<Item = PackageScripts> {
    language::ALL.iter().filter_map(|language| language.package_scripts())
}
