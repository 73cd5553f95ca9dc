//! The parts of `go.mod` and `go.work` that can change a check's verdict.

use crate::proof::language::manifest::{Counts, Manifest, Setting};

pub const MANIFESTS: &[Manifest] = &[
    Manifest { files: "go.mod", read: directives, is_judged_when_new: false },
    Manifest { files: "go.work", read: directives, is_judged_when_new: true },
];

fn directives(text: &str) -> Option<Vec<Setting>> {
    let mut settings = Vec::new();
    let mut block = None;
    for (line, number) in text.lines().zip(1..) {
        let spaced = line.split("//").next()?.replace('(', " ( ").replace("=>", " => ").replace('"', "");
        let words: Vec<&str> = block.as_deref().into_iter().chain(spaced.split_whitespace()).collect();
        let (counts, verb, rest) = match words.as_slice() {
            [verb, "("] => {
                block = Some((*verb).to_owned());
                continue;
            }
            [_, ")"] => {
                block = None;
                continue;
            }
            [verb @ ("replace" | "ignore"), rest @ ..] => (Counts::WhenAdded, verb, rest),
            // A module that joins the workspace takes the place of the one that was required.
            [verb @ "use", rest @ ..] => (Counts::Always, verb, rest),
            [] | ["module" | "go" | "toolchain" | "godebug" | "require" | "exclude" | "retract" | "tool", ..] => {
                continue;
            }
            _ => return None,
        };
        if let Some(subject) = rest.first() {
            settings.push(Setting::new(counts, format!("{verb} {subject}"), rest.join(" "), Some(number)));
        }
    }
    block.is_none().then_some(settings)
}
