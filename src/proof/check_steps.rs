//! Lists a check's commands in the order in which it comes to them, through its scripts and its Makefile.

use std::path::Path;

use super::check_line::{self, Step};
use super::file_names::joined;
use super::language::{self, Tasks};
use super::rules::Recipes;
use crate::base::shell::{self, Command, Script};
use crate::host::fs;

const MAX_DEPTH: usize = 4;
/// How many scripts are read for one check.
const MAX_SCRIPTS: usize = 64;

/// A script's text, and the folder in which it runs.
type Body = (String, String);

pub fn steps_of(line: &str, directory: &Path) -> Vec<Step> {
    let mut walk = Walk { directory, steps: Vec::new(), scripts_left: MAX_SCRIPTS };
    walk.follow(line, String::new(), None, 0);
    walk.steps
}

struct Walk<'a> {
    directory: &'a Path,
    steps: Vec<Step>,
    scripts_left: usize,
}

impl Walk<'_> {
    fn follow(&mut self, script: &str, mut folder: String, through: Option<usize>, depth: usize) {
        let negated = check_line::negated_in(script);
        for (place, command) in shell::commands(script).into_iter().enumerate() {
            let through = through.unwrap_or(place);
            if command.program() == "cd"
                && let Some(below) = command.operands().first().and_then(|below| joined(&folder, below))
            {
                folder = below;
            }
            // `sh -c` is listed before the commands that it is given.
            if matches!(command.script(), Some(Script::Text(_))) {
                continue;
            }
            let bodies = if depth < MAX_DEPTH { self.bodies_of(&command, &folder) } else { Vec::new() };
            if bodies.is_empty() || bodies.len() > self.scripts_left {
                let is_negated = negated.iter().any(|other| other.words == command.words);
                self.steps.push(Step { command, through, is_negated });
                continue;
            }
            self.scripts_left -= bodies.len();
            for (text, folder) in bodies {
                self.follow(&text, folder, Some(through), depth + 1);
            }
        }
    }

    fn read(&self, folder: &str, file: &str) -> Option<String> {
        fs::read_nofollow(self.directory, &joined(folder, file)?, fs::MIB)
    }

    fn bodies_of(&self, command: &Command, folder: &str) -> Vec<Body> {
        if check_line::all_runners().any(|runner| runner.is_run_by(command)) {
            return Vec::new();
        }
        let found = self.package_scripts(command, folder).or_else(|| self.recipes(command, folder));
        found.or_else(|| self.shell_script(command, folder)).unwrap_or_default()
    }

    fn package_scripts(&self, command: &Command, folder: &str) -> Option<Vec<Body>> {
        let mut all = language::ALL.iter().filter_map(|language| language.package_scripts());
        let (scripts, call) = all.find_map(|scripts| Some((scripts, (scripts.asked_by)(command)?)))?;
        if call.is_recursive {
            return None;
        }
        let folder = joined(folder, call.folder.as_deref().unwrap_or("."))?;
        let lines = (scripts.read)(&self.read(&folder, scripts.manifest)?)?;
        let lines = call.names.iter().filter_map(|name| lines[name].as_str());
        Some(lines.map(|line| (line.to_owned(), folder.clone())).collect())
    }

    fn recipes(&self, command: &Command, folder: &str) -> Option<Vec<Body>> {
        let mut all = language::each(|language| language.runners().task_runners);
        let runner = all.find(|runner| runner.program == command.program() && runner.tasks == Tasks::Recipes)?;
        let below = command.value_of("-C");
        let folder = joined(folder, below.unwrap_or("."))?;
        let mut files = command.value_of("-f").into_iter().chain(runner.files.iter().copied());
        let recipes = Recipes::parse(&files.find_map(|file| self.read(&folder, file))?);
        let mut targets = command.operands();
        targets.retain(|word| {
            ![below, command.value_of("-f"), command.value_of("-j")].contains(&Some(word)) && !word.contains('=')
        });
        if targets.is_empty() {
            targets.push("");
        }
        let lines = targets.into_iter().flat_map(|target| recipes.in_order(target));
        Some(lines.map(|line| (line, folder.clone())).collect())
    }

    fn shell_script(&self, command: &Command, folder: &str) -> Option<Vec<Body>> {
        let text = match command.script() {
            Some(Script::File(file)) => self.read(folder, file)?,
            _ => {
                let text = self.read(folder, command.words.first().filter(|program| program.contains('/'))?)?;
                let opening = text.lines().next()?;
                (opening.starts_with("#!") && opening.contains("sh")).then_some(())?;
                text
            }
        };
        Some(vec![(text, folder.to_owned())])
    }
}
