//! The parts of a Gemfile, a Rakefile and `.rspec` that can change a check's verdict.

use serde_json::Value;
use tree_sitter::Node;

use crate::base::text::is_among;
use crate::proof::language::manifest::{Counts, Manifest, Setting, code_outline, parse_code};

pub const MANIFESTS: &[Manifest] = &[
    Manifest { files: "Gemfile gems.rb", read: gemfile, is_judged_when_new: false },
    Manifest { files: ".rspec .rspec-local", read: rspec_options, is_judged_when_new: true },
    Manifest { files: "Rakefile Rakefile.rb *.rake", read: rakefile, is_judged_when_new: true },
];

/// What a task's text says if it runs tests or a linter, or is what runs those.
const JUDGING_WORDS: &str = "test tests spec specs default check ci lint rubocop rspec minitest";
/// What defines one task, and does nothing until that is asked for.
const DEFINERS: &str = "task multitask file directory namespace desc rule";

fn gemfile(text: &str) -> Option<Vec<Setting>> {
    let tree = parse_code(&tree_sitter_ruby::LANGUAGE.into(), text)?;
    let mut settings = Vec::new();
    let mut pending = vec![(tree.root_node(), Value::Null)];
    while let Some((node, mut source)) = pending.pop() {
        let arguments = node.child_by_field_name("arguments").map(named_children).unwrap_or_default();
        let word = |node: Node<'_>| text[node.byte_range()].trim_matches(['"', '\'', ':']);
        match (method(node, text), arguments.first()) {
            ("gem", Some(&name)) => {
                let names_source = |pair: &&Node<'_>| {
                    pair.child_by_field_name("key").is_some_and(|key| is_among("path git github", word(key)))
                };
                let own = arguments.iter().find(names_source).and_then(|pair| pair.child_by_field_name("value"));
                let source = own.map_or(source, |own| word(own).into());
                settings.push(Setting::new(Counts::WhenRedirected, word(name), source, Some(line(node))));
                continue;
            }
            ("path" | "git" | "github", Some(&place)) => source = word(place).into(),
            _ => {}
        }
        pending.extend(named_children(node).into_iter().rev().map(|child| (child, source.clone())));
    }
    Some(settings)
}

fn rspec_options(text: &str) -> Option<Vec<Setting>> {
    let mut settings = Vec::new();
    for (line, number) in text.lines().zip(1..).filter(|(line, _)| !line.trim_start().starts_with('#')) {
        for option in format!(" {}", line.trim()).split(" -").map(str::trim).filter(|option| !option.is_empty()) {
            let words: Vec<&str> = option.split([' ', '=']).filter(|word| !word.is_empty()).collect();
            let name = words.first()?.trim_start_matches('-');
            if !is_among("color colour no-color force-color tty format f fd fp profile backtrace warnings order", name)
            {
                settings.push(Setting::new(Counts::Always, name, words, Some(number)));
            }
        }
    }
    Some(settings)
}

/// Every statement but the tasks that have nothing to do with tests, since the rest runs whichever task is asked for.
fn rakefile(text: &str) -> Option<Vec<Setting>> {
    let tree = parse_code(&tree_sitter_ruby::LANGUAGE.into(), text)?;
    let mut settings = Vec::new();
    let mut pending = named_children(tree.root_node());
    pending.reverse();
    while let Some(statement) = pending.pop() {
        if is_among("begin ensure", statement.kind()) {
            pending.extend(named_children(statement).into_iter().rev());
            continue;
        }
        let outline = code_outline(statement, text);
        let mut words = outline.iter().flat_map(|token| token.split(|letter: char| !letter.is_alphanumeric()));
        let judges = words.any(|word| is_among(JUDGING_WORDS, &word.to_lowercase()) || word == "TestTask");
        let called = method(statement, text);
        let makes_task = called == "new" && outline.iter().take(12).any(|token| token.ends_with("Task"));
        let is_idle = is_among(DEFINERS, called) || makes_task || is_among("rescue method", statement.kind());
        let loads_library = called == "require" && !text[statement.byte_range()].contains('.');
        if outline.is_empty() || called == "desc" || loads_library || is_idle && !judges {
            continue;
        }
        let name = text[statement.byte_range()].split([' ', ',', '(', '\r', '\n']).next().unwrap_or_default();
        settings.push(Setting::new(Counts::Always, name, outline, Some(line(statement))).only_with("rake rails"));
    }
    Some(settings)
}

/// The name of the method that a node calls. It is empty if the node is no call.
fn method<'t>(node: Node<'_>, text: &'t str) -> &'t str {
    node.child_by_field_name("method").map_or("", |name| &text[name.byte_range()])
}

fn named_children(node: Node<'_>) -> Vec<Node<'_>> {
    node.named_children(&mut node.walk()).collect()
}

fn line(node: Node<'_>) -> usize {
    node.start_position().row + 1
}
