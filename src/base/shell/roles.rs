//! What a command is for, as far as that decides whether its failure is a check's failure.

use super::command::Command;
use super::syntax::{Part, Pipeline, Stage, Statement};
use crate::base::text::is_among;

const GREPS: &str = "grep egrep fgrep rg";
/// They pass on what they read, or part of it, and succeed whatever it says.
const FILTERS: &str = "tee cat tail head sed sort uniq cut tr wc nl tac rev fold fmt column expand paste less more ts \
    pv logger sponge gzip base64 strings xxd od true : echo printf xcpretty xcbeautify tap-spec faucet";
const QUESTIONS: &str = "test [ [[ (( command which type hash pgrep";
const COMPARISONS: &str = "diff cmp jq yq awk";
/// They fail when there is nothing to do.
const HOUSEKEEPING: &str = "rm rmdir unlink mkdir kill pkill killall unset unalias";

/// The place of the last stage that does more than log or filter. The stages before it are what it judges.
pub fn last_judge(stages: &[Stage]) -> usize {
    stages.iter().rposition(|stage| !only_filters(stage)).unwrap_or(0)
}

fn only_filters(stage: &Stage) -> bool {
    let command = &stage.command;
    if !stage.parts.is_empty() {
        let mut inside = stage.parts.iter().flat_map(|(_, list)| stages_of(list));
        return inside.all(|stage| stage.command.program() == "read" || only_filters(stage));
    }
    match command.program() {
        "sort" => !has_flag(command, "cC", "--check"),
        "jq" | "yq" => !has_flag(command, "e", "--exit-status"),
        "awk" | "gawk" => !command.words.iter().any(|word| word.contains("exit") || word == "-f"),
        "sed" => !command.operands().iter().any(|script| quits_with_status(script)),
        program => is_among(FILTERS, program) || drops_lines(command),
    }
}

/// Whether it is `grep -v`, which takes noise out of what is shown.
pub fn drops_lines(command: &Command) -> bool {
    is_among(GREPS, command.program())
        && has_flag(command, "v", "--invert-match")
        && !has_flag(command, "qc", "--quiet")
}

fn quits_with_status(script: &str) -> bool {
    script.split(['q', 'Q']).skip(1).any(|rest| rest.trim_start().starts_with(|letter: char| letter.is_ascii_digit()))
}

/// Whether it has one of these short options, alone or among others, or this long one.
fn has_flag(command: &Command, letters: &str, long: &str) -> bool {
    command.words.iter().skip(1).any(|word| match word.strip_prefix('-') {
        Some(rest) if !rest.starts_with('-') => rest.contains(|letter| letters.contains(letter)),
        _ => word.starts_with(long),
    })
}

/// Whether it may well write for ever, and leave it to its reader to stop it.
pub fn may_never_end(stage: &Stage) -> bool {
    let command = &stage.command;
    let follows = is_among("tail journalctl docker kubectl", command.program()) && has_flag(command, "fF", "--follow");
    let mut names = command.words.iter().chain(&command.input);
    let loops = |(part, list): &(Part, Vec<Statement>)| *part == Part::Condition || stages_of(list).any(may_never_end);
    follows
        || is_among("yes ping watch", command.program())
        || names.any(|name| is_among("/dev/zero /dev/urandom /dev/random", name))
        || stage.parts.iter().any(loops)
}

/// Whether it asks something and does nothing, so that `it && action` is an `if`.
pub fn is_question(pipeline: &Pipeline) -> bool {
    let command = &pipeline.stages[last_judge(&pipeline.stages)].command;
    is_among(QUESTIONS, command.program()) || is_among(GREPS, command.program())
}

/// Whether it is `test`, or one of its other spellings, and nothing more.
pub fn only_tests(pipeline: &Pipeline) -> bool {
    pipeline.stages.iter().all(|stage| is_among("test [ [[", stage.command.program()))
}

/// Whether it gives a verdict on something that it is handed.
pub fn judges(stage: &Stage) -> bool {
    let program = stage.command.program();
    [QUESTIONS, GREPS, COMPARISONS].iter().any(|list| is_among(list, program)) || stage.parts.len() > 1
}

/// Whether it ends in a jump or a failure, so that in `a && it` a failure of `a` is the good case.
pub fn leaves(pipeline: &Pipeline) -> bool {
    let [stage] = pipeline.stages.as_slice() else { return false };
    if let [(Part::Branch, list)] = stage.parts.as_slice() {
        return list.last().and_then(|statement| statement.pipelines.last()).is_some_and(leaves);
    }
    is_among("exit return break continue false fail die", stage.command.program())
}

/// Whether its status says nothing of the work: it tidies up, counts, or reads to the end of its input.
pub fn is_housekeeping(command: &Command) -> bool {
    match command.program() {
        "((" | "let" => {
            command.words.iter().any(|word| ["++", "--", "+=", "-="].iter().any(|sign| word.contains(sign)))
        }
        "read" => has_flag(command, "d", "--delimiter"),
        program => is_among(HOUSEKEEPING, program),
    }
}

/// The stages of some statements, without those inside compound commands.
pub fn stages_of(list: &[Statement]) -> impl Iterator<Item = &Stage> {
    list.iter().flat_map(|statement| &statement.pipelines).flat_map(|pipeline| &pipeline.stages)
}

/// The stages of some statements, with those inside compound commands.
pub fn all_stages(list: &[Statement]) -> Vec<&Stage> {
    let mut stages = Vec::new();
    for stage in stages_of(list) {
        stages.push(stage);
        stages.extend(stage.parts.iter().flat_map(|(_, inner)| all_stages(inner)));
    }
    stages
}
