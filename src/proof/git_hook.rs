//! Runs a check as git would run a hook, in a private checkout whose HEAD is the commit that is checked.

use crate::base::shell;
use crate::base::text::shell_word;
use crate::spec::HookCall;

const REWROTE: &str = "loop-factory: the hook rewrites these files. Make the same changes.";

/// The script that gives a line what the hook would find, runs it, and sees what it left.
pub fn script(line: &str, call: &HookCall) -> String {
    match call {
        // A hook that mends files exits 0, or does when it is run again. The candidate still lacks what it mended.
        HookCall::PreCommit { base, commit } => {
            let hook = in_own_shell(line);
            let diff = format!("git --no-pager diff --ignore-submodules --exit-code {commit} --");
            format!("git reset --quiet --soft {base} && {hook} && {{ {diff} || ! echo '{REWROTE}'; }}")
        }
        HookCall::CommitMsg { message } => {
            let hook = in_own_shell(&format!("set -- \"$LOOP_FACTORY_MESSAGE_FILE\"\n{line}"));
            let name = "export LOOP_FACTORY_MESSAGE_FILE=\"$(git rev-parse --absolute-git-dir)/COMMIT_EDITMSG\"";
            format!("{name} && printf %s {} > \"$LOOP_FACTORY_MESSAGE_FILE\" && {hook}", shell_word(message))
        }
    }
}

fn in_own_shell(line: &str) -> String {
    format!("sh -c {}", shell_word(&shell::strict(line)))
}
