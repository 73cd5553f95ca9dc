//! Finds the syntax that only bash has. Another shell may read it as something else, and succeed.

use tree_sitter::Node;

use super::command::Command;
use super::grammar::{children, descendants};
use crate::base::text::is_among;

const OPERATORS: &str = "[[ (( &> &>> |& <<< <( >( $[ ;& ;;& function select declare typeset";
const BUILTINS: &str = "source let shopt pushd popd mapfile readarray compgen disown";
const VARIABLES: &str = "PIPESTATUS BASH_REMATCH BASH_SOURCE";
/// What may follow the name in `${name...}`.
const EXPANSIONS: &str = "/ // /# /% : ^ ^^ , ,,";

/// The first piece of bash's own syntax in a script, given its tree and its commands.
pub fn first(script: &str, root: Node<'_>, commands: &[Command]) -> Option<String> {
    let text = |node: Node<'_>| script.get(node.byte_range()).unwrap_or_default();
    if let Some((node, _)) = descendants(root).find(|(node, parent)| is_bash_syntax(*node, parent, text(*node))) {
        return Some(text(node).to_owned());
    }
    commands.iter().find(|command| is_bash_builtin(command)).map(|command| command.words.join(" "))
}

fn is_bash_syntax(node: Node<'_>, parent: &str, text: &str) -> bool {
    match node.kind() {
        "array" | "subscript" | "ansi_c_string" | "brace_expression" => true,
        "variable_name" => is_among(VARIABLES, text),
        "+=" => parent == "variable_assignment",
        "**" | "++" | "--" => parent.ends_with("_expression"),
        "expansion" => text.starts_with("${!") && text != "${!}",
        "command_substitution" => text.trim_start().starts_with("$(<"),
        "concatenation" => has_brace_list(node, text),
        "file_redirect" => text.strip_prefix(">&").is_some_and(|target| {
            !target.trim_start().starts_with(|letter: char| letter.is_ascii_digit() || "-$\"".contains(letter))
        }),
        kind => !node.is_named() && is_among(if parent == "expansion" { EXPANSIONS } else { OPERATORS }, kind),
    }
}

/// Whether a word holds `{a,b}` outside quotes. `x{1,2}` is more likely a regular expression.
fn has_brace_list(word: Node<'_>, text: &str) -> bool {
    let mut unquoted = String::new();
    for piece in children(word).into_iter().filter(|piece| ["word", "number"].contains(&piece.kind())) {
        let range = piece.start_byte() - word.start_byte()..piece.end_byte() - word.start_byte();
        unquoted.push_str(text.get(range).unwrap_or_default());
    }
    let mut lists = unquoted.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0));
    !unquoted.contains('\\')
        && lists.any(|list| list.contains("..") || list.contains(',') && list.contains(char::is_alphabetic))
}

fn is_bash_builtin(command: &Command) -> bool {
    let has = |list: &str| command.words.iter().skip(1).any(|word| is_among(list, word));
    match command.words.first().map_or("", String::as_str) {
        "set" => has("pipefail errtrace -E"),
        "trap" => has("ERR"),
        "read" => has("-a -d -n -t -ra"),
        // Between two operands. `test "$a" = ==` is for any shell.
        "[" | "test" => command.words.windows(2).any(|pair| pair[1] == "==" && !is_among("= !=", &pair[0])),
        program => is_among(BUILTINS, program),
    }
}
