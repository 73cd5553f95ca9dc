//! Keeps the docs true to the command line: the reference is generated, and every command that they show parses.

use std::path::Path;

use clap::Command;
use clap::error::ErrorKind;

use super::{Cli, GROUPS};

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn section(command: &Command, path: &str, page: &mut String) {
    let example = command.get_after_help().unwrap_or_else(|| panic!("`{path}` has no example")).to_string();
    *page += &format!("\n### {path}\n\n{}.\n\n```sh\n", command.get_about().unwrap());
    for line in example.lines().skip(1) {
        *page += &format!("{}\n", line.trim());
    }
    *page += "```\n";
    let own = |argument: &&clap::Arg| {
        !["help", "version"].contains(&argument.get_id().as_str())
            && (!argument.is_global_set() || path == "loop-factory")
    };
    for (place, argument) in command.get_arguments().filter(own).enumerate() {
        if place == 0 {
            *page += "\n| argument | meaning |\n|---|---|\n";
        }
        let values: Vec<String> =
            argument.get_possible_values().iter().map(|value| format!("`{}`", value.get_name())).collect();
        let values = if values.is_empty() { String::new() } else { format!(" ({})", values.join(", ")) };
        *page += &format!("| `{argument}` | {}{values} |\n", argument.get_help().unwrap());
    }
}

fn children(command: &Command) -> impl Iterator<Item = &Command> {
    command.get_subcommands().filter(|child| child.get_name() != "help" && !child.is_hide_set())
}

fn section_with_children(command: &Command, path: &str, page: &mut String) {
    section(command, path, page);
    for child in children(command) {
        section_with_children(child, &format!("{path} {}", child.get_name()), page);
    }
}

#[test]
fn the_help_lists_each_command_once_and_the_daily_ones_first() {
    let mut cli = Cli::built();
    let help = cli.render_help().to_string();
    let groups = help.split("\n\n").filter(|part| part.starts_with("Commands"));
    let entries = groups.flat_map(str::lines).filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let listed: Vec<&str> = entries.filter(|name| !name.is_empty()).collect();
    assert_eq!(listed, children(&cli).map(Command::get_name).collect::<Vec<_>>());
    assert_eq!(listed[..3], ["prove", "plan", "run"]);
}

#[test]
fn the_command_reference_is_current() {
    let path = root().join("docs/commands.md");
    let written = std::fs::read_to_string(&path).unwrap();
    let marker = "<!-- Generated below this line: UPDATE_DOCS=1 cargo test reference -->\n";
    let mut page = written.split(marker).next().unwrap().to_owned() + marker;
    let cli = Cli::built();
    page += "\n## Options of every command\n";
    section(&cli, "loop-factory", &mut page);
    for group in GROUPS {
        page += &format!("\n## {}\n", group.heading);
        for command in group.commands(&cli) {
            section_with_children(command, command.get_name(), &mut page);
        }
    }
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(&path, &page).unwrap();
    } else {
        assert!(written == page, "docs/commands.md is out of date: run UPDATE_DOCS=1 cargo test reference");
    }
}

/// The first word after `loop-factory` that is no command or flag of it.
fn unknown_word(cli: &Command, line: &str) -> Option<String> {
    let mut command = cli;
    let unquoted: String = line.split(['"', '\'']).step_by(2).collect();
    let mut words = unquoted.split_whitespace().take_while(|word| !["--", "&&", "|", ">", "#"].contains(word));
    while let Some(word) = words.next() {
        if let Some(flag) = word.strip_prefix("--") {
            let name = flag.split('=').next();
            if !command.get_arguments().any(|argument| argument.get_long() == name) {
                return Some(word.into());
            }
        } else if word == "-C" {
            words.next();
        } else if command.has_subcommands() && word.starts_with(|c: char| c.is_ascii_lowercase()) {
            let Some(child) = command.find_subcommand(word) else { return Some(word.into()) };
            command = child;
        }
    }
    None
}

fn all_flags(command: &Command) -> Vec<String> {
    let own = command.get_arguments().filter_map(|argument| argument.get_long().map(str::to_owned));
    own.chain(command.get_subcommands().flat_map(all_flags)).collect()
}

#[test]
fn every_command_and_flag_that_a_doc_or_prompt_names_exists() {
    let cli = Cli::built();
    assert_eq!(unknown_word(&cli, "scan --every").as_deref(), Some("--every"));
    assert_eq!(unknown_word(&cli, "loops lisp").as_deref(), Some("lisp"));
    let mention = regex::Regex::new(r"(?m)(?:`|^\s*(?:\$ |run: |check: )?)loop-factory ([^`\n]+)").unwrap();
    let span = regex::Regex::new(r"`((?:[a-z]+ )[^`\n]*--[^`\n]+|--[a-z][^`\n]*)`").unwrap();
    let flags = all_flags(&cli);
    for top in ["README.md", "CONTRIBUTING.md", "docs", "adapters", "loops-catalog", "demo", ".github"] {
        for file in walkdir::WalkDir::new(root().join(top)).into_iter().map(Result::unwrap) {
            let text = std::fs::read_to_string(file.path()).unwrap_or_default();
            for found in mention.captures_iter(&text) {
                assert_eq!(unknown_word(&cli, &found[1]), None, "{}: {}", file.path().display(), &found[0]);
            }
            // The same without the program's name, such as `archive --accepted`, or a flag alone.
            for words in span.captures_iter(&text).map(|found| found[1].to_owned()) {
                let first = words.split([' ', '=']).next().unwrap();
                let known = match first.strip_prefix("--") {
                    Some(flag) => flag.ends_with('*') || flags.iter().any(|known| known == flag),
                    None => cli.find_subcommand(first).is_none() || unknown_word(&cli, &words).is_none(),
                };
                assert!(known, "{}: {words}", file.path().display());
            }
        }
    }
}

/// What stands in a doc for a value of the reader's, and a value that fits there.
const PLACEHOLDERS: [(&str, &str); 2] = [("N", "1"), ("KEY=TEXT", "owner=me")];

/// Why the command line refuses a line of the docs. In a sentence, a command may be named without all that it needs.
fn refusal(line: &str, is_in_a_sentence: bool) -> Option<String> {
    let Some(words) = shlex::split(line) else { return Some("a quote is not closed".into()) };
    let own =
        words.into_iter().take_while(|word| !["&&", "|", "\\|", ">", "2>", "<", "2>&1", "&"].contains(&word.as_str()));
    let filled = own.map(|word| match PLACEHOLDERS.iter().find(|(placeholder, _)| *placeholder == word) {
        Some((_, value)) => value.into(),
        None => word.into(),
    });
    let error = super::parse(&filled.collect::<Vec<_>>()).err()?;
    let is_only_named = matches!(
        error.kind(),
        ErrorKind::MissingRequiredArgument
            | ErrorKind::MissingSubcommand
            | ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand
    );
    (error.exit_code() != 0 && !(is_in_a_sentence && is_only_named)).then(|| error.to_string())
}

#[test]
fn every_command_line_in_the_manual_parses() {
    assert!(refusal("loop-factory run a --jobs many", true).is_some());
    assert!(refusal("loop-factory tell", false).is_some());
    assert!(refusal("loop-factory tell 'a", false).is_some());
    let in_a_block = regex::Regex::new(r"(?m)^\s*(?:\$ )?(loop-factory(?: (?:.*\\\n)*.*)?)$").unwrap();
    let in_a_sentence = regex::Regex::new(r"`(loop-factory\s[^`]+)`").unwrap();
    let mut refused = Vec::new();
    let pages = root().join("docs").read_dir().unwrap().map(|entry| entry.unwrap().path());
    for page in pages.filter(|path| path.is_file()).chain([root().join("README.md")]) {
        let text = std::fs::read_to_string(&page).unwrap();
        for (place, part) in text.split("```").enumerate() {
            let is_prose = place % 2 == 0;
            let pattern = if is_prose { &in_a_sentence } else { &in_a_block };
            for line in pattern.captures_iter(part).map(|found| found[1].to_owned()) {
                refused.extend(refusal(&line, is_prose).map(|why| format!("{}: {line}\n{why}", page.display())));
            }
        }
    }
    assert!(refused.is_empty(), "{}", refused.join("\n"));
}
