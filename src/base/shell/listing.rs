//! Lists a script's simple commands: enough to see what it runs and writes, and never to run it.

use super::command::Command;
use super::grammar::Budget;
use super::syntax::{Stage, Statement};
use super::{grammar, roles, syntax};
use crate::base::text::is_among;

/// How deep substitutions and `sh -c` may nest.
const MAX_DEPTH: usize = 16;
const KEYWORDS: &str = "! { } if then elif else fi do done while until for select case esac function [[";

/// Lists the commands of a script, with those in substitutions and those given to `sh -c`.
///
/// What cannot be parsed gives a command that `is_unknown`, and then whatever can be made out.
pub fn commands(script: &str) -> Vec<Command> {
    let mut listing = Listing { found: Vec::new(), budget: Budget::new() };
    listing.read(&script.trim_start_matches('\u{feff}').replace("\r\n", "\n"), Around::default());
    listing.found
}

/// Whether a line is only a program and its arguments, with nothing in it for a parser to find.
fn is_plain(line: &str) -> bool {
    line.bytes().all(|byte| byte.is_ascii_alphanumeric() || b" -_./=:,+@%*".contains(&byte))
        && !line.split(' ').any(|word| is_among(KEYWORDS, word) || is_among("eval -c", word) || word.ends_with("sh"))
}

struct Listing {
    found: Vec<Command>,
    budget: Budget,
}

/// What holds for every command of a script, by where that script stands.
#[derive(Clone, Default)]
struct Around {
    depth: usize,
    is_piped: bool,
    is_judged: bool,
    is_substituted: bool,
    folder: Option<String>,
}

impl Listing {
    fn read(&mut self, script: &str, around: Around) {
        if is_plain(script) {
            return self.add_words(script, &around);
        }
        let Err(rest) = self.try_read(script, &around) else { return };
        self.found.push(Command { is_unknown: true, ..Command::default() });
        // A shell runs the lines before a fault, and the fault may be the grammar's own.
        let has_lines = rest.contains('\n');
        for line in rest.lines() {
            if !has_lines || self.try_read(line, &around).is_err() {
                self.guess(line, &around);
            }
        }
    }

    /// Gives back a script that cannot be parsed, without its here-documents.
    fn try_read(&mut self, script: &str, around: &Around) -> Result<(), String> {
        if around.depth > MAX_DEPTH {
            return Err(script.to_owned());
        }
        let parsed = grammar::parse(script, &mut self.budget);
        let Some(statements) = syntax::statements(script, &parsed) else {
            let kept = script.bytes().zip(parsed.copy).map(|(byte, copied)| if copied == b' ' { b' ' } else { byte });
            return Err(String::from_utf8_lossy(&kept.collect::<Vec<u8>>()).into_owned());
        };
        self.add_list(statements, around);
        Ok(())
    }

    /// Takes every operator for one, in quotes or not.
    fn guess(&mut self, line: &str, around: &Around) {
        for piece in line.replace(['"', '\''], "").split([';', '&', '|', '(', ')', '`']) {
            let mut sides = piece.split('>');
            self.add_words(sides.next().unwrap_or_default(), around);
            let targets = sides.filter_map(|side| side.split_whitespace().next());
            for target in targets.filter(|target| !target.starts_with("/dev/")) {
                self.add(Command { writes: vec![target.to_owned()], ..Command::default() }, around);
            }
        }
    }

    fn add_words(&mut self, text: &str, around: &Around) {
        let mut command = Command::default();
        let words = text.split_whitespace().skip_while(|word| is_among(KEYWORDS, word));
        command.set_words(words.map(str::to_owned).collect());
        self.add(command, around);
    }

    fn add_list(&mut self, statements: Vec<Statement>, around: &Around) {
        for pipeline in statements.into_iter().flat_map(|statement| statement.pipelines) {
            let judge = roles::last_judge(&pipeline.stages);
            let last = pipeline.stages.len() - 1;
            for (place, stage) in pipeline.stages.into_iter().enumerate() {
                let mut around = around.clone();
                around.is_piped |= place < last;
                around.is_judged |= place < judge;
                self.add_stage(stage, around);
            }
        }
    }

    fn add_stage(&mut self, mut stage: Stage, around: Around) {
        let deeper = Around { depth: around.depth + 1, ..around.clone() };
        let substituted = Around { is_substituted: true, ..deeper.clone() };
        for script in &stage.substitutions {
            self.read(script, substituted.clone());
        }
        for text in stage.expanded.iter().filter(|text| text.contains('`') || text.contains("$(")) {
            // As the value of a variable, it is expanded and runs nothing more.
            self.read(&format!("text=\"{}\n\"", text.replace('"', "'")), substituted.clone());
        }
        if let Some(script) = stage.inner_script() {
            self.read(&script, Around { folder: stage.command.folder.take().or(deeper.folder.clone()), ..deeper });
            stage.command.words.clear();
        }
        for (_, statements) in stage.parts {
            self.add_list(statements, &around);
        }
        self.add(stage.command, &around);
    }

    fn add(&mut self, command: Command, around: &Around) {
        if command.words.is_empty() && command.writes.is_empty() && !command.is_unknown {
            return;
        }
        self.found.push(Command {
            is_piped: around.is_piped,
            is_judged: around.is_judged,
            is_substituted: around.is_substituted,
            folder: command.folder.or_else(|| around.folder.clone()),
            ..command
        });
    }
}
