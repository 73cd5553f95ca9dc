//! Turns a check's line into one whose shell cannot hide a failure.

use super::grammar::Budget;
use super::guards::{Guards, quoted};
use super::syntax::{Stage, Statement};
use super::{bashisms, grammar, listing, roles, syntax};
use crate::base::text::shell_word;

/// Where bash is looked for. `PATH` is the check's own, inside its sandbox.
const BASHES: &str = "bash /bin/bash";

/// The line to give to `sh -c` for a check. A single command comes back as it is.
pub fn strict(line: &str) -> String {
    strict_with(line, BASHES)
}

pub(super) fn strict_with(line: &str, bashes: &str) -> String {
    // No program can be given such a line, and the attempt says so.
    if line.contains('\0') {
        return line.to_owned();
    }
    let parsed = grammar::parse(line, &mut Budget::new());
    let (Some(statements), Some(tree)) = (syntax::statements(line, &parsed), &parsed.tree) else {
        // It is most likely no valid script, which bash will say. If it is one, it gets the bluntest rules.
        let syntax = ["[[", "&>"].into_iter().find(|syntax| line.contains(syntax));
        let otherwise = syntax.map_or_else(|| format!("set -e; {line}"), refusal);
        return in_bash(bashes, &format!("set -eo pipefail; {line}")) + &otherwise;
    };
    let guarded = Guards::put_into(line, &statements);
    let Some(syntax) = bashisms::first(line, tree.root_node(), &listing::commands(&without_shells(line, &statements)))
    else {
        return guarded;
    };
    in_bash(bashes, &guarded) + &refusal(&syntax)
}

/// Commands that end a check as one whose program is missing.
fn refusal(syntax: &str) -> String {
    let message = format!("loop-factory: `{}` needs bash, and there is none on PATH or in /bin", quoted(syntax));
    format!("printf '%s\\n' {} >&2; exit 127", shell_word(&message))
}

/// Commands that hand a script over to bash, and do nothing if there is none.
fn in_bash(bashes: &str, script: &str) -> String {
    let script = shell_word(script);
    format!("for _lf in {bashes}; do command -v $_lf >/dev/null && exec $_lf -c {script}; done; ")
}

/// The simple commands of a line, but for those that start a shell, whose syntax is that shell's affair.
fn without_shells(line: &str, statements: &[Statement]) -> String {
    let is_own = |stage: &&Stage| stage.parts.is_empty() && stage.fed.is_none() && stage.command.script().is_none();
    let stages = roles::all_stages(statements).into_iter().filter(is_own);
    stages.map(|stage| format!("{}\n", &line[stage.span.clone()])).collect()
}
