//! A walk from the checks' shell lines through the scripts that they run, as the base has them.
//!
//! `sh check.sh` judges, so its script is one. In `sh greet.sh | grep hi` the script is what is being judged.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::arguments::{files_run, settings_named_by, value_of};
use super::recipes::Recipes;
use super::tools::Tools;
use crate::base::shell;
use crate::base::shell::{Command, Script};
use crate::base::text::{file_name, is_among};
use crate::proof::file_names::{extension, joined};
use crate::proof::language;
use crate::proof::language::{PackageScripts, ScriptCall, TaskRunner, Tasks};
use crate::proof::rules::review::{ChangeReview, Side};

/// How many scripts deep the walk goes. What lies deeper may run any tool.
const MAX_DEPTH: usize = 12;
/// In how many folders a line's commands are taken to run, where it is not clear which `cd` still holds.
const MAX_FOLDERS: usize = 8;
/// Parts of a path which say that a script judges.
const JUDGING_WORDS: [&str; 8] = ["test", "check", "verify", "lint", "scripts/", "ci/", "akefile", "ustfile"];

/// What the checks run.
#[derive(Default)]
pub struct Found {
    pub files: HashSet<String>,
    /// Globs for further files, from a line such as `for f in checks/*.sh; do sh $f; done`.
    pub patterns: Vec<String>,
    /// The names of package scripts, by their manifest's path.
    pub package_scripts: BTreeMap<String, BTreeSet<String>>,
    /// The targets that are asked of each Makefile, by its path. The default target has an empty name.
    pub targets: BTreeMap<String, BTreeSet<String>>,
    pub tools: Tools,
}

pub fn search(review: &ChangeReview<'_>) -> Found {
    let mut search = Search { review, found: Found::default(), seen: HashSet::new() };
    for check in review.checks {
        search.follow(&check.run, Place { folder: review.prefix, script: "", depth: 0, judges: true });
    }
    for (tool, files) in language::each(|language| language.runners().plugin_lists) {
        if search.found.tools.has(tool) {
            for file in files.split(' ') {
                let text = search.read(&format!("{}{file}", review.prefix));
                search.found.tools.add_wrappers_in(&text);
            }
        }
    }
    search.found
}

struct Search<'a> {
    review: &'a ChangeReview<'a>,
    found: Found,
    /// Each script that has been read, and whether it judged then.
    seen: HashSet<(String, bool)>,
}

/// Where a command stands.
#[derive(Clone, Copy)]
struct Place<'a> {
    folder: &'a str,
    /// The path of the file that holds it. It is empty for a check's own line, and for a package script.
    script: &'a str,
    depth: usize,
    /// Its status is the check's. If not, it is what the check judges, and only its tools are noted.
    judges: bool,
}

impl Search<'_> {
    fn read(&self, path: &str) -> String {
        (self.review.read)(Side::Base, path)
    }

    fn follow(&mut self, line: &str, place: Place<'_>) {
        if place.depth > MAX_DEPTH {
            self.found.tools.are_unknown = true;
            return;
        }
        let commands = shell::commands(line);
        let mut folders = vec![place.folder.to_owned()];
        // The list of commands does not say where a subshell ends.
        let may_return = line.contains(['(', '\'']) || line.contains("popd") || line.contains("cd -");
        let mut has_unnamed_program = false;
        for (index, command) in commands.iter().enumerate() {
            if is_among("cd pushd", command.program()) {
                let below = command.operands().first().and_then(|below| resolved(below, &folders[0], place).pop());
                folders.insert(0, below.unwrap_or_else(|| place.folder.to_owned()));
                folders.truncate(if may_return { MAX_FOLDERS } else { 1 });
                continue;
            }
            has_unnamed_program |= command.is_unknown || command.program().contains(['$', '{']);
            let judges = place.judges && !is_output_judged(command, &commands[index + 1..]);
            for folder in &folders {
                let folder = joined(folder, command.folder.as_deref().unwrap_or(".")).unwrap_or_default();
                let place = Place { folder: &folder, judges, ..place };
                self.follow_command(command, line, place);
                // As in `cat check.sh | sh`.
                let is_run = commands.get(index + 1).is_some_and(|next| next.script() == Some(Script::Input));
                if command.program() == "cat" && is_run {
                    let place = Place { judges: true, ..place };
                    command.operands().into_iter().for_each(|file| self.follow_file(file, line, place));
                }
            }
        }
        if has_unnamed_program {
            self.found.tools.add_words(line);
        }
    }

    fn follow_command(&mut self, command: &Command, line: &str, place: Place<'_>) {
        if command.words.is_empty() {
            return;
        }
        self.found.tools.add_command(command);
        for scripts in language::ALL.iter().filter_map(|language| language.package_scripts()) {
            if let Some(call) = (scripts.asked_by)(command) {
                self.follow_package_scripts(scripts, &call, place);
            }
        }
        let is_run = |name: &str| name == command.program() || command.value_of("-m") == Some(name);
        for runner in language::each(|language| language.runners().task_runners).filter(|runner| is_run(runner.program))
        {
            self.follow_tasks(runner, command, place);
        }
        for file in files_run(command) {
            self.follow_file(&file, line, place);
        }
        if place.judges {
            self.found.files.extend(settings_named_by(command).filter_map(|file| joined(place.folder, file)));
        }
    }

    fn follow_file(&mut self, name: &str, line: &str, place: Place<'_>) {
        if place.judges && (name.contains('*') || name.starts_with('$') && !name.contains('/')) {
            let globs = line.split([' ', ';', '\n']).filter(|word| word.contains('*') && !word.contains(['$', ')']));
            let globs = globs.filter_map(|glob| joined(place.folder, glob));
            self.found.patterns.extend(globs.filter(|glob| place.script.is_empty() || sounds_like_a_judge(glob)));
        }
        for path in resolved(name, place.folder, place) {
            // What a script runs in turn may well be the product. Only its name can say that it judges.
            let judges = place.judges && (place.script.is_empty() || sounds_like_a_judge(&path));
            if !self.seen.insert((path.clone(), judges)) {
                continue;
            }
            let text = self.read(&path);
            let is_shell = is_shell_script(&path)
                && text.lines().next().is_none_or(|first| !first.starts_with("#!") || first.contains("sh"));
            if is_shell {
                self.follow(&text, Place { script: &path, depth: place.depth + 1, judges, ..place });
            } else if judges && !self.review.is_test(&path) {
                self.found.tools.add_words(&text);
            }
            if judges {
                self.found.files.insert(path);
            }
        }
    }

    fn follow_tasks(&mut self, runner: TaskRunner, command: &Command, place: Place<'_>) {
        let value = |options: &str| options.split(' ').find_map(|option| value_of(command, option));
        let below = value("-C --directory").unwrap_or(".");
        let named = value("-f --file --makefile --justfile --taskfile");
        let Some(folder) = joined(place.folder, below) else { return };
        let is_target =
            |word: &&str| *word != below && Some(*word) != named && !word.contains('=') && word.parse::<u32>().is_err();
        let mut targets: BTreeSet<String> =
            command.operands().into_iter().filter(is_target).map(str::to_owned).collect();
        if targets.is_empty() {
            targets.insert(String::new());
        }
        let files = named.map_or(runner.files.to_vec(), |file| vec![file]);
        for path in files.into_iter().filter_map(|file| joined(&folder, file)) {
            let place = Place { folder: &folder, script: &path, depth: place.depth + 1, ..place };
            if runner.tasks == Tasks::Recipes {
                self.follow_recipes(&targets, place);
                continue;
            }
            let text = self.read(&path);
            self.found.tools.add_words(&text);
            if runner.program != "pre-commit" && text.contains("pre-commit") {
                let hooks = self.read(".pre-commit-config.yaml");
                self.found.tools.add_words(&hooks);
            }
            if runner.tasks == Tasks::Opaque && place.judges {
                self.found.files.insert(path);
            }
        }
    }

    fn follow_recipes(&mut self, targets: &BTreeSet<String>, place: Place<'_>) {
        if !self.seen.insert((format!("{} {targets:?}", place.script), place.judges)) {
            return;
        }
        if place.judges {
            self.found.targets.entry(place.script.to_owned()).or_default().extend(targets.iter().cloned());
        }
        let mut text = self.read(place.script);
        let own = Recipes::parse(&text);
        for file in own.included() {
            // The name of one may be worked out as make runs.
            let pattern = if file.contains('$') { Some("*.mk".to_owned()) } else { joined(place.folder, file) };
            let Some(pattern) = pattern else { continue };
            text = format!("{text}\n{}", self.read(&pattern));
            if place.judges {
                self.found.patterns.push(pattern);
            }
        }
        for line in Recipes::parse(&text).shell_lines(targets) {
            self.follow(&line, place);
        }
    }

    fn follow_package_scripts(&mut self, scripts: PackageScripts, call: &ScriptCall, place: Place<'_>) {
        let Some(folder) = joined(place.folder, call.folder.as_deref().unwrap_or(".")) else { return };
        let mut manifests = Vec::from_iter(joined(&folder, scripts.manifest));
        if call.is_recursive {
            let files = (self.review.base_files_in)(&folder).into_iter().map(|path| path.as_str().to_owned());
            manifests.extend(files.filter(|path| file_name(path) == scripts.manifest));
        }
        let mut is_any_found = false;
        for manifest in manifests {
            let text = self.read(&manifest);
            let lines = (scripts.read)(&text);
            self.found.tools.are_unknown |= lines.is_none() && !text.is_empty() && !call.is_recursive;
            let lines = lines.unwrap_or_default();
            let mut names = call.names.clone();
            for start in call.names.iter().filter_map(|name| name.strip_suffix('*')) {
                names.extend(
                    lines
                        .as_object()
                        .into_iter()
                        .flatten()
                        .map(|(name, _)| name.clone())
                        .filter(|name| name.starts_with(start)),
                );
            }
            let folder = manifest.strip_suffix(scripts.manifest).unwrap_or_default();
            for name in names {
                is_any_found |= lines[&name].is_string();
                if self.seen.insert((format!("{manifest} {name}"), place.judges))
                    && let Some(line) = lines[&name].as_str()
                {
                    self.follow(line, Place { folder, depth: place.depth + 1, ..place });
                }
                if place.judges {
                    self.found.package_scripts.entry(manifest.clone()).or_default().insert(name);
                }
            }
        }
        if !is_any_found && place.depth < MAX_DEPTH {
            let command = Command { words: call.otherwise.clone(), ..Command::default() };
            self.follow_command(&command, "", Place { folder: &folder, depth: place.depth + 1, ..place });
        }
    }
}

/// The paths that a name may mean. One that begins with `$ROOT/` or `$(dirname "$0")/` is looked for from both.
fn resolved(name: &str, folder: &str, place: Place<'_>) -> Vec<String> {
    if !name.starts_with(['$', '/']) {
        return Vec::from_iter(joined(folder, name));
    }
    let Some((_, rest)) = name.split_once('/') else { return Vec::new() };
    let own_folder = place.script.rsplit_once('/').map_or("", |(folder, _)| folder);
    [folder, own_folder].into_iter().filter_map(|from| joined(from, rest)).collect()
}

fn sounds_like_a_judge(path: &str) -> bool {
    JUDGING_WORDS.iter().any(|word| path.contains(word))
}

/// Whether something else judges what a command prints. To show it again, or to log it, is not to judge it.
fn is_output_judged(command: &Command, later: &[Command]) -> bool {
    let reads_it = |other: &Command| !is_among("cat tail head tee rm", other.program()) || other.is_judged;
    let names_it = |other: &&Command| other.words.iter().chain(&other.input).any(|word| command.writes.contains(word));
    command.is_substituted
        || command.is_judged
        || !command.writes.is_empty() && later.iter().filter(names_it).any(reads_it)
}

/// Whether a file's name allows that it can be read as a check's own line is.
pub fn is_shell_script(path: &str) -> bool {
    ["", "sh", "bash"].contains(&extension(path))
}
