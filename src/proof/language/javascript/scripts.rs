//! Which package scripts a command runs.

use serde_json::Value;

use crate::base::shell::Command;
use crate::base::text::is_among;
use crate::proof::language::facts::ScriptCall;
use crate::proof::language::manifest::Format;

const FOLDER_OPTIONS: &str = "--prefix -C --dir --cwd";
const PACKAGE_OPTIONS: &str = "-w --workspace -F --filter --scope";
const EVERY_PACKAGE: &str = "-r --recursive -ws --workspaces workspaces";

pub fn in_manifest(manifest: &str) -> Option<Value> {
    Some(Format::Json.parse(manifest)?["scripts"].clone())
}

pub fn asked_by(command: &Command) -> Option<ScriptCall> {
    let operands = command.operands();
    let mut call = ScriptCall::default();
    let names: Vec<&str> = match command.program() {
        "npm" | "pnpm" | "yarn" | "bun" => Vec::from_iter(read_manager(command, &mut call)),
        "node" => vec![command.value_of("--run")?],
        "run-s" | "run-p" | "npm-run-all" => operands.iter().filter_map(|word| word.split(' ').next()).collect(),
        "concurrently" => {
            let names = operands.iter().filter(|word| word.contains("npm") || word.contains("yarn"));
            names
                .filter_map(|word| word.split_once([':', ' ']))
                .map(|(_, rest)| rest.trim_start_matches("run "))
                .collect()
        }
        "turbo" | "lerna" | "nx" => {
            call.is_recursive = true;
            operands
        }
        _ => return None,
    };
    for name in names {
        let name = if is_among("t tst", name) { "test" } else { name };
        call.names.extend([format!("pre{name}"), name.replace("**", "*"), format!("post{name}")]);
    }
    Some(call)
}

/// Notes a package manager's options, and gives the name of the script.
fn read_manager<'c>(command: &'c Command, call: &mut ScriptCall) -> Option<&'c str> {
    let mut name = None;
    let mut words = command.words.iter().enumerate().skip(1).take_while(|(_, word)| *word != "--");
    while let Some((place, word)) = words.next() {
        let (option, attached) =
            word.split_once('=').map_or((word.as_str(), None), |(name, value)| (name, Some(value)));
        let mut value = || attached.or_else(|| Some(words.next()?.1.as_str()));
        if is_among(FOLDER_OPTIONS, option) {
            call.folder = value().map(str::to_owned);
        } else if command.program() == "pnpm" && option == "-w" {
            // To pnpm this means the workspace's root, and takes no value.
        } else if is_among(PACKAGE_OPTIONS, option) || option == "workspace" {
            call.is_recursive = true;
            value();
        } else if is_among(EVERY_PACKAGE, option) {
            call.is_recursive = true;
        } else if name.is_none() && !word.starts_with('-') && !is_among("run run-script foreach", word) {
            name = Some(word.as_str());
            call.otherwise = command.words[place..].to_vec();
        }
    }
    name
}
